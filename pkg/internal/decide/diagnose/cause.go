package diagnose

import (
	"slices"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

// This file finds the cause of a finding, and the remedy that fits it.

// culprit is an elector whose trouble has a cause. What is not known is zero.
type culprit struct {
	lock, pod snapshot.Key
	container string
}

// setCauseOfEnd gives f the cause of an end, its evidence, and its remedy in place of the
// general one. It does nothing without a cause.
func (p *pass) setCauseOfEnd(f *Finding, key, pod snapshot.Key, end history.End) {
	if c := (culprit{key, pod, end.Container}); end.Cause != "" {
		f.Cause, f.Evidence = end.Cause, slices.Concat(end.Evidence, f.Evidence)
		p.setRemedy(f, end.Cause.Remedy(p.deniedUser(c)), c)
	}
}

// runsOf returns what the pods that should fill a vacancy logged last about it.
func (p *pass) runsOf(v *election.Vacancy) []*electorlog.Run {
	runs := slices.Clone(p.past.Runs(v.Lock))
	for _, pod := range v.Pods {
		runs = append(runs, p.past.RunsIn(pod, election.Elector(pod, v.Primary()))...)
	}
	return electorlog.LastRuns(slices.DeleteFunc(runs, func(r *electorlog.Run) bool {
		return r.Lock.Name != "" && v.Lock.Name != "" && r.Lock.Name != v.Lock.Name
	}))
}

// failingRun returns a run whose requests for a vacant lock fail, or nil.
func (p *pass) failingRun(v *election.Vacancy) *electorlog.Run {
	for _, r := range p.runsOf(v) {
		if r.Failing() && (v.Election == nil || r.LastFailure.IsZero() || r.LastFailure.After(v.Primary().Renewed)) {
			return r
		}
	}
	return nil
}

// setCauseOfVacancy goes by why the pods cannot take the lock or, failing that, by why
// their containers keep ending.
func (p *pass) setCauseOfVacancy(f *Finding, v *election.Vacancy) {
	if r := p.failingRun(v); r != nil {
		p.setCauseOfRun(f, r)
		return
	}
	for _, pod := range v.Pods {
		status := electorStatus(pod, v.Primary())
		if status.LastExit == nil || status.Waiting == "" && p.nowOf(v).Sub(status.LastExit.Finished) > recently {
			continue
		}
		if end := p.past.EndOf(pod, election.Elector(pod, v.Primary())); end.Cause != "" {
			p.setCauseOfEnd(f, v.Lock, pod.Key, end)
			return
		}
	}
}

// confirmCause adds a cause to a finding that has its own remedy for it, if the
// elector's errors show one of these.
func (p *pass) confirmCause(f Finding, v *election.Vacancy, causes ...electorlog.Cause) Finding {
	if r := p.failingRun(v); r != nil && slices.Contains(causes, r.Cause) {
		f.Cause, f.Evidence = r.Cause, append(f.Evidence, r.Lines()...)
		f.explainFailures(r)
	}
	return f
}
