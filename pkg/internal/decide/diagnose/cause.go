package diagnose

import (
	"cmp"
	"fmt"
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

func (p *pass) setCauseOfEnd(f *Finding, key snapshot.Key, end history.End) {
	p.setCause(f, end.Cause, end.Evidence, culprit{key, end.Pod, end.Container})
}

func (p *pass) setCauseOfRun(f *Finding, r *electorlog.Run) {
	p.setCause(f, r.Cause, append(history.Lines(r), failuresLine(r)), culprit{r.Lock, r.Pod, r.Container})
}

func failuresLine(r *electorlog.Run) string {
	if r.Failures < 2 || r.FirstFailure.IsZero() {
		return ""
	}
	return fmt.Sprintf("%d requests for the lock failed one after the other, from %s on", r.Failures, moment(r.FirstFailure))
}

// endsOf returns how the terms of e ended, oldest first.
func (p *pass) endsOf(e *election.Election) []history.End {
	ends, known := p.ends[e]
	if !known {
		ends = p.past.Ends(e)
		p.ends[e] = ends
	}
	return ends
}

// lastEnd returns the latest end that passes keep. It is zero if there is none.
func lastEnd(ends []history.End, keep func(history.End) bool) (end history.End, found bool) {
	for _, end := range slices.Backward(ends) {
		if !end.Yielded && keep(end) {
			return end, true
		}
	}
	return history.End{}, false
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
			p.setCauseOfEnd(f, v.Lock, end)
			return
		}
	}
}

// confirmCause adds a cause to a finding that has its own remedy for it, if the
// elector's errors show one of these.
func (p *pass) confirmCause(f Finding, v *election.Vacancy, causes ...electorlog.Cause) Finding {
	if r := p.failingRun(v); r != nil && slices.Contains(causes, r.Cause) {
		f.Cause, f.Evidence = r.Cause, append(f.Evidence, history.Lines(r)...)
	}
	return f
}

func (p *pass) remedy(cause electorlog.Cause, c culprit) (advice string, commands []string) {
	namespace := c.lock.Namespace
	pods := p.Kubectl.Line(cmp.Or(c.pod.Namespace, namespace), "get", "pods", "-o", "wide")
	describe, lock := pods, p.Kubectl.Line(namespace, "get", "leases", "-o", "yaml", "--show-managed-fields")
	if c.pod.Name != "" {
		c.pod.Namespace = cmp.Or(c.pod.Namespace, namespace)
		describe = p.onPod("describe", c.pod)
	}
	if c.lock.Name != "" {
		lock = p.Kubectl.Line(namespace, "get", "lease/"+c.lock.Name, "-o", "yaml", "--show-managed-fields")
	}

	switch cause {
	case electorlog.OOMKilled:
		return "The container ran out of memory. A leader needs more than a standby, so raise the memory limit:", []string{describe}
	case electorlog.ProbeFailed:
		return "The kubelet stopped the container because its probe failed. Find out why it does not answer, or give the probe more time:", []string{describe}
	case electorlog.Crash:
		return "The program crashed; the election is not at fault. The end of its log has the error:", []string{p.previousLog(c)}
	case electorlog.Forbidden:
		return "RBAC denies the request. Give the ServiceAccount in the error get, create and update on the lock:", []string{p.Kubectl.Line(namespace, "get", "roles,rolebindings", "-o", "wide")}
	case electorlog.AdmissionDenied:
		return "Admission control denies the write, so more RBAC rights do not help. Exclude the lock from the webhook, policy or quota in the error, or move the lock to the workload's own namespace:",
			[]string{p.Kubectl.Line("", "get", "validatingwebhookconfigurations,mutatingwebhookconfigurations")}
	case electorlog.Unauthorized:
		return "The API server rejects the credentials. They have expired, or the ServiceAccount was deleted. Renew them, or restart the pod to give it a new token:", []string{describe}
	case electorlog.NamespaceMissing:
		return "The namespace of the lock does not exist, or is being deleted. Create it, or set the workload's flag for the election namespace to its own:", []string{p.Kubectl.Line("", "get", "namespaces")}
	case electorlog.ClientThrottled:
		return "The program's own rate limiter held the renewal back. Give the election a client of its own, or raise the client's QPS and burst:", []string{describe}
	case electorlog.Etcd:
		return "etcd did not answer the API server. Check its leader changes and disk latency, or contact your provider:", []string{p.readyz()}
	case electorlog.Timeout:
		return "Requests for the lock timed out. If other leaders lost theirs too, check the API server and its webhooks. If not, check this pod's CPU limit and network, or give it a longer renew deadline:", []string{p.readyz(), describe}
	case electorlog.Unreachable:
		return "The pod could not connect to the API server. Check whether that restarted, and then the load balancer and the node's network:", []string{p.readyz(), describe}
	case electorlog.LockDeleted:
		return "The lock was deleted while it was in use, which can give two leaders. Find who deleted it in the audit log; GitOps pruning and clean-up jobs are common causes:", []string{lock}
	default:
		return "Somebody else wrote the lock: another replica, a person, a tool that syncs manifests, or kubectl leader yield. See who writes it:", []string{lock}
	}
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
