package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

// This file writes the commands for the remedies, which electorlog lists with the causes.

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

func (p *pass) setRemedy(f *Finding, remedy electorlog.Remedy, c culprit) {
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
	switch look {
	case electorlog.AtPreviousLog:
		return p.previousLog(c)
	case electorlog.AtLock:
		locks := "leases"
		if c.lock.Name != "" {
			locks = "lease/" + c.lock.Name
		}
		return p.show(c.lock.Namespace, locks)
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
	pod := podKey(c.pod, c.lock)
	if pod.Name == "" {
		return p.Kubectl.Line(pod.Namespace, "get", "pods", "-o", "wide")
	}
	return p.onPod("describe", pod)
}

// previousLog returns the command for the log of a container's last run.
func (p *pass) previousLog(c culprit) string {
	flags := []string{"--previous", "--tail=100"}
	if c.container != "" {
		flags = append(flags, "--container="+c.container)
	}
	return p.onPod("logs", podKey(c.pod, c.lock), flags...)
}
