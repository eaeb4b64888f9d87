package diagnose

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

// topic stands for the findings of one rule on one subject: all, or those with one cause.
type topic struct {
	Subject
	Code
	electorlog.Cause
}

// sift returns the findings to show, worst first, and counts those that were ignored. An ignored
// finding takes with it what it includes, but it explains nothing: the symptom is still there.
func sift(findings []Finding, ignores func(Code) bool) (kept []Finding, ignored int) {
	findings = without(findings, Finding.included)
	for _, f := range without(findings, Finding.explained) {
		if ignores(f.Code) {
			ignored++
		}
	}
	kept = without(slices.DeleteFunc(findings, func(f Finding) bool { return ignores(f.Code) }), Finding.explained)
	slices.SortStableFunc(kept, func(a, b Finding) int { return cmp.Compare(b.Severity, a.Severity) })
	return kept, ignored
}

// without leaves out the findings whose topic another finding has.
func without(findings []Finding, topicsOf func(Finding) []topic) []Finding {
	told := sets.New[topic]()
	for _, f := range findings {
		told.Insert(topicsOf(f)...)
	}
	return slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool {
		return told.HasAny(topic{f.Subject, f.Code, ""}, topic{f.Subject, f.Code, f.Cause})
	})
}

// included returns what f says anyway. An error says what the state of its lock is, unless
// it is only the cause of that, and it tells of a loss that had the same cause.
func (f Finding) included() []topic {
	topics := []topic{{f.Subject, f.includes, ""}}
	if f.Severity == Error && !slices.Contains(f.explains, noLeader) {
		topics = append(topics, topic{f.Subject, vacantLock, ""})
	}
	if f.Severity == Error && f.Cause != "" {
		topics = append(topics, topic{f.Subject, lostLease, f.Cause})
	}
	return topics
}

// explained returns the symptoms of which f gives the cause.
func (f Finding) explained() (topics []topic) {
	for _, code := range f.explains {
		for _, subject := range append([]Subject{f.Subject}, f.affects...) {
			topics = append(topics, topic{subject, code, ""})
		}
	}
	return topics
}
