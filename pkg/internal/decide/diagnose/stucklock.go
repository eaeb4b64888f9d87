package diagnose

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// deletionGrace is how long after its grace period a pod's deletion may still be
// under way.
const deletionGrace = time.Minute

// longestWait is more than the lease duration of any known controller.
const longestWait = 10 * time.Minute

const stuckLock Code = "stuck-lock"

var stuckLockRule = Rule{
	Code: stuckLock, Severity: Error, check: checkStuckLock,
	Summary: "A lock that never expires, or not for a long time, has a holder that is finished, evicted, gone or unreachable",
}

func checkStuckLock(p *pass) {
	for _, e := range p.elections {
		for _, l := range e.Live() {
			if l.Format == lock.FormatLeaderForLife && p.needHolder(l) {
				p.checkOwner(e, l)
			} else if e.State == election.Held && l == e.Primary() && l.Expires() && l.Remaining() > longestWait && p.needHolder(l) {
				p.checkLongLease(e, l)
			}
		}
	}
	p.checkOwnerless()
	p.checkWaitingLogs()
}

func (p *pass) checkOwner(e *election.Election, l *election.Lock) {
	pod := l.Who.Pod
	f := Finding{Subject: subjectOf(e), Evidence: []string{lockLine(l)}}
	if pod != nil {
		p.needNode(pod)
		f.Evidence = append(f.Evidence, podLine(pod, l))
	}
	overdue := pod != nil && pod.Terminating() && l.Now.Sub(pod.Deadline) > deletionGrace
	switch condition := l.Who.Condition; {
	case condition == election.Gone:
		// For a moment, this is how every handover looks.
		if p.doubt(l); p.Earlier != nil && (p.watch(l).was == nil || p.watch(l).was.Who.Condition != election.Gone) {
			return
		}
		f.Message = fmt.Sprintf("The lock's owner, pod %s, is gone, and the garbage collector has not freed the lock.", l.Who.Name())
		f.Evidence = append(f.Evidence, l.Who.Evidence)
		f.Advice = "The garbage collector is part of the controller manager; see whether that has a leader:"
		f.Commands = []string{p.Kubectl.Line("kube-system", "leader", "doctor", "kube-controller-manager")}
	case condition == election.Evicted || condition == election.Finished:
		if pod.Terminating() && !overdue {
			return
		}
		f.Message = fmt.Sprintf("The lock is held by the %s pod %s, and never expires.", condition, pod.Name)
		f.Advice, f.Commands = "The pod has ended. Delete it, which also deletes the lock:", []string{p.onPod("delete", pod.Key)}
	case condition == election.Unreachable:
		f.Message = fmt.Sprintf("The lock is held by pod %s on the unreachable node %s, and never expires.", pod.Name, pod.Node)
		f.Evidence = append(f.Evidence, nodeLine(p.Snapshot.Nodes[pod.Node], l.Now))
		f.Advice, f.Commands = mayStillRun, p.describeMachine(pod)
	case overdue:
		f.Message = fmt.Sprintf("The lock is held by pod %s, whose deletion does not complete, and never expires.", pod.Name)
		f.Evidence = append(f.Evidence, "its grace period ended "+ago(l.Now, pod.Deadline))
		f.Advice, f.Commands = mayStillRun, p.describeMachine(pod)
	default:
		return
	}
	f.Evidence = append(f.Evidence, p.standbyLines(e, l)...)
	p.report(f)
}

