package diagnose

import (
	"cmp"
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

// setCause gives f a cause, its evidence, and its remedy in place of the general one.
// It does nothing without a cause.
func (p *pass) setCause(f *Finding, cause electorlog.Cause, evidence []string, c culprit) {
	if cause != "" {
		f.Cause, f.Evidence = cause, slices.Concat(evidence, f.Evidence)
		f.Advice, f.Commands = p.remedy(cause, c)
	}
}

func (p *pass) setCauseOfEnd(f *Finding, key, pod snapshot.Key, end history.End) {
	p.setCause(f, end.Cause, end.Evidence, culprit{key, pod, end.Container})
}

// runsOf returns what the pods that should fill a vacancy logged last about it.
func (p *pass) runsOf(v *election.Vacancy) []*electorlog.Run {
	runs := slices.Clone(p.past.Runs(v.Lock))
	for _, pod := range v.Pods {
		runs = append(runs, p.past.RunsIn(pod, election.Elector(pod, v.Primary()))...)
	}
	return history.LastRuns(slices.DeleteFunc(runs, func(r *electorlog.Run) bool {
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
		f.Cause, f.Evidence = r.Cause, append(f.Evidence, history.Lines(r)...)
		f.explainFailures(r)
	}
	return f
}

func (p *pass) readyz() string { return p.Kubectl.Line("", "get", "--raw", "/readyz?verbose") }

// previousLog returns the command for the log of a container's last run or, if its pod
// is not known, for finding that.
func (p *pass) previousLog(c culprit) string {
	if c.pod.Name == "" {
		return p.Kubectl.Line(c.lock.Namespace, "get", "pods")
	}
	flags := []string{"--previous", "--tail=100"}
	if c.container != "" {
		flags = append(flags, "--container="+c.container)
	}
	return p.onPod("logs", snapshot.Key{Namespace: cmp.Or(c.pod.Namespace, c.lock.Namespace), Name: c.pod.Name}, flags...)
}
