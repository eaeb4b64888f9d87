package diagnose

import (
	"fmt"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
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

// Subject is what a finding is about: an election or, where there is no lock, a
// workload.
type Subject struct {
	snapshot.Key
	// WorkloadKind is empty for an election.
	WorkloadKind string
}

// String returns NAMESPACE/NAME, or NAMESPACE/KIND/NAME for a workload.
func (s Subject) String() string {
	if s.WorkloadKind == "" {
		return s.Key.String()
	}
	return s.Namespace + "/" + strings.ToLower(s.WorkloadKind) + "/" + s.Name
}

// Finding is one thing that is wrong. Its texts quote the cluster, and so are
// untrusted.
type Finding struct {
	Subject  Subject
	Code     Code
	Severity Severity
	// Message says in one sentence what is wrong.
	Message string
	// Evidence has the objects, fields and times that Message rests on.
	Evidence []string
	// Advice says what to do, and Commands are the shell lines that it refers to.
	Advice   string
	Commands []string

	// explains has the codes that would report the same cause for this Subject.
	explains []Code
}
