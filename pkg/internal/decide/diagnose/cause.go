package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

// This file finds the cause of a finding, and writes the commands for its remedy, which
// electorlog lists with the causes.

// culprit is an elector whose trouble has a cause. What is not known is zero.
type culprit struct {
	lock, pod snapshot.Key
	container string
}

// setCauseOfEnd gives f the cause of an end, its evidence, and its remedy in place of the
// general one, even if the cause is not known.
func (p *pass) setCauseOfEnd(f *Finding, key, pod snapshot.Key, end history.End) {
	c := culprit{key, pod, end.Container}
	remedy := end.Cause.Remedy(p.deniedUser(c))
	if end.Cause == "" {
		remedy.Advice = "Nothing that was read shows why. Look for failed requests in the lines before the loss:"
		remedy.Looks = []electorlog.Look{electorlog.AtPreviousLog}
	}
	f.Cause, f.Evidence = end.Cause, slices.Concat(end.Evidence, f.Evidence)
	p.setRemedy(f, remedy, c)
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
		status := election.ElectorStatus(pod, v.Primary())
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

// setCauseOfRun gives f the failures of a run and their remedy, even if their cause is not known.
func (p *pass) setCauseOfRun(f *Finding, r *electorlog.Run) {
	f.Cause, f.Evidence = r.Cause, slices.Concat(r.Lines(), []string{failuresLine(r)}, f.Evidence)
	p.setRemedy(f, r.Cause.Remedy(r.User), culprit{r.Lock, r.Pod, r.Container})
	onlyLogs := len(p.Snapshot.Locks)+len(p.Snapshot.Pods) == 0 && !p.Snapshot.Live
	if onlyLogs && !r.Cause.Lasting() {
		f.Evidence = append(f.Evidence, "if the log was taken minutes after its last failure, the requests have worked since")
	}
	f.explainFailures(r)
}

// explainFailures notes that f tells of the failures of a run.
func (f *Finding) explainFailures(r *electorlog.Run) {
	f.explains, f.affects = append(f.explains, requestsFailing), append(f.affects, Subject{Key: r.Lock})
}

func failuresLine(r *electorlog.Run) string {
	if r.Failures < 2 || r.FirstFailure.IsZero() {
		return ""
	}
	return fmt.Sprintf("%d requests for the lock failed one after the other, from %s on", r.Failures, moment(r.FirstFailure))
}

// deniedUser returns the user in the last denial that the culprit logged, if any.
func (p *pass) deniedUser(c culprit) string {
	runs := p.past.Runs(c.lock)
	if pod := p.Snapshot.Pods[c.pod]; pod != nil {
		runs = p.past.RunsIn(pod, snapshot.Container{Name: c.container})
	}
	for _, r := range slices.Backward(runs) {
		if r.User != "" {
			return r.User
		}
	}
	return ""
}

func (p *pass) setRemedy(f *Finding, remedy electorlog.Remedy, c culprit) {
	c.pod.Namespace = cmp.Or(c.pod.Namespace, c.lock.Namespace) // A log may name a pod without it.
	f.Advice, f.Commands = remedy.Advice, nil
	for _, look := range remedy.Looks {
		if look != electorlog.AtPreviousLog || c.pod.Name != "" { // No command shows the log of an unknown pod.
			f.Commands = append(f.Commands, p.lookAt(look, c))
		}
	}
	if len(f.Commands) == 0 {
		f.Advice = strings.TrimSuffix(f.Advice, ":") + "."
	}
}

func (p *pass) lookAt(look electorlog.Look, c culprit) string {
	switch {
	case look == electorlog.AtPod && c.pod.Name == "":
		return p.Kubectl.Line(c.pod.Namespace, "get", "pods", "-o", "wide")
	case look == electorlog.AtPod:
		return p.onPod("describe", c.pod)
	case look == electorlog.AtPreviousLog && c.container == "":
		return p.onPod("logs", c.pod, "--previous", "--tail=100")
	case look == electorlog.AtPreviousLog:
		return p.onPod("logs", c.pod, "--previous", "--tail=100", "--container="+c.container)
	case look == electorlog.AtLock && c.lock.Name == "":
		return p.show(c.lock.Namespace, "leases")
	case look == electorlog.AtLock:
		return p.show(c.lock.Namespace, "lease/"+c.lock.Name)
	case look == electorlog.AtRoles:
		return p.Kubectl.Line(c.lock.Namespace, "get", "roles,rolebindings", "-o", "wide")
	}
	return p.Kubectl.Line("", strings.Fields(string(look))...)
}
