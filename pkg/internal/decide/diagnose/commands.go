package diagnose

import (
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Names in these commands follow their type, as in pod/NAME, so that a name from a
// file cannot pass for a flag.

// leader returns a command of this plugin on an election.
func (p *pass) leader(command string, e *election.Election) string {
	name := e.Name
	if strings.HasPrefix(name, "-") {
		name = "election/" + name
	}
	return p.Kubectl.Line(e.Namespace, "leader", command, name)
}

func (p *pass) onPod(verb string, pod snapshot.Key, flags ...string) string {
	return p.Kubectl.Line(pod.Namespace, append([]string{verb, "pod/" + pod.Name}, flags...)...)
}

func (p *pass) logs(pod *snapshot.Pod, l *election.Lock, flags ...string) string {
	if len(pod.Containers) > 1 {
		flags = append(flags, "--container="+election.Elector(pod, l).Name)
	}
	return p.onPod("logs", pod.Key, append(flags, "--tail=50")...)
}

// onWorkload returns no command for a workload that kubectl cannot roll out.
func (p *pass) onWorkload(w snapshot.WorkloadRef, verbs ...string) []string {
	switch w.Kind {
	case snapshot.KindDeployment, snapshot.KindStatefulSet, snapshot.KindDaemonSet:
		return []string{p.Kubectl.Line(w.Namespace, append(verbs, w.String())...)}
	}
	return nil
}

func (p *pass) describeNode(name string) string { return p.Kubectl.Line("", "describe", "node/"+name) }

func (p *pass) readyz() string { return p.Kubectl.Line("", "get", "--raw", "/readyz?verbose") }

// show prints locks with the record of who wrote them.
func (p *pass) show(namespace, locks string) string {
	return p.Kubectl.Line(namespace, "get", locks, "-o", "yaml", "--show-managed-fields")
}
