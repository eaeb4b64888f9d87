package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

// checkWaitingLogs reports the leader-for-life candidates that still wait where their logs
// end. Such logs name no lock.
func (p *pass) checkWaitingLogs() {
	for _, key := range p.logged {
		for _, r := range p.lastRuns(key) {
			// Where the pod was read, so were the objects that tell more.
			if r.Waiting != electorlog.NotWaiting && p.past.PodOf(key, r) == nil && !p.ownerLeads(key, r) {
				p.report(p.waitingFinding(key, r))
			}
		}
	}
}

// ownerLeads reports whether the log of the pod that r waits for shows it as leader.
func (p *pass) ownerLeads(key snapshot.Key, r *electorlog.Run) bool {
	return r.Waiting == electorlog.ForOwner && slices.ContainsFunc(p.past.Runs(key), func(other *electorlog.Run) bool {
		return other.Led && other.Pod.Name == r.Holder && !other.Until.Before(r.WaitingSince)
	})
}

func (p *pass) waitingFinding(key snapshot.Key, r *electorlog.Run) Finding {
	waited := r.Until.Sub(r.WaitingSince)
	owner := "another pod"
	if r.Holder != "" {
		owner = "pod " + r.Holder
	}
	namespace := cmp.Or(r.Pod.Namespace, key.Namespace)
	f := Finding{
		Subject: Subject{Key: key}, Severity: Info,
		Message:  fmt.Sprintf("%s waits for a lock that never expires, and that %s owns.", replicaName(r), owner),
		Evidence: []string{r.Writer() + " ends while it waits for the lock"},
		Advice:   "That is normal while the owner runs. If the owner is evicted or finished, delete that pod. If its node is down, make sure that the node is off first:",
		Commands: []string{p.Kubectl.Line(namespace, "leader", "doctor")},
	}
	if waited > 0 {
		f.Evidence[0] += ", after " + election.Span(waited)
	}
	switch r.Waiting {
	case electorlog.ForNoOwner:
		f.Severity, f.Message = Warning, replicaName(r)+" waits for a lock that has no owner, so nothing will free it."
		f.Evidence = append(f.Evidence, `the log has its start, and no line "Found existing lock" that names an owner`)
		f.Advice = "The lock is a ConfigMap that has lost its ownerReferences, as after a restore, or that another kind of elector left. Make sure that no pod still leads with it, and then delete it. To find it:"
		f.Commands = []string{p.Kubectl.Line(namespace, "get", "configmaps")}
	case electorlog.ForDeletedOwner:
		f.Message = fmt.Sprintf("%s waits for a lock that never expires, and whose owner, %s, is being deleted.", replicaName(r), owner)
		f.Advice = "The lock is freed once that pod is gone. If its node is down, make sure that the node is off, and then delete the pod by force:"
		if waited > deletionGrace {
			f.Severity = Warning
		}
	}
	return f
}
