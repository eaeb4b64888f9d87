// Package diagnose says what is wrong with elections, on what evidence, and what
// to do next. It does no I/O and reads no clock.
//
// Each rule is a value in a file of its own. A rule never takes what was not read
// for evidence: it reports that it could not check.
package diagnose

import (
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/shell"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/survey"
)

// Options are what rules need besides the answer. The zero value will do.
type Options struct {
	// Question is the one that was answered.
	Question survey.Question
	// Kubectl writes the suggested commands.
	Kubectl shell.Kubectl
}

// Result is a diagnosis.
type Result struct {
	// Findings has the worst first.
	Findings  []Finding
	Unchecked []Unchecked
}

// About returns the findings that concern e.
func (r Result) About(e *election.Election) []Finding {
	var about []Finding
	for _, f := range r.Findings {
		if f.Subject == (Subject{Key: e.Key}) {
			about = append(about, f)
		}
	}
	return about
}

// Run applies every rule to the elections of an answer.
func Run(answer *survey.Answer, options Options) Result {
	p := &pass{Answer: answer, Options: options}
	for _, rule := range Rules() {
		rule.check(p)
	}
	return Result{Findings: p.findings}
}

type pass struct {
	*survey.Answer
	Options
	findings []Finding
}

func splitBrain() Rule {
	return Rule{Code: SplitBrain, Severity: Error, Summary: "Two locks of one name are renewed by different holders", check: func(p *pass) {
		for _, e := range p.Elections {
			if e.State == election.SplitBrain {
				p.findings = append(p.findings, Finding{Subject: Subject{Key: e.Key}, Code: SplitBrain, Severity: Error, Message: "There are two leaders."})
			}
		}
	}}
}
