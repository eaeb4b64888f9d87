package live

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Pods has the name of the pod behind each identity of one election, where known.
type Pods map[string]string

// Name returns the pod's name, or else the identity.
func (p Pods) Name(identity string) string { return cmp.Or(p[identity], identity) }

// WithPods returns a change from a Tracker with the holders' pods, and with a
// message that names them.
func WithPods(c history.Change, pods Pods) history.Change {
	if c.After == nil {
		return c
	}
	c.FromPod, c.ToPod, c.HolderPods = pods[c.From], pods[c.To], nil
	if slices.ContainsFunc(c.Holders, func(identity string) bool { return pods[identity] != "" }) {
		for _, identity := range c.Holders {
			c.HolderPods = append(c.HolderPods, pods[identity])
		}
	}
	c.Message = message(c, pods)
	return c
}

func message(c history.Change, pods Pods) string {
	e := c.After
	first, former := e.Primary(), cmp.Or(pods.Name(c.From), "the leader")
	switch {
	case c.Type == history.Deleted && e.Leader() != nil:
		return "the lock is gone; " + former + " may go on working"
	case c.Type == history.Deleted:
		return "the lock is gone"
	case c.Type == history.Resolved && (c.To == "" || e.Blocked() != nil):
		return "the locks no longer disagree"
	case c.Type == history.Resolved:
		return "only " + pods.Name(c.To) + " leads now"
	case c.Type == history.Elected:
		return electedMessage(c, pods)
	case disagrees(e):
		var sides []string
		for _, l := range e.Live() {
			sides = append(sides, fmt.Sprintf("%s holds the %s", pods.Name(l.Holder), l.Kind))
		}
		if e.State == election.Disputed {
			return strings.Join(sides, " and ") + ", but they are not both renewing"
		}
		return "two leaders: " + strings.Join(sides, " and ")
	case e.Leader() != nil && e.Blocked() != nil && c.Type != history.Renewed:
		return pods.Name(c.To) + " leads; " + e.BlockNote()
	case e.Leader() != nil:
		return pods.Name(c.To) + " leads"
	case e.HolderEnded():
		now := *first // A watch judges a lock as of its last reading.
		now.Now = c.Time
		return now.HolderNote()
	case e.State == election.Released && first.SteerNote() != "": // By the leader, or by yield --fast.
		return former + " has stopped; " + first.SteerNote()
	case e.State == election.Expired && first.SteerNote() != "":
		return "yield's placeholder holder has expired" + leaderless(c, "; no leader") + "; " + first.SteerNote()
	case e.State == election.Released:
		return former + " released the lock" + leaderless(c, "; no leader")
	case e.State == election.Expired && lock.IsPlaceholder(first.Holder):
		return "yield's placeholder holder has expired, so a standby may take the lock" + leaderless(c, "; no leader")
	case e.State == election.Expired:
		return former + " stopped renewing" + leaderless(c, "; no leader")
	case e.State == election.Yielding && first.PreferredHolder != "":
		return pods.Name(first.Holder) + " was asked to step down"
	case e.State == election.Yielding:
		return fmt.Sprintf("%s has to step down: yield blocks the %s with a placeholder holder", former, first.Kind)
	}
	return strings.Join(e.Notes, "; ")
}

func electedMessage(c history.Change, pods Pods) string {
	text, likeness := pods.Name(c.To)+" leads", election.Compare(holderOf(c.From, c.FromPod), holderOf(c.To, c.ToPod))
	if likeness >= election.SamePod {
		text += " again"
	}
	text += leaderless(c, " after no leader")
	if acquired := c.After.Primary().Acquired(); c.Missed && !acquired.IsZero() {
		text += ", since " + election.Span(c.Time.Sub(acquired)) + " ago"
	}
	switch {
	case likeness == election.SamePod:
		text += " (a new process in the same pod)"
	case likeness != election.SameIdentity && c.From != "":
		text += " (was " + cmp.Or(c.FromPod, election.Host(c.From)) + ")"
	}
	return text
}

func holderOf(identity, pod string) election.Holder {
	return election.Holder{Identity: identity, PodKey: snapshot.Key{Name: pod}}
}

// leaderless returns "PREFIX for 8.2s", or "" if there is no such time to tell.
func leaderless(c history.Change, prefix string) string {
	if c.LeaderlessSeconds == nil || *c.LeaderlessSeconds == 0 {
		return ""
	}
	if prefix += " for "; !c.Exact {
		prefix += "up to "
	}
	return prefix + election.FineSpan(time.Duration(*c.LeaderlessSeconds*float64(time.Second)))
}
