package electorlog

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

// kind is what a line of an elector says.
type kind int

const (
	attempting kind = iota
	acquired
	requestFailed
	renewalFailed
	// lost is the program's own last word, which names no lock.
	lost
	// stopped ends a term without saying why.
	stopped
)

// maxText bounds the text that is kept of a line.
const maxText = 600

// line is a message of an elector.
type line struct {
	kind kind
	// lock may lack its namespace, or be zero.
	lock types.NamespacedName
	err  string
	// text has the message and the error, and none of the line's other fields.
	text string
}

const lockName = `([a-z0-9-]+)/([\w-]+(?:[.:][\w-]+)*)`

var (
	// The messages of client-go 0.17 to 0.37, and what programs say as they stop.
	// The groups are in the order of the kinds. 0.30 has the misspelling.
	messages = regexp.MustCompile(`(?i)\b(?:(attempting to acquire leader lease)|(successfully acquired lease)|` +
		`(error retrieving (?:resource|lease) lock|error initially creating (?:leader election record|lease lock)|failed to update (?:lock|lease)(?: optimis?tically)?)|` +
		`(failed to renew lease)|(leader ?election lost)|(stopped leading))`)
	// Up to 0.34 the lock and the error follow the message; later they are fields.
	inlineRest = regexp.MustCompile(`^(?: +` + lockName + `)?(?:\.\.\.)?(?:(:) ([^\t\n]*))?`)
	lockField  = regexp.MustCompile(`\block"?[=:] ?"?` + lockName)
	errorField = regexp.MustCompile(`\b(?:err|error)"?[=:] ?("(?:[^"\\]|\\.)*"|\w+)`)
	lockInURL  = regexp.MustCompile(`/namespaces/([a-z0-9-]+)/(?:leases|configmaps|endpoints)/([\w.:-]+)`)
	lockInErr  = regexp.MustCompile(`(?:leases\.coordination\.k8s\.io|configmaps|endpoints) "([\w.:-]+)"`)
	klogCaller = regexp.MustCompile(`[IWEF]\d{4} [\d:.]+ +\d+ ([\w.-]+):\d+\] `)
	// Of a URL, only the host and a path of the API are kept. A webhook's may have a secret.
	urlParts = regexp.MustCompile(`://(?:[^/\s"]*@)?([^/?\s"\\]*(?:/apis?/[^?\s"\\]*)?)[^\s"\\]*`)
)

// parseLine returns false for a line that is not an elector's own.
func parseLine(text string) (l line, ok bool) {
	at := messages.FindStringSubmatchIndex(text)
	if at == nil {
		return l, false
	}
	for at[2+2*l.kind] < 0 {
		l.kind++
	}
	message, rest := text[at[0]:at[1]], text[at[1]:]
	if at[0] > 0 && text[at[0]-1] == '"' {
		if quoted, err := strconv.QuotedPrefix(text[at[0]-1:]); err == nil {
			rest = unquote(quoted)[len(message):]
		}
	}
	inline := inlineRest.FindStringSubmatch(rest)
	l.lock, l.err = types.NamespacedName{Namespace: inline[1], Name: inline[2]}, strings.TrimSpace(inline[4])
	if field := lockField.FindStringSubmatch(text); field != nil && l.lock.Name == "" {
		l.lock = types.NamespacedName{Namespace: field[1], Name: field[2]}
	}
	if field := errorField.FindStringSubmatch(text); field != nil && l.err == "" && l.kind != lost {
		l.err = unquote(field[1])
	}

	switch caller := klogCaller.FindStringSubmatch(text); {
	case l.kind == lost && strings.Contains(text, "after stop sequence was engaged"), l.kind == renewalFailed && strings.Contains(l.err, "context canceled"):
		l.kind = stopped // It is shutting down.
	case l.kind >= lost:
	case l.kind == requestFailed && caller != nil && !strings.Contains(caller[1], "leaderelection"):
		return l, false
	case l.lock.Name != "":
	case l.kind != requestFailed || inline[3] == "" || strings.EqualFold(message, "failed to update lease"):
		return l, false // The kubelet, Vault and others have leases too.
	default:
		l.lock = lockOfError(l.err)
	}
	l.text = summary(message, l)
	return l, true
}

func lockOfError(err string) (lock types.NamespacedName) {
	if match := lockInURL.FindStringSubmatch(err); match != nil {
		return types.NamespacedName{Namespace: match[1], Name: match[2]}
	}
	if match := lockInErr.FindStringSubmatch(err); match != nil {
		lock.Name = match[1]
	}
	return lock
}

func summary(message string, l line) string {
	if l.err != "" {
		message += ": " + urlParts.ReplaceAllString(l.err, "://$1")
	}
	if len(message) > maxText {
		message = message[:maxText] + "..."
	}
	return strings.Clone(strings.ToValidUTF8(message, ""))
}

// unquote takes the quoting of Go and of JSON, and text without any.
func unquote(text string) string {
	plain, err := strconv.Unquote(text)
	if err != nil && json.Unmarshal([]byte(text), &plain) != nil {
		return text
	}
	return plain
}