// checkLongLease reports a lease that lasts so long after its holder has ended that
// nobody can wait for it.
func (p *pass) checkLongLease(e *election.Election, l *election.Lock) {
	age, _ := l.Age()
	standbys := p.standbyLines(e, l)
	if !l.Who.Ended() || age < deletionGrace || p.watch(l).renewed || len(standbys) == 0 && (l.Who.Pod == nil || !l.Who.Pod.Running()) {
		return
	}
	p.doubt(l)
	f := Finding{
		Subject:  subjectOf(e),
		Message:  fmt.Sprintf("Nobody leads: %s, and no standby can take the lock for another %s.", l.Who.Trouble(), election.Span(l.Remaining())),
		Evidence: append([]string{lockLine(l)}, standbys...),
		Advice:   "Make sure that the old process has stopped, and give the controller a shorter lease duration.",
		Commands: []string{p.leader("describe", e)},
		explains: []Code{zombieLeader},
	}
	if known := l.Product(); l.Kind == lock.Lease && !known.Protected() {
		// With the resourceVersion, the patch fails if anybody has written since.
		patch := fmt.Sprintf(`{"metadata":{"resourceVersion":%q},"spec":{"leaseDurationSeconds":15}}`, l.Object.GetResourceVersion())
		f.Advice += " Then shorten this lease, so that a standby takes over:"
		f.Commands = []string{p.Kubectl.Line(e.Namespace, "patch", l.Key().String(), "--type=merge", "-p", patch)}
	}
	p.report(f)
}

// mayStillRun does not offer the deletion for pasting: only a person can know that
// it is safe.
const mayStillRun = "The holder may still be running. Delete the pod with --force only when you know that its machine is off, or there will be two leaders. To check:"

func (p *pass) describeMachine(pod *snapshot.Pod) []string {
	if pod.Node == "" {
		return []string{p.onPod("describe", pod.Key)}
	}
	return []string{p.describeNode(pod.Node)}
}

// checkOwnerless reports ConfigMaps that the user names. Leader-for-life clients
// take any ConfigMap of their lock's name as held, but nothing shows that there are
// such clients.
func (p *pass) checkOwnerless() {
	const message = "This ConfigMap has no owner, so it is never deleted, and a leader-for-life controller waits for as long as it exists."
	for _, key := range slices.SortedFunc(maps.Keys(p.Snapshot.EmptyConfigMaps), election.CompareKeys) {
		if named, _ := p.names(key); named && p.workloadIndex.Election(key) == nil {
			p.report(Finding{
				Subject: Subject{Key: key}, Message: message,
				Evidence: []string{"configmap/" + key.Name + " has no ownerReferences, no record of an election, and no data"},
				Advice:   "A pod may still lead with this lock. Stop the controller's pods before you delete the ConfigMap. To find them:",
				Commands: []string{p.Kubectl.Line(key.Namespace, "get", "pods", "-o", "wide")},
			})
		}
	}
	for _, v := range p.vacancies {
		if v.Election == nil || len(v.Election.Locks) > 1 || v.Elsewhere != nil || !p.overdue(v) {
			continue
		}
		l := v.Election.Primary()
		named, byKind := p.names(v.Lock)
		wanted := len(v.Pods) > 0 && (byKind || strings.HasSuffix(v.Lock.Name, "-lock")) || byKind && !p.Snapshot.Covers(snapshot.Pods, v.Lock.Namespace)
		if named && wanted && l.Kind == lock.ConfigMap && l.Format == lock.FormatAnnotation && len(l.Object.GetOwnerReferences()) == 0 && restoredLine(l) == "" &&
			p.needAllLocks(v.Lock.Namespace) {
			p.report(Finding{
				Subject: subjectOf(v.Election), Message: message,
				Evidence: slices.Concat([]string{lockLine(l), "it has no ownerReferences; only their logs show whether the pods use leader-for-life"}, podLines(v.Pods, l)),
				Advice:   "When the version that wrote it no longer runs, remove it. prune first checks that nobody renews it:",
				Commands: []string{p.leader("prune", v.Election)},
				explains: []Code{noLeader, vacantLock, abandonedLock},
			})
		}
	}
}

// names reports whether the user named a ConfigMap, and whether as configmap/NAME.
func (p *pass) names(key snapshot.Key) (named, byKind bool) {
	if namespace := p.Question.Namespace; namespace != "" && namespace != key.Namespace {
		return false, false
	}
	byKind = slices.Contains(p.Question.Refs, election.Ref{Name: key.Name, LockKind: lock.ConfigMap})
	return byKind || slices.Contains(p.Question.Refs, election.Ref{Name: key.Name}), byKind
}
