// Package diagnose says what is wrong with elections, on what evidence, and what
// to do next. It does no I/O and reads no clock.
//
// Each rule is a function in a file of its own. A rule never takes what was not read
// for evidence: it reports that it could not check.
package diagnose

import (
	"cmp"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/shell"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

// Options are what rules need besides the answer.
type Options struct {
	// Question is the one that was answered.
	Question election.Question
	// Kubectl writes the suggested commands.
	Kubectl shell.Kubectl
	// Earlier, if set, is an earlier answer to the same question. The difference
	// shows which locks are being renewed, and how often they change hands.
	Earlier *election.Answer
	// Ignore has the codes to leave out of the result.
	Ignore []Code
}

func (o Options) ignores(code Code) bool { return slices.Contains(o.Ignore, code) }

// Result is a diagnosis.
type Result struct {
	// Findings has the worst first.
	Findings []Finding
	// Ignored counts the findings that Options.Ignore left out.
	Ignored int
	// Elections counts those that were checked, in locks or in logs, and Undecided those
	// of which it is not known whether anybody leads.
	Elections, Undecided int
	// Unchecked includes the gaps of the snapshot.
	Unchecked []Unchecked
	// Doubts has the locks of which it matters whether they are still being renewed.
	// A later answer, given this one as Earlier, can tell.
	Doubts []*election.Lock
	// Missing has the answer's errors, less those of names that a finding is about.
	Missing []*election.NotFoundError
}

// About returns the findings that concern e or its workloads.
func (r Result) About(e *election.Election) []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool {
		return f.Subject != subjectOf(e) && !slices.Contains(f.affects, subjectOf(e)) && !slices.ContainsFunc(e.Locks, func(l *election.Lock) bool {
			return !l.Who.Workload.IsZero() && f.Subject == workloadSubject(l.Who.Workload)
		})
	})
}

// WatchTime returns how long the Doubts are worth watching.
func (r Result) WatchTime() time.Duration {
	const least, most = 3 * time.Second, 10 * time.Second
	limit := least
	for _, l := range r.Doubts {
		limit = max(limit, l.RenewsWithin()+time.Second)
	}
	return min(limit, most)
}

// Run applies every rule to the elections of an answer, and to the workloads that
// its question covers.
func Run(answer *election.Answer, options Options) Result {
	p := newPass(answer, options)
	for _, p.rule = range Rules() {
		p.rule.check(p)
	}
	result := Result{Missing: p.stillMissing(p.findings), Elections: len(answer.Elections) + len(p.logged)}

	// A finding that is ignored explains nothing: what it would explain is still there.
	ignored := options.ignores
	kept := slices.DeleteFunc(slices.Clone(p.findings), func(f Finding) bool { return ignored(f.Code) })
	result.Findings = withoutExplained(kept)
	for _, f := range withoutExplained(p.findings) {
		if ignored(f.Code) {
			result.Ignored++
		}
	}
	for _, e := range p.elections {
		if e.State == election.Unknown {
			result.Undecided++
		}
	}
	for _, key := range p.logged {
		if !slices.ContainsFunc(history.LastRuns(p.past.Runs(key)), func(r *electorlog.Run) bool { return r.Led && !r.Lost }) {
			result.Undecided++
		}
	}
	slices.SortStableFunc(result.Findings, func(a, b Finding) int { return cmp.Compare(b.Severity, a.Severity) })
	for _, gap := range answer.Gaps {
		p.open.add(gap, "")
	}
	result.Unchecked = p.open.without(ignored)
	for _, d := range p.doubts {
		if !ignored(d.code) {
			result.Doubts = append(result.Doubts, d.lock)
		}
	}
	return result
}

type topic struct {
	Subject
	Code
}

// withoutExplained reports each cause once.
func withoutExplained(findings []Finding) []Finding {
	explained := map[topic]bool{}
	for _, f := range findings {
		for _, code := range f.explains {
			for _, subject := range append(f.affects, f.Subject) {
				explained[topic{subject, code}] = true
			}
		}
	}
	return slices.DeleteFunc(findings, func(f Finding) bool { return explained[topic{f.Subject, f.Code}] })
}

func (p *pass) stillMissing(findings []Finding) []*election.NotFoundError {
	return slices.DeleteFunc(slices.Clone(p.Missing), func(missing *election.NotFoundError) bool {
		ref := missing.Ref
		workloads := p.workloadIndex.WorkloadsOf([]election.Ref{ref}, missing.Namespace)
		logged := slices.ContainsFunc(p.logged, func(key snapshot.Key) bool { return key.Name == ref.Name && ref.WorkloadKind == "" })
		return logged || slices.ContainsFunc(findings, func(f Finding) bool {
			return !f.lockless && (f.Subject.Name == ref.Name && f.Subject.WorkloadKind == ref.WorkloadKind ||
				len(workloads) > 0 && f.Subject == workloadSubject(workloads[0]))
		})
	})
}
