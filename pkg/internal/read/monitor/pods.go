package monitor

import (
	"context"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/live"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/collect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// lookupTimeout is how long a change may wait for the name of a holder's pod. The
// change keeps the time at which it was seen.
const lookupTimeout = 3 * time.Second

// podNames has what is known of the holders' pods, by election. It has "" for a holder whose
// pod was looked for and not found.
type podNames map[snapshot.Key]live.Pods

// missing returns the locks of a change whose holders have not been looked for.
func (p podNames) missing(c history.Change) (locks []*election.Lock) {
	for _, l := range c.Locks() {
		if _, asked := p[c.Election][l.Holder]; !asked && l.Holder != "" && !lock.IsPlaceholder(l.Holder) {
			locks = append(locks, l)
		}
	}
	return locks
}

func (p podNames) learn(elections []*election.Election) {
	for _, e := range elections {
		if p[e.Key] == nil {
			p[e.Key] = live.Pods{}
		}
		for _, l := range e.Locks {
			p[e.Key][l.Holder] = l.Who.PodKey.Name
		}
	}
}

// forget drops the holders that no later change can mention.
func (p podNames) forget(c history.Change) {
	switch {
	case c.Type == history.Deleted && c.From == "":
		delete(p, c.Election)
	case c.Type == history.Elected && c.From != c.To && !slices.ContainsFunc(c.Locks(), func(l *election.Lock) bool { return l.Holder == c.From }):
		delete(p[c.Election], c.From)
	}
}

// report passes the waiting changes on in order, as far as their pods have been
// looked for. With all set, it does not wait for that.
func (s *session) report(ctx context.Context, all bool) error {
	for ; len(s.waiting) > 0; s.waiting = s.waiting[1:] {
		c := s.waiting[0]
		if s.options.Pods && c.Election.Name != "" {
			if !all && len(s.pods.missing(c)) > 0 {
				if s.lookUpPods(ctx); s.now.Sub(c.Time) < lookupTimeout {
					return nil
				}
			}
			c = live.WithPods(c, s.pods[c.Election])
			s.pods.forget(c)
		}
		if err := s.deliver(ctx, c); err != nil {
			return fatalError{err}
		}
	}
	if s.synced && !s.started {
		if err := s.start(ctx); err != nil {
			return fatalError{err}
		}
	}
	return nil
}

// lookUpPods looks for the pods of all waiting changes, unless a search is running.
func (s *session) lookUpPods(ctx context.Context) {
	if s.lookingUp {
		return
	}
	s.lookingUp = true
	var locks []*election.Lock
	for _, c := range s.waiting {
		locks = append(locks, s.pods.missing(c)...)
	}
	s.trace(ctx, collect.ReadingsOf(locks), func(traced []*election.Election) {
		s.lookingUp = false
		s.pods.learn(traced)
	})
}
