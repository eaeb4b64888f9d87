package judge

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/e2e/nodes/truth"
)

// Finding is an item of doctor -o json.
type Finding struct {
	Code, Severity, Cause, Message string
}

// podName matches the pods of the scenes' Deployment.
var podName = regexp.MustCompile(`\bcart-[a-z0-9]+-[a-z0-9]{5}`)

// finding judges that such a fault exists. A code that is not listed here is of a
// fault that no scene has.
func (f facts) finding(finding Finding, span truth.Span) Verdict {
	past, pod := truth.Until(span.To), podName.FindString(finding.Message)
	switch finding.Code {
	case "no-leader":
		return f.nobodyLeads(span)
	case "vacant-lock":
		if strings.Contains(finding.Message, "Nobody leads") {
			return f.nobodyLeads(span)
		}
		return min(f.nobodyLeads(span), f.state("Yielding", span), f.state("Deleted", span))
	case "never-elected":
		if finding.Severity == "error" {
			return verdictOf(len(f.Workers(truth.Until(span.From))) == 0)
		}
		return verdictOf(f.someRun(pod, func(run truth.Run) bool { return run.Logged(truth.Failed, past) }))
	case "requests-failing":
		return verdictOf(f.someRun(pod, func(run truth.Run) bool {
			return run.Logged(truth.Failed, truth.Span{From: f.lastWrite(run.Pod, span.From), To: span.To})
		}))
	case "rbac-denied":
		return verdictOf(f.Had(truth.WithdrawRBAC, span.Widen(slack, 0))) // The authorizer has a cache.
	case "api-unavailable":
		timedOut := f.someRun("", func(run truth.Run) bool { return run.Logged(truth.Failed, span, truth.Timeout) })
		return verdictOf(timedOut || f.Had(truth.StopEtcd, span.Widen(slack, 0)))
	case "api-stall":
		return verdictOf(f.Had(truth.StopEtcd, past))
	case "lost-lease":
		return verdictOf(f.mishaps(pod, span.To) > 0)
	case "flapping":
		return verdictOf(f.mishaps("", span.To) >= 3)
	case "split-brain":
		return f.twoLead(past)
	case "zombie-leader":
		return verdictOf(f.someRun(pod, func(run truth.Run) bool {
			return run.Logged(truth.Work, span) && f.shouldStop(run, finding.Message, span)
		}))
	}
	return False
}

// shouldStop judges the reason that a zombie-leader finding gives.
func (f facts) shouldStop(run truth.Run, message string, span truth.Span) bool {
	switch {
	case strings.Contains(message, "its node is not ready"):
		return f.NotReady(run.Node(), span.Widen(0, rounding))
	case strings.Contains(message, "past its grace period"):
		return f.PodWas(run.Pod, span.To, func(v truth.PodVersion) bool {
			deadline := v.Object.DeletionTimestamp
			return deadline != nil && deadline.Time.Before(span.To)
		})
	case strings.Contains(message, "the pod was deleted"):
		return f.PodWas(run.Pod, span.To, func(v truth.PodVersion) bool { return v.Deleted })
	}
	return !f.inTerm(run.Pod, span)
}

func (f facts) someRun(pod string, fits func(truth.Run) bool) bool {
	return slices.ContainsFunc(f.Runs, func(run truth.Run) bool { return (pod == "" || run.Pod == pod) && fits(run) })
}

// findingCause judges the cause that a finding gives: that of a term's end or, where the
// finding is not about one, of what a replica suffers.
func (f facts) findingCause(finding Finding, span truth.Span) Verdict {
	past, pod := truth.Until(span.To), podName.FindString(finding.Message)
	switch finding.Code {
	case "lost-lease":
		return f.cause(pod, finding.Cause, past)
	case "flapping", "split-brain":
		return f.cause("", finding.Cause, past)
	}
	suffers := f.someRun("", func(run truth.Run) bool {
		return slices.Contains(f.causesOfFailures(run, past), finding.Cause) || finding.Cause == "crash" && run.Logged(truth.Crash, past)
	})
	return min(verdictOf(suffers), f.cause("", finding.Cause, past))
}

func (h *hearing) findings(findings []Finding) {
	for _, finding := range findings {
		h.say(h.finding(finding, h.Span), "%s: %s", finding.Code, finding.Message)
		switch {
		case finding.Cause != "":
			h.say(h.findingCause(finding, h.Span), "the cause of %s is %s", finding.Code, finding.Cause)
		case finding.Code == "lost-lease":
			h.say(NotKnown, "the cause of %s", finding.Code)
		}
	}
}

func (h *hearing) doctor() {
	list, ok := decode[List[Finding]](h, h.Stdout)
	h.findings(list.Items)
	if !ok || len(list.Items) > 0 {
		return
	}
	// "No problems found" says at least that somebody leads.
	verdict := h.leads("", h.Span)
	if len(list.NotChecked) > 0 && verdict == False {
		verdict = NotKnown
	}
	h.say(verdict, "no findings")
}

var exitStatus = regexp.MustCompile(`exited with status (\d+)`)

// outcome judges the words in which describe and timeline say how a term ended.
func (h *hearing) outcome(pod, cause, text string, when truth.Span) {
	for _, action := range []struct{ words, cause string }{
		{"stepped down", yielded}, {"lost the lock", lost}, {"released the lock", released}, {"lock deleted", "lock-deleted"}, {"crashed", "crash"},
	} {
		if strings.Contains(text, action.words) {
			h.say(h.cause(pod, action.cause, when), "%s: %s", pod, action.words)
		}
	}
	if strings.Contains(text, "was replaced") {
		h.say(verdictOf(slices.ContainsFunc(h.termsEnded(pod, when), h.metAYield)), "%s was replaced by a yield", pod)
	}
	if status := exitStatus.FindStringSubmatch(text); status != nil {
		h.say(verdictOf(h.ExitedWith(pod, status[1])), "%s exited with status %s", pod, status[1])
	}
	switch {
	case cause != "":
		h.say(h.cause(pod, cause, when), "%s stopped because of %s", pod, cause)
	case !strings.Contains(text, "yield") && !strings.Contains(text, "released"):
		h.say(NotKnown, "why %s stopped", pod)
	}
}
