package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

// This file writes the commands for the remedies, which electorlog lists with the causes.

// setCauseOfRun gives f the failures of a run and their remedy, even if their cause is not known.
func (p *pass) setCauseOfRun(f *Finding, r *electorlog.Run) {
	f.Cause, f.Evidence = r.Cause, slices.Concat(history.Lines(r), []string{failuresLine(r)}, f.Evidence)
	f.Advice, f.Commands = p.remedyFor(r.Cause.Remedy(r.User), culprit{r.Lock, r.Pod, r.Container})
	onlyLogs := len(p.Snapshot.Locks)+len(p.Snapshot.Pods) == 0 && !p.Snapshot.Live
	if onlyLogs && !r.Cause.Lasting() {
		f.Evidence = append(f.Evidence, "if the log was taken minutes after its last failure, the requests have worked since")
	}
	f.explainFailures(r)
}

// explainFailures notes that f tells of the failures of a run.
func (f *Finding) explainFailures(r *electorlog.Run) {
	f.explains, f.affects = append(f.explains, RequestsFailing), append(f.affects, Subject{Key: r.Lock})
}

func failuresLine(r *electorlog.Run) string {
	if r.Failures < 2 || r.FirstFailure.IsZero() {
		return ""
	}
	return fmt.Sprintf("%d requests for the lock failed one after the other, from %s on", r.Failures, moment(r.FirstFailure))
}

func (p *pass) remedy(cause electorlog.Cause, c culprit) (advice string, commands []string) {
	return p.remedyFor(cause.Remedy(p.deniedUser(c)), c)
}

// deniedUser returns the user in the last denial that the culprit logged, if any.
func (p *pass) deniedUser(c culprit) string {
	runs := p.past.Runs(c.lock)
	if pod := p.podOf(c.pod, c.lock); pod != nil {
		runs = p.past.RunsIn(pod, snapshot.Container{Name: c.container})
	}
	for _, r := range slices.Backward(runs) {
		if r.User != "" {
			return r.User
		}
	}
	return ""
}

func (p *pass) remedyFor(remedy electorlog.Remedy, c culprit) (advice string, commands []string) {
	for _, look := range remedy.Looks {
		commands = append(commands, p.lookAt(look, c))
	}
	return remedy.Advice, commands
}

func (p *pass) lookAt(look electorlog.Look, c culprit) string {
	switch look {
	case electorlog.AtPreviousLog:
		return p.previousLog(c)
	case electorlog.AtLock:
		locks := "leases"
		if c.lock.Name != "" {
			locks = "lease/" + c.lock.Name
		}
		return p.Kubectl.Line(c.lock.Namespace, "get", locks, "-o", "yaml", "--show-managed-fields")
	case electorlog.AtRoles:
		return p.Kubectl.Line(c.lock.Namespace, "get", "roles,rolebindings", "-o", "wide")
	case electorlog.AtClusterRoles:
		return p.Kubectl.Line("", "get", "clusterroles,clusterrolebindings", "--selector=kubernetes.io/bootstrapping=rbac-defaults")
	case electorlog.AtWebhooks:
		return p.Kubectl.Line("", "get", "validatingwebhookconfigurations,mutatingwebhookconfigurations")
	case electorlog.AtNamespaces:
		return p.Kubectl.Line("", "get", "namespaces")
	case electorlog.AtAPIServer:
		return p.readyz()
	case electorlog.AtAPIVersions:
		return p.Kubectl.Line("", "api-versions")
	}
	pod := snapshot.Key{Namespace: cmp.Or(c.pod.Namespace, c.lock.Namespace), Name: c.pod.Name}
	if pod.Name == "" {
		return p.Kubectl.Line(pod.Namespace, "get", "pods", "-o", "wide")
	}
	return p.onPod("describe", pod)
}
