package failover

import (
	"cmp"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

const (
	// usualStartup is from the creation of a pod to the start of its container.
	usualStartup = 5 * time.Second
	// replacement is how long Kubernetes by default leaves a pod on a lost node: until the node
	// counts as unreachable, and then for as long as pods tolerate that.
	replacement = 50*time.Second + 5*time.Minute
	// longestPoll is from the removal of a leader-for-life to the next try of a standby.
	longestPoll = 30 * time.Second
)

// release says what becomes of the lock when the leader's pod is deleted.
type release int

const (
	mayBeReleased release = iota
	released
	leftToExpire
)

// model has all that the estimates depend on.
type model struct {
	// lease is zero for a lock that goes with its pod.
	lease, period, startup time.Duration
	release                release
	// watches is set if standbys see each write at once, and do not poll.
	watches  bool
	standbys *Standbys
	// workloadKind is empty if it is not known, and bare is set for a pod that nothing replaces.
	workloadKind string
	bare         bool
}

// usualPeriod is the retry period of the product in a lock or in its container, or else in
// client-go's usual proportion.
func usualPeriod(lease time.Duration, ofLock product.Product, c snapshot.Container) time.Duration {
	if period := cmp.Or(ofLock.DefaultRetry, product.InContainer(c.Name, c.Image).DefaultRetry); period > 0 && period < lease {
		return period
	}
	return lease * 2 / 15
}

// expiry is from the leader's end to a takeover of the lock that it did not release. The leader
// renewed half a period before its end. A standby that polls takes most of a period to see
// that renewal, and again to see it expire.
func (m model) expiry() time.Duration {
	if m.watches {
		return m.lease
	}
	return m.lease + m.period
}

// handover is from the leader's end to a takeover of the released lock.
func (m model) handover() time.Duration {
	if m.watches || m.standbys == nil {
		return time.Second
	}
	return time.Second + m.period*3/time.Duration(2*m.standbys.Ready+2)
}

func (m model) boundToNode() bool {
	return m.workloadKind == snapshot.KindDaemonSet || m.workloadKind == election.KindStaticPod
}

func (m model) drain() Estimate {
	wait, handover := time.Duration(0), m.handover()
	if !m.standbys.Elsewhere() {
		wait, handover = m.startup, time.Second // A new process tries at once.
	}
	switch {
	case m.boundToNode(): // It is not evicted.
		return Estimate{Kind: About}
	case m.bare && !m.standbys.Elsewhere():
		return Estimate{Kind: Manual}
	case m.lease == 0:
		return estimate(AtMost, wait+longestPoll)
	case m.release == released:
		return estimate(About, wait+handover)
	case m.release == leftToExpire:
		return estimate(About, wait+m.expiry())
	}
	return estimate(AtMost, wait+m.expiry())
}

func (m model) nodeLoss() Estimate {
	switch {
	case m.lease == 0: // The pod is not removed while its node is unreachable.
		return Estimate{Kind: Manual}
	case m.standbys.Elsewhere():
		return estimate(About, m.expiry())
	case m.bare, m.boundToNode(), m.workloadKind == snapshot.KindStatefulSet:
		return Estimate{Kind: Manual}
	}
	// A new process waits for a whole lease duration, however old the last renewal is.
	return estimate(About, replacement+m.startup+m.expiry())
}

func estimate(kind Kind, d time.Duration) Estimate { return Estimate{kind, d.Round(time.Second)} }

// apply sets the estimates of f, and says what they assume of its pods.
func (m model) apply(f *Forecast) {
	f.Standbys, f.Lease, f.Drain, f.NodeLoss = m.standbys, m.lease, m.drain(), m.nodeLoss()
	if m.boundToNode() {
		f.Basis = append(f.Basis, "a drain does not evict the pods of a DaemonSet, or static pods")
	}
	switch {
	case m.lease == 0:
		f.Basis = append(f.Basis, "the lock never expires, and a pod on a lost node is not removed")
	case m.standbys == nil || m.standbys.Ready > 0 && m.standbys.Spread == "":
		f.Basis = append(f.Basis, "a standby is assumed to run on another node")
	case m.standbys.Elsewhere():
	case f.NodeLoss.Kind == Manual:
		f.Basis = append(f.Basis, "no standby runs on another node, and nothing replaces this pod while its node is lost")
	default:
		f.Basis = append(f.Basis, "no standby runs on another node; with the default tolerations, a pod on a lost node is replaced after "+election.Span(replacement))
	}
}
