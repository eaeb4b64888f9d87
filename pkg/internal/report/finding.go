package report

import (
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/diagnose"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Finding is an item of doctor. Its metadata names the election or, where no lock
// exists, the workload.
type Finding struct {
	Header
	// WorkloadKind is present if the metadata names a workload.
	WorkloadKind string        `json:"workloadKind,omitempty"`
	Code         diagnose.Code `json:"code"`
	Severity     string        `json:"severity"`
	Message      string        `json:"message"`
	Evidence     []string      `json:"evidence"`
	// Remedy is the advice followed by Commands, each on a line of its own.
	Remedy   string   `json:"remedy"`
	Commands []string `json:"commands,omitempty"`
}

// NewFindings reports on findings.
func NewFindings(findings []diagnose.Finding) []Finding {
	var out []Finding
	for _, f := range findings {
		out = append(out, Finding{
			Header: NewHeader("Finding", f.Subject.Key), WorkloadKind: f.Subject.WorkloadKind,
			Code: f.Code, Severity: f.Severity.String(), Message: f.Message, Evidence: f.Evidence,
			Remedy: strings.Join(slices.Concat([]string{f.Advice}, f.Commands), "\n"), Commands: f.Commands,
		})
	}
	return out
}

// NewDiagnosis returns the list that doctor prints.
func NewDiagnosis(snap *snapshot.Snapshot, result diagnose.Result) List[Finding] {
	list := NewList(snap, NewFindings(result.Findings))
	for _, u := range result.Unchecked {
		list.NotChecked = append(list.NotChecked, NotChecked{
			Resource: u.Resource, Namespace: u.Namespace, Reason: u.Reason, Consequence: "not checked: " + CodeList(u.Codes),
		})
	}
	return list
}

// CodeList joins codes with commas.
func CodeList(codes []diagnose.Code) string {
	names := make([]string, len(codes))
	for i, code := range codes {
		names[i] = string(code)
	}
	return strings.Join(names, ", ")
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
	var items []Rule
	for _, r := range rules {
		items = append(items, Rule{NewHeader("Rule", snapshot.Key{Name: string(r.Code)}), r.Code, r.Severity.String(), r.Summary})
	}
	return NewList(nil, items)
}
