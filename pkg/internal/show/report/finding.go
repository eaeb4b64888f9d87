package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/diagnose"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

// Finding is an item of doctor. Its metadata names the election or, where no lock
// exists, the workload. It is empty for a finding about the whole cluster.
type Finding struct {
	Header
	// Context is present if several were read.
	Context string `json:"context,omitempty"`
	// WorkloadKind is present if the metadata names a workload.
	WorkloadKind string        `json:"workloadKind,omitempty"`
	Code         diagnose.Code `json:"code"`
	Severity     string        `json:"severity"`
	// Cause is present only if Evidence shows it.
	Cause    electorlog.Cause `json:"cause,omitempty"`
	Message  string           `json:"message"`
	Evidence []string         `json:"evidence"`
	// Remedy is the advice followed by Commands, each on a line of its own.
	Remedy   string   `json:"remedy"`
	Commands []string `json:"commands,omitempty"`
}

func newFinding(f diagnose.Finding) Finding {
	return Finding{
		Header: newHeader("Finding", f.Subject.Key), WorkloadKind: f.Subject.WorkloadKind,
		Code: f.Code, Severity: f.Severity.String(), Cause: f.Cause, Message: f.Message, Evidence: f.Evidence,
		Remedy: strings.Join(slices.Concat([]string{f.Advice}, f.Commands), "\n"), Commands: f.Commands,
	}
}

// NewDiagnosis returns the list that doctor prints.
func NewDiagnosis(result diagnose.Result) List[Finding] {
	list := NewList(result.Answer, Each(result.Findings, newFinding))
	list.NotChecked = NewUnchecked(result.Unchecked)
	for i := range list.Items {
		list.Items[i].Context = result.Context
	}
	return list
}

// NewUnchecked explains what a diagnosis left open.
func NewUnchecked(unchecked []diagnose.Unchecked) []NotChecked {
	return Each(unchecked, func(u diagnose.Unchecked) NotChecked {
		entry := NotChecked{Gap: u.Gap, Consequence: consequence(u.Resource)}
		if u.Namespaces > 1 {
			entry.Reason = snapshot.Because(fmt.Sprintf("%s, for %d namespaces", u.Reason, u.Namespaces))
		}
		if len(u.Codes) > 0 {
			codes := Each(u.Codes, func(code diagnose.Code) string { return string(code) })
			entry.Consequence = "may hide " + strings.Join(codes, ", ")
		}
		return entry
	})
}

// Rule is an item of doctor --list.
type Rule struct {
	Header
	Code     diagnose.Code `json:"code"`
	Severity string        `json:"severity"`
	Summary  string        `json:"summary"`
}

// NewRules reports on rules.
func NewRules(rules []diagnose.Rule) List[Rule] {
	return NewList(nil, Each(rules, func(r diagnose.Rule) Rule {
		return Rule{newHeader("Rule", snapshot.Key{Name: string(r.Code)}), r.Code, r.Severity.String(), r.Summary}
	}))
}
