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

// podNames has what is known of the holders' pods, by election.
type podNames map[snapshot.Key]electionPods

type electionPods struct {
	// names has "" for a holder whose pod was looked for and not found.
	names live.Pods
	// byName is set if the last pod that was found had its holder's name, in the lock's namespace.
	byName bool
}

// missing returns the locks of a change whose holders have not been looked for.
func (p podNames) missing(c history.Change) (locks []*election.Lock) {
	for _, l := range c.Locks() {
		if _, asked := p[c.Election].names[l.Holder]; !asked && l.Holder != "" && !lock.IsPlaceholder(l.Holder) {
			locks = append(locks, l)
		}
	}
	return locks
}

func (p podNames) learn(elections []*election.Election) {
	for _, e := range elections {
		known := p[e.Key]
		if known.names == nil {
			known.names = live.Pods{}
		}
		for _, l := range e.Locks {
			known.names[l.Holder] = l.Who.PodKey.Name
			if pod := l.Who.PodKey; pod.Name != "" {
				known.byName = pod.Namespace == e.Namespace && slices.Contains(election.Hosts(l.Lock), pod.Name)
			}
		}
		p[e.Key] = known
	}
}

// forget drops the holders that no later change can mention.
func (p podNames) forget(c history.Change) {
	switch {
	case c.Type == history.Deleted && c.From == "":
		delete(p, c.Election)
	case c.Type == history.Elected && c.From != c.To && !slices.ContainsFunc(c.Locks(), func(l *election.Lock) bool { return l.Holder == c.From }):
		delete(p[c.Election].names, c.From)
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
			c = live.WithPods(c, s.pods[c.Election].names)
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
	// The search for a holder that is no pod lists all pods, and holds up every later change.
	depth := election.DepthNamedPods
	var locks []*election.Lock
	for _, c := range s.waiting {
		missing := s.pods.missing(c)
		locks = append(locks, missing...)
		if len(missing) > 0 && !s.pods[c.Election].byName {
			depth = election.DepthNames
		}
	}
	s.trace(ctx, collect.ReadingsOf(locks), depth, func(traced []*election.Election) {
		s.lookingUp = false
		s.pods.learn(traced)
	})
}
