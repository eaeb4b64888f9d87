package electorlog

import (
	"regexp"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog/dialect"
)

// maxText bounds the text that is kept of a line.
const maxText = 600

var (
	// Of a URL, only the host and a path of the API are kept. A webhook's may have a secret.
	urlParts = regexp.MustCompile(`://(?:[^/\s"]*@)?([^/?\s"\\]*(?:/apis?/[^?\s"\\]*)?)[^\s"\\]*`)
	// otherFields is what a logger, a client or a table adds after an error.
	otherFields = regexp.MustCompile(`(?: [\w.]+=\S| \{"| Received status: |[,;]\S|\t| *[|│]).*`)
	credential  = regexp.MustCompile(`(?i)(\b(?:bearer|basic) |(?:token|password|passwd|secret|api-?key)\\?"?(?:=|: ?\\?")\\?"?)[^\s"\\]+|\beyJ[\w.-]{16,}`)
	deniedUser  = regexp.MustCompile(`User \\?"([\w:.@/-]{1,200})\\?" cannot `)
)

// quote returns what may be shown of a statement: the elector's words, and its error without
// credentials.
func quote(s dialect.Statement) string {
	if s.Event.IsCrash() {
		return "the program crashed" // What a program says then may be anything.
	}
	text := s.Words
	if s.Error != "" {
		text += ": " + otherFields.ReplaceAllString(s.Error, "")
	}
	text = credential.ReplaceAllString(urlParts.ReplaceAllString(text, "://$1"), "${1}[hidden]")
	if len(text) > maxText {
		text = text[:maxText] + "..."
	}
	return strings.Clone(strings.ToValidUTF8(text, ""))
}

// userOf returns the user that an error denies, if it names one.
func userOf(err string) string {
	if match := deniedUser.FindStringSubmatch(err); match != nil {
		return strings.Clone(match[1])
	}
	return ""
}
