package judge

import (
	"regexp"
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/e2e/nodes/truth"
)

var (
	holderPod    = regexp.MustCompile(`(?m)^  Pod: +\S*?(` + podName.String() + `)(?: \(([a-z-]+)\))?`)
	formerLeader = regexp.MustCompile(`(` + podName.String() + `)\S*(?: from (\S+Z))?(?: until (\S+Z))?: (.*)`)
	namedCause   = regexp.MustCompile(`\(cause: ([a-z]+(?:-[a-z]+)*)\)`)
	findingHead  = regexp.MustCompile(`(?m)^ *(ERROR|WARNING|INFO) ([a-z-]+).*\n(.*)`)
)

// section returns the value of one of describe's fields, with the indented lines below it.
func section(text, name string) string {
	match := regexp.MustCompile(`(?m)^` + name + `: *(.*(?:\n(?: .*)?)*)$`).FindStringSubmatch(text)
	if match == nil {
		return ""
	}
	return strings.TrimSpace(match[1])
}

func (h *hearing) describe() {
	h.sayState(section(h.Stdout, "State"))
	if leader := podName.FindString(section(h.Stdout, "Leader")); leader != "" {
		h.leader(leader, "")
	}
	if match := holderPod.FindStringSubmatch(h.Stdout); match != nil && match[2] != "" {
		h.say(h.condition(match[1], match[2], h.Span), "the holder %s is %s", match[1], match[2])
	}
	for line := range strings.Lines(section(h.Stdout, "Last Leaders")) {
		h.formerLeader(line)
	}

	text := section(h.Stdout, "Findings")
	var findings []Finding
	for _, match := range findingHead.FindAllStringSubmatch(text, -1) {
		findings = append(findings, Finding{
			Severity: strings.ToLower(match[1]), Code: match[2], Cause: causeIn(match[0]), Message: strings.TrimSpace(match[3]),
		})
	}
	if len(findings) == 0 && !strings.HasPrefix(text, "<none>") {
		h.say(False, "the judge cannot read the findings")
	}
	h.findings(findings)
}

func causeIn(text string) string {
	if match := namedCause.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

func (h *hearing) formerLeader(line string) {
	match := formerLeader.FindStringSubmatch(line)
	if match == nil {
		h.say(False, "the judge cannot read %q", line)
		return
	}
	pod, outcome := match[1], match[4]
	if from, err := time.Parse(time.RFC3339, match[2]); err == nil {
		h.say(h.began(pod, truth.At(from)), "%s began at %s", pod, match[2])
	}
	when := truth.Until(h.To)
	if until, err := time.Parse(time.RFC3339, match[3]); err == nil {
		when = truth.At(until)
		h.say(verdictOf(len(h.termsEnded(pod, when)) > 0), "%s stopped at %s", pod, match[3])
	}
	h.outcome(pod, causeIn(outcome), outcome, when)
}
