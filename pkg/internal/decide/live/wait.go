package live

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

const (
	// soon is the longest wait for a renewal of a holder whose pod is in order.
	soon = 15 * time.Second
	// longestAwaitedTerm is the longest lease duration for which a renewal is waited
	// for, if the holder's pod is not known.
	longestAwaitedTerm = 5 * time.Minute
)

// Wait decides when some elections all have a leader, or all have a new one, at once.
//
// A lock outlives its holder, the kubelet reports an exit a moment late, and nothing
// reports a paused process. So a leader has to be seen to write its lock. Its pod counts
// instead only if no renewal is due soon.
type Wait struct {
	Goals []*Goal

	byKey     map[snapshot.Key]*Goal
	forChange bool
	timeout   time.Duration
	// round begins anew whenever an election gets a leader. Only signs of life from one
	// round show that all led at once.
	round int
}

// Goal is one election of a Wait.
type Goal struct {
	snapshot.Key
	// Leader names the holder that was seen last.
	Leader string

	// before is the holder at the start, and now the election as last seen; nil if deleted.
	before election.Holder
	now    *election.Election
	// pod is the name of the holder's pod, if that is known.
	pod string
	// wrote and traced are the last rounds in which the holder was seen to write, and its
	// pod was looked for.
	wrote, traced int
	// wroteLate is set if the last write that was seen may have been sent long before.
	wroteLate bool
	// told is set if it was reported as met, and has not lost its leader since.
	told bool
}

// Awaited returns the elections for --all and --selector. It leaves out the locks that are
// taken only on demand, and fails if some could not be read: success would say too much.
func Awaited(answer *election.Answer, selects func(*election.Election) bool) ([]*election.Election, error) {
	for _, gap := range answer.Gaps {
		if gap.Resource == snapshot.Leases || gap.Resource.HoldsLocks() && !gap.Forbidden() {
			return nil, fmt.Errorf("cannot read all %s (%s), so not every election is known; give names, or a namespace that you may read", gap.Resource, gap.Reason)
		}
	}
	elections := slices.DeleteFunc(slices.Clone(answer.Elections), func(e *election.Election) bool { return !selects(e) || e.Primary().Product().OnDemand })
	if len(elections) == 0 {
		return nil, errors.New("no elections found to wait for; check -n and --selector, or give -A")
	}
	return elections, nil
}

// NewWait takes elections whose holders were traced. With forChange it is met when other
// pods lead than hold their locks now.
func NewWait(elections []*election.Election, forChange bool, timeout time.Duration) *Wait {
	w := &Wait{byKey: map[snapshot.Key]*Goal{}, forChange: forChange, timeout: timeout, round: 1}
	for _, e := range elections {
		w.byKey[e.Key] = &Goal{Key: e.Key, before: e.Primary().Who}
		w.Goals = append(w.Goals, w.byKey[e.Key])
	}
	w.Trace(elections)
	return w
}

// WithoutRenewals makes w go by pods alone, for a user who may not watch.
func (w *Wait) WithoutRenewals() { w.timeout = 0 }

// Drop stops waiting for g.
func (w *Wait) Drop(g *Goal) {
	delete(w.byKey, g.Key)
	w.Goals = slices.DeleteFunc(w.Goals, func(other *Goal) bool { return other == g })
}

// Apply takes a change, and returns the Goal that it is about, or nil. Renewals have to
// be among the changes.
func (w *Wait) Apply(c history.Change) *Goal {
	g := w.byKey[c.Election]
	switch {
	case c.Type == history.Blind:
		w.round++
	case g == nil, c.Type == history.Observed && g.unchanged(c.After):
	case c.Type == history.Deleted:
		g.now = nil
	default:
		if !g.led() && c.To != "" {
			w.round++
		}
		g.now, g.Leader, g.pod, g.wrote, g.traced = c.After, cmp.Or(c.ToPod, c.To), c.ToPod, 0, 0
		if (c.Type == history.Elected || c.Type == history.Renewed) && !c.Missed {
			g.noteWrite(c.Time, w.round)
		}
	}
	return g
}

// noteWrite takes a write for a sign of life, unless its time is long past: a stalled etcd may store
// it after its sender has given up. A second such write shows that the holder's clock is only slow.
func (g *Goal) noteWrite(seen time.Time, round int) {
	sent := *g.now.Primary()
	sent.Renewed = snapshot.Earliest(sent.Renewed, sent.RenewTime)
	late := sent.Expires() && !sent.Renewed.IsZero() && sent.OverdueAt(seen)
	if !late || g.wroteLate {
		g.wrote = round
	}
	g.wroteLate = late
}

