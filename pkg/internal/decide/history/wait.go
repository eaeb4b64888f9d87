package history

import (
	"cmp"
	"fmt"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
)

// longestAwaitedTerm is the longest lease duration for which a renewal is waited for,
// if nothing is known against the holder.
const longestAwaitedTerm = 5 * time.Minute

// Wait decides whether one election has met the condition of the command wait.
type Wait struct {
	// Doubt says why the holder at the start is not known to be alive, or is "".
	Doubt string

	forChange bool
	before    election.Holder
	state     election.State
	met       bool
}

// WaitForChange is met when another pod leads than holds the lock of e.
func WaitForChange(e *election.Election) *Wait {
	return &Wait{forChange: true, before: e.Primary().Who, state: e.State}
}

// WaitForLeader is met by a sign of life: a holder whose pod is in order, or one that
// is seen to take or renew the lock. A holder that was not traced to a pod also
// counts, with a Doubt, if no renewal can be expected before the timeout.
func WaitForLeader(e *election.Election, timeout time.Duration) *Wait {
	l := e.Primary()
	w := &Wait{before: l.Who, state: e.State}
	switch h := l.Who; {
	case e.State != election.Held:
	case h.Condition != election.Healthy:
		w.Doubt = fmt.Sprintf("pod %s holds the lock but is %s, and was not seen to renew it", h.Name(), h.Condition)
	case h.Pod != nil && l.Expires() && h.Pod.Created.Sub(l.Renewed) > election.Truncation && l.Source != election.SourceHolder:
		w.Doubt = fmt.Sprintf("pod %s was created after the last renewal, so an earlier pod of that name took the lock", h.Name())
	case h.Pod == nil:
		w.Doubt = fmt.Sprintf("%s holds the lock, but was not seen to renew it, and its pod is not known", h.Identity)
		w.met = timeout == 0 || !l.Expires() || l.Length() > max(timeout, longestAwaitedTerm)
	default:
		w.met = true
	}
	return w
}

// Apply takes a change of the election. Renewals have to be among them.
func (w *Wait) Apply(c Change) {
	if w.state = c.State; c.State != election.Held {
		return
	}
	likeness := election.Compare(w.before, election.Holder{Identity: c.To})
	if w.forChange {
		w.met = likeness < election.SamePod && (c.ToPod == "" || c.ToPod != w.before.PodKey.Name)
		return
	}
	// A record that is found after a loss of connection may be that of a dead holder.
	wrote := c.Type == Elected || c.Type == Renewed || likeness != election.SameIdentity || w.Doubt == ""
	w.met = wrote && (!c.Missed || likeness != election.SameIdentity && !c.after.Primary().Expires())
}

// Met reports whether the condition holds.
func (w *Wait) Met() bool { return w.met }

// Why says why the condition is not met.
func (w *Wait) Why() string {
	switch {
	case w.state == "":
		return "its lock was deleted"
	case w.state == election.Held && !w.forChange:
		return cmp.Or(w.Doubt, "its holder was not seen to renew the lock")
	}
	return "it was last seen " + string(w.state)
}
