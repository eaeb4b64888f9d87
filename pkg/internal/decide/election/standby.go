package election

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// The API server gives a LeaseCandidate pingGrace to answer a ping, and drops
// one that has not renewed for candidateLife.
const (
	pingGrace     = 5 * time.Second
	candidateLife = 30 * time.Minute
)

// Standbys returns who could take over from the holder of l, and whether that is
// known. Only LeaseCandidates declare themselves, and have an Identity; other
// standbys are inferred, as the running replicas of the holder's workload.
func (d *PodIndex) Standbys(e *Election, l *Lock) (standbys []Holder, known bool) {
	if candidates, found := d.candidates(l); found {
		return candidates, true
	}
	peers, known := d.peers(e, l)
	for _, pod := range peers {
		if pod.Brief {
			return nil, false
		}
		holds := slices.ContainsFunc(e.Locks, func(other *Lock) bool {
			return other.Who.Pod == pod && (other.Status == LockLive || other.Status == LockUnknown)
		})
		if pod.Running() && !holds && !d.snap.Nodes[pod.Node].NotReady() && !waiting(pod) {
			standbys = append(standbys, d.holderOf(pod, "a running replica of the same workload"))
		}
	}
	return standbys, known
}

// Node returns a node, or nil if it was not read.
func (d *PodIndex) Node(name string) *snapshot.Node { return d.snap.Nodes[name] }

// waiting reports whether none of a pod's containers runs, as in a crash loop.
func waiting(pod *snapshot.Pod) bool {
	return len(pod.Statuses) > 0 && !slices.ContainsFunc(pod.Statuses, func(s snapshot.ContainerStatus) bool { return s.Waiting == "" })
}

func (d *PodIndex) candidates(l *Lock) (standbys []Holder, found bool) {
	for _, c := range d.snap.Candidates {
		if l.Kind != lock.Lease || c.Namespace != l.Object.GetNamespace() || c.Spec.LeaseName != l.Object.GetName() {
			continue
		}
		found = true
		pinged, renewed := ptr.Deref(c.Spec.PingTime, metav1.MicroTime{}).Time, ptr.Deref(c.Spec.RenewTime, metav1.MicroTime{}).Time
		silent := pinged.After(renewed) && l.Now.Sub(pinged) > pingGrace || l.Now.Sub(renewed) > candidateLife
		if c.Name != l.Holder && !silent {
			standbys = append(standbys, d.ResolveOther(l.Lock, c.Name))
		}
	}
	slices.SortFunc(standbys, func(a, b Holder) int { return strings.Compare(a.Identity, b.Identity) })
	return standbys, found
}

func (d *PodIndex) peers(e *Election, l *Lock) (pods []*snapshot.Pod, known bool) {
	if l.Who.Match == Ambiguous {
		return nil, false
	}
	if pod := l.Who.Pod; pod != nil && l.Who.Workload.IsZero() {
		return filter(d.alikeTo(pod), func(p *snapshot.Pod) bool { return p.Owner.IsZero() }), true
	}
	workloads := []snapshot.WorkloadRef{l.Who.Workload}
	if l.Who.Workload.IsZero() {
		workloads = d.Workloads(e)
	}
	for _, w := range workloads {
		if !d.snap.Has(snapshot.PodsOf(w)) && len(d.PodsOf(w)) == 0 {
			return nil, false
		}
		pods = append(pods, d.PodsOf(w)...)
	}
	return pods, len(workloads) > 0
}