func (g *Goal) unchanged(e *election.Election) bool {
	return g.now != nil && g.now.State == e.State && g.now.Primary().Holder == e.Primary().Holder && g.now.Primary().RenewTime.Equal(e.Primary().RenewTime)
}

// led reports whether the election had a leader when it was last seen.
func (g *Goal) led() bool { return g.now != nil && g.now.Leader() != nil }

// Vacant reports whether nobody held its lock then.
func (g *Goal) Vacant() bool {
	return g.now != nil && (g.now.State == election.Expired || g.now.State == election.Released)
}

// NeedsPods reports whether all that is missing is a fresh look at the holders' pods.
// Trace takes the result.
func (w *Wait) NeedsPods() bool {
	return !w.Met() && !slices.ContainsFunc(w.Goals, func(g *Goal) bool {
		podCounts := g.led() && g.traced != w.round && !w.forChange && !w.renewsSoon(g.now.Primary())
		return !podCounts && w.Why(g) != ""
	})
}

// Trace takes elections that were just read, with their holders' pods.
func (w *Wait) Trace(elections []*election.Election) {
	for _, e := range elections {
		g, h := w.byKey[e.Key], e.Primary().Who
		if g == nil {
			continue
		}
		if g.now != nil && g.now.Primary().Holder != h.Identity {
			g.wrote = 0
		}
		g.now, g.Leader, g.pod, g.traced = e, h.Name(), h.PodKey.Name, w.round
	}
}

// Met reports whether the condition holds for all.
func (w *Wait) Met() bool {
	return !slices.ContainsFunc(w.Goals, func(g *Goal) bool { return w.Why(g) != "" })
}

// News returns what the user has not been told of g: that it meets the condition, with
// any warning about that, or a warning that it has stopped doing so.
func (w *Wait) News(g *Goal) (met bool, warning string) {
	switch why := w.Why(g); {
	case why == "" && !g.told:
		if unproven := w.whyUnproven(g); unproven != "" {
			warning = fmt.Sprintf("%s: %s", g.Key, unproven)
		}
		g.told, met = true, true
	case !g.led() && g.told:
		g.told, warning = false, fmt.Sprintf("waiting for %s again: %s", g.Key, why)
	}
	return met, warning
}

// Pending returns the goals to name at a timeout. It leaves out those that were met, and
// only wait for the others.
func (w *Wait) Pending() []*Goal {
	if goals := slices.DeleteFunc(slices.Clone(w.Goals), func(g *Goal) bool { return g.told }); len(goals) > 0 {
		return goals
	}
	return w.Goals
}

// Why says why g does not meet the condition, or returns "".
func (w *Wait) Why(g *Goal) string {
	if g.now == nil {
		return "its lock was deleted"
	}
	l := g.now.Primary()
	h := l.Who
	switch {
	case !g.now.HasHolder():
		return "it was last seen " + string(g.now.State)
	case w.forChange && (election.Compare(g.before, election.Holder{Identity: h.Identity}) >= election.SamePod || g.pod != "" && g.pod == g.before.PodKey.Name):
		return g.before.Name() + " still holds the lock"
	case h.Ended():
		return h.Trouble() + ", and its lock was not seen to be renewed or taken"
	case w.forChange, g.wrote == w.round:
		return ""
	case h.Condition != election.Healthy:
		return h.Trouble() + ", and was not seen to renew the lock"
	case w.renewsSoon(l), g.traced != w.round:
		return g.Leader + " holds the lock, but was not seen to renew it"
	case h.Pod == nil && w.timeout > 0 && l.Expires() && l.Length() <= max(w.timeout, longestAwaitedTerm):
		return w.whyUnproven(g)
	}
	return ""
}

// whyUnproven says why the leader of g is not known to be alive, or returns "".
func (w *Wait) whyUnproven(g *Goal) string {
	if w.forChange || !g.led() || g.wrote == w.round || g.now.Leader().Pod != nil {
		return ""
	}
	return fmt.Sprintf("%s holds the lock, but was not seen to renew it, and its pod is not known", g.now.Leader().Identity)
}

func (w *Wait) renewsSoon(l *election.Lock) bool {
	return w.timeout > 0 && l.Expires() && min(l.RenewsWithin(), l.Remaining()) <= min(w.timeout, soon)
}
