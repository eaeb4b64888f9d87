// Package diagnose says what is wrong with elections, on what evidence, and what
// to do next. It does no I/O and reads no clock.
//
// Each rule is a value in a file of its own. A rule never takes what was not read
// for evidence: it reports that it could not check.
package diagnose

import (
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/failover"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/shell"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

// Options are what rules need besides the answer.
type Options struct {
	// Kubectl writes the suggested commands.
	Kubectl shell.Kubectl
	// Earlier, if set, is an earlier answer to the same question. The difference
	// shows which locks are being renewed, and how often they change hands.
	Earlier *election.Answer
	// Ignore has the codes to leave out of the result.
	Ignore []Code
	// Audit, if set, asks what will go wrong, and not what has.
	Audit *Audit
}

// Audit is what the rules of audit need.
type Audit struct {
	Forecasts []*failover.Forecast
	// MaxGap is the longest time without a leader that is no finding.
	MaxGap time.Duration
}

func (o Options) ignores(code Code) bool { return slices.Contains(o.Ignore, code) }

// Result is a diagnosis.
type Result struct {
	// Answer is the one that was checked. Context is for the caller to set, if it has read several.
	Answer  *election.Answer
	Context string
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
	shared := newPass(answer, options)
	result := Result{Answer: answer, Elections: len(answer.Elections) + len(shared.logged), Undecided: shared.undecided()}
	var findings []Finding
	for _, rule := range Rules() {
		p, check := *shared, rule.check
		if p.onlyTemplates && rule.auditTemplates != nil {
			check = rule.auditTemplates
		} else if options.Audit != nil {
			check = rule.audit
		}
		if check == nil {
			continue
		}
		p.rule = rule
		check(&p)
		findings = append(findings, p.findings...)
		result.Doubts = append(result.Doubts, p.doubts...)
	}
	result.Missing = shared.stillMissing(findings)
	result.Findings, result.Ignored = sift(findings, options.ignores)
	for _, gap := range answer.Gaps {
		shared.open.add(gap, "")
	}
	result.Unchecked = shared.open.without(options.ignores)
	return result
}

// undecided counts the elections of which it is not known whether anybody leads.
func (p *pass) undecided() (n int) {
	for _, e := range p.elections {
		if e.State == election.Unknown {
			n++
		}
	}
	for _, key := range p.logged {
		if !slices.ContainsFunc(p.lastRuns(key), func(r *electorlog.Run) bool { return r.Led && !r.Lost }) {
			n++
		}
	}
	return n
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
