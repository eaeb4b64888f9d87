package history

import (
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

// ChangeType says what happened.
type ChangeType string

// The changes to one election.
const (
	Observed   ChangeType = "Observed" // its state when the watch began
	Elected    ChangeType = "Elected"
	Renewed    ChangeType = "Renewed"
	Released   ChangeType = "Released"
	Expired    ChangeType = "Expired"
	Yielding   ChangeType = "Yielding"
	Disputed   ChangeType = "Disputed"
	SplitBrain ChangeType = "SplitBrain"
	Resolved   ChangeType = "Resolved" // its locks no longer disagree
	Stuck      ChangeType = "Stuck"
	Unknown    ChangeType = "Unknown"
	Deleted    ChangeType = "Deleted"
	// Ended is the end of a term. A watch writes it when the holder's pod shows that.
	Ended ChangeType = "Ended"
)

// The changes to the watch itself, which name no election.
const (
	Blind   ChangeType = "Blind"   // from here on changes may be missed
	Sighted ChangeType = "Sighted" // what changed meanwhile follows
	// Unreadable names kinds of lock that the watch cannot follow.
	Unreadable ChangeType = "Unreadable"
	Stopped    ChangeType = "Stopped" // the watch was ended
)

// Change is one thing that happened. Its JSON keys are those of watch -o json and
// of the recordings that users keep: none may be renamed or removed.
type Change struct {
	// Election is zero for a change to the watch itself.
	Election snapshot.Key `json:"-"`
	// Context is set by a watch of several clusters.
	Context string `json:"context,omitempty"`
	// Time is when the change was seen, by the server's clock.
	Time time.Time  `json:"time"`
	Type ChangeType `json:"type"`
	// State is the election's from now on.
	State election.State `json:"state,omitempty"`
	// From is the identity of the last leader before, and To of the leader now.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// FromPod and ToPod are the names of their pods, where known.
	FromPod string `json:"fromPod,omitempty"`
	ToPod   string `json:"toPod,omitempty"`
	// Condition says how From has ended, if its lock is still Held.
	Condition election.Condition `json:"condition,omitempty"`
	// Holders has the identities of a SplitBrain or Disputed election.
	Holders []string `json:"holders,omitempty"`
	// HolderPods has the pod of each of those, or "" where it is not known.
	HolderPods []string `json:"holderPods,omitempty"`
	// LeaderlessSeconds is the time since the last sign of a leader. It is exact
	// after a release by a leader that was still renewing. Otherwise that sign is a renewal,
	// after which the leader may have worked on, and it is an upper bound.
	LeaderlessSeconds *float64 `json:"leaderlessSeconds,omitempty"`
	// LeaseSeconds is the lease duration of To.
	LeaseSeconds float64 `json:"leaseSeconds,omitempty"`
	// LastRenewal is that of a holder that has ended, or that was late to renew when this change
	// took its lock. For Blind it is the oldest among the leaders, so that all led until then.
	LastRenewal time.Time `json:"lastRenewal,omitzero"`
	// Missed marks a change that happened at some time between Blind and Sighted.
	Missed bool `json:"missed,omitempty"`
	// Leaders, Sources and Inferred are set by a Timeline. Leaders holds from now on. Inferred
	// marks what no source shows, but follows from the times before and after it.
	Leaders  Leaders  `json:"leaders,omitempty"`
	Sources  []Source `json:"sources,omitempty"`
	Inferred bool     `json:"inferred,omitempty"`
	// Cause is why the term of From ended, if the sources show that.
	Cause electorlog.Cause `json:"cause,omitempty"`
	// NotChecked is set for Unreadable.
	NotChecked []snapshot.Gap `json:"notChecked,omitempty"`
	Message    string         `json:"message"`

	// After is the election after the change, and Exact is set if LeaderlessSeconds is. Neither
	// is recorded.
	After *election.Election `json:"-"`
	Exact bool               `json:"-"`
}

// Seconds returns d as LeaderlessSeconds has it, with three decimals at most.
func Seconds(d time.Duration) *float64 {
	return ptr.To(float64(d.Round(time.Millisecond).Milliseconds()) / 1000)
}

// InContext returns c as a change in one of several clusters.
func (c Change) InContext(name string) Change {
	c.Context, c.NotChecked = name, slices.Clone(c.NotChecked)
	for i := range c.NotChecked {
		c.NotChecked[i].Context = name
	}
	return c
}

// Locks returns the locks of the election, as last read.
func (c Change) Locks() []*election.Lock {
	if c.After == nil {
		return nil
	}
	return c.After.Locks
}

// AboutSight reports whether the watch has lost the cluster, or found it again.
func (t ChangeType) AboutSight() bool { return t == Blind || t == Sighted }

// AboutWatch reports whether the change is to the watch itself.
func (t ChangeType) AboutWatch() bool {
	return t.AboutSight() || t == Unreadable || t == Stopped
}
