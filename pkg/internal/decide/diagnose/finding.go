package diagnose

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

// Severity says how bad a finding is. A greater one is worse.
type Severity int

// The severities.
const (
	Info    Severity = iota + 1 // worth knowing; nothing is failing
	Warning                     // it works, but not as it should
	Error                       // there is no leader, or more than one
)

// String returns the name that is part of the JSON output.
func (s Severity) String() string {
	return [...]string{Info: "info", Warning: "warning", Error: "error"}[s]
}

// ParseSeverity ignores case.
func ParseSeverity(text string) (Severity, error) {
	for s := Info; s <= Error; s++ {
		if strings.EqualFold(text, s.String()) {
			return s, nil
		}
	}
	return 0, fmt.Errorf("unknown severity %q: use info, warning or error", text)
}

// Subject is what a finding is about: an election, the whole cluster or, where there
// is no lock, a workload. Its Key lacks what a log does not name.
type Subject struct {
	snapshot.Key
	// WorkloadKind is empty for an election.
	WorkloadKind string
	Cluster      bool
}

// String returns NAMESPACE/NAME, or NAMESPACE/KIND/NAME for a workload.
func (s Subject) String() string {
	switch {
	case s.Cluster:
		return "in the cluster"
	case s.WorkloadKind == "":
		return strings.TrimPrefix(s.Namespace+"/"+cmp.Or(s.Name, "<unknown>"), "/")
	}
	return s.Namespace + "/" + strings.ToLower(s.WorkloadKind) + "/" + s.Name
}

// Finding is one thing that is wrong. Its texts quote the cluster, and so are
// untrusted.
type Finding struct {
	Subject  Subject
	Code     Code
	Severity Severity
	// Cause is empty unless Evidence shows it.
	Cause electorlog.Cause
	// Message says in one sentence what is wrong.
	Message string
	// Evidence has the objects, fields and times that Message rests on.
	Evidence []string
	// Advice says what to do, and Commands are the shell lines that it refers to.
	Advice   string
	Commands []string

	// explains has the codes that would report the same cause for this Subject.
	explains []Code
	// includes is that of its rule.
	includes Code
	// affects has the elections that a finding about the cluster is about. explains is
	// then for those.
	affects []Subject
	// unused is set if nothing is meant to take the lock any more.
	unused bool
	// lockless is set if the finding does not account for a name that matches no election.
	lockless bool
}

// Worst returns the highest severity of the findings, or zero if there is none.
func (r Result) Worst() Severity {
	if len(r.Findings) == 0 {
		return 0
	}
	return r.Findings[0].Severity
}
