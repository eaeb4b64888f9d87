package report

import (
	"time"

	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Election is an item of ls.
type Election struct {
	Header
	// Context is present if several were read.
	Context string         `json:"context,omitempty"`
	State   election.State `json:"state"`
	// Leader is present if the locks give the election to one holder. Its Condition says
	// whether that has ended.
	Leader *Holder `json:"leader,omitempty"`
	Locks  []Lock  `json:"locks"`
	// Standbys is absent if they are not known, and empty if there are none.
	Standbys []Holder `json:"standbys,omitzero"`
	Notes    []string `json:"notes,omitempty"`
}

// Holder is an identity and the pod behind it.
type Holder struct {
	Identity     string             `json:"identity,omitempty"`
	Pod          string             `json:"pod,omitempty"`
	PodNamespace string             `json:"podNamespace,omitempty"`
	Node         string             `json:"node,omitempty"`
	Zone         string             `json:"zone,omitempty"`
	Workload     string             `json:"workload,omitempty"`
	Revision     string             `json:"revision,omitempty"`
	Match        election.Match     `json:"match,omitempty"`
	Evidence     string             `json:"evidence,omitempty"`
	Condition    election.Condition `json:"condition,omitempty"`
	// TakeoverSeconds is how long standbys must still wait for a holder that has a
	// Condition.
	TakeoverSeconds *int64 `json:"takeoverSeconds,omitempty"`
	// Pods, as NAMESPACE/NAME, are those that fit an ambiguous identity.
	Pods []string `json:"pods,omitempty"`
}

// Lock is one record.
type Lock struct {
	Kind   lock.Kind   `json:"kind"`
	Format lock.Format `json:"format"`
	Holder string      `json:"holder,omitempty"`
	Live   *bool       `json:"live,omitempty"`
	// Stale marks a vacant lock beside a live one.
	Stale           bool      `json:"stale,omitempty"`
	DurationSeconds float64   `json:"durationSeconds,omitempty"`
	AcquireTime     time.Time `json:"acquireTime,omitzero"`
	RenewTime       time.Time `json:"renewTime,omitzero"`
	Transitions     *int      `json:"transitions,omitempty"`
	// RenewAgeSeconds is the time since the last renewal, known from RenewSource.
	RenewAgeSeconds *int64          `json:"renewAgeSeconds,omitempty"`
	RenewSource     election.Source `json:"renewSource,omitempty"`
	HolderKey       string          `json:"holderKey,omitempty"`
	PreferredHolder string          `json:"preferredHolder,omitempty"`
	// HeldBy traces Holder, in any state.
	HeldBy *Holder `json:"heldBy,omitempty"`
	Error  string  `json:"error,omitempty"`
}

// NewElection reports on e.
func NewElection(e *election.Election, pods *election.PodIndex) Election {
	out := Election{Header: newHeader("Election", e.Key), State: e.State, Notes: e.Notes}
	out.Metadata.Labels = e.Primary().Object.GetLabels()
	out.Locks = Each(e.Locks, func(l *election.Lock) Lock { return newLock(e, l) })
	if e.Unread() {
		out.Locks = []Lock{}
	}
	if e.HasHolder() {
		out.Leader = out.Locks[0].HeldBy
	}
	if standbys, known := pods.Standbys(e, e.Primary()); known && !e.Unread() {
		out.Standbys = Each(standbys, newHolder)
	}
	return out
}

func newLock(e *election.Election, l *election.Lock) Lock {
	out := Lock{
		Kind: l.Kind, Format: l.Format, Holder: l.Holder, Stale: e.Stale(l), DurationSeconds: l.Duration.Seconds(),
		HolderKey: l.HolderKey, PreferredHolder: l.PreferredHolder,
	}
	if l.Status != election.LockUnknown {
		out.Live = ptr.To(l.Status == election.LockLive)
	}
	if !l.Zoneless {
		out.AcquireTime, out.RenewTime = printable(l.AcquireTime), printable(l.RenewTime)
	}
	if l.Counted {
		out.Transitions = ptr.To(l.Transitions)
	}
	if age, known := l.Age(); known {
		out.RenewAgeSeconds, out.RenewSource = ptr.To(int64(age.Seconds())), l.Source
	}
	if l.Holder != "" && e.State != election.Heartbeat {
		out.HeldBy = ptr.To(newHolder(l.Who))
		if l.Who.Condition != election.Healthy && l.Status == election.LockLive && l.Expires() {
			out.HeldBy.TakeoverSeconds = ptr.To(int64(l.Remaining().Seconds()))
		}
	}
	if l.Err != nil {
		out.Error = l.Err.Error()
	}
	return out
}

// printable drops a time that JSON cannot express, and that would otherwise fail
// the whole list.
func printable(t time.Time) time.Time {
	if t.Year() < 0 || t.Year() > 9999 {
		return time.Time{}
	}
	return t
}

func newHolder(h election.Holder) Holder {
	return Holder{
		Identity: h.Identity, Pod: h.PodKey.Name, PodNamespace: h.PodKey.Namespace, Node: h.Node, Zone: h.Zone,
		Workload: h.Workload.String(), Revision: h.Revision, Match: h.Match, Evidence: h.Evidence, Condition: h.Condition,
		Pods: Each(h.Pods, (*snapshot.Pod).String),
	}
}
