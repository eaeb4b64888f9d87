package plan

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// This file is about the side of a split brain whose lock is kept vacant.

// Meanwhile says how to stop the side that is kept vacant, or returns "".
func (p *Plan) Meanwhile() string {
	if !p.HoldsSide() {
		return ""
	}
	h := p.Leader()
	shared := slices.ContainsFunc(p.Election.Live(), func(l *election.Lock) bool { return l != p.Lock && l.Who.Workload == h.Workload })
	scale := func(w snapshot.WorkloadRef) string {
		return p.Kubectl.Line(w.Namespace, "scale", w.String(), "--replicas=0")
	}
	switch kind := h.Workload.Kind; {
	case h.Workload.IsZero():
		return fmt.Sprintf("stop or upgrade %s, and every other replica that uses %s", h.Name(), p.Lock.Key())
	case kind == election.KindStaticPod:
		return fmt.Sprintf("upgrade or remove the static pod %s on node %s, and any others that use %s", h.Name(), h.Node, p.Lock.Key())
	case shared && h.Pod != nil && h.Pod.Owner.Kind == snapshot.KindReplicaSet:
		return fmt.Sprintf("finish the rollout of %s, or scale down the revision that uses this lock: %s", h.Workload, scale(h.Pod.Owner))
	case shared || kind == snapshot.KindDaemonSet:
		return fmt.Sprintf("finish the rollout of %s, or remove its pods that use %s", h.Workload, p.Lock.Key())
	}
	return "scale down the workload that uses this lock: " + scale(h.Workload)
}

// HoldsSide reports whether the aim is a vacancy, not a successor.
func (p *Plan) HoldsSide() bool { return p.Side && p.Hold > 0 && p.To == "" }

// SideIsGone reports whether no pod is left that may use the held lock. now has the pods
// of the leader's namespace, which must be known.
func (p *Plan) SideIsGone(now *snapshot.Snapshot) bool {
	type revision struct {
		owner snapshot.WorkloadRef
		name  string
	}
	index := election.NewPodIndex(now)
	revisionOf := func(pod *snapshot.Pod) revision {
		return revision{pod.Owner, pod.Labels[appsv1.ControllerRevisionHashLabelKey]}
	}
	// Of a workload that leads on both sides, only the other side's revision may stay.
	staying := map[revision]bool{}
	for _, l := range p.Election.Live() {
		if pod := l.Who.Pod; pod != nil && revisionOf(pod) != revisionOf(p.Leader().Pod) {
			staying[revisionOf(pod)] = true
		}
	}
	held, _ := index.WorkloadOf(p.Leader().Pod)
	for _, pod := range now.Pods {
		if workload, _ := index.WorkloadOf(pod); workload == held && !pod.Finished() && !staying[revisionOf(pod)] {
			return false
		}
	}
	return true
}
