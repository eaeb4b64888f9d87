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
type podNames map[snapshot.Key]*electionPods

type electionPods struct {
	// names has "" for a holder whose pod was looked for and not found.
	names live.Pods
	// byName is set if an earlier holder was named after a pod in the lock's
	// namespace. One request then finds the next.
	byName bool
}

func (p podNames) of(key snapshot.Key) *electionPods {
	if p[key] == nil {
		p[key] = &electionPods{names: live.Pods{}}
	}
	return p[key]
}

// missing returns the locks of a change whose holders have not been looked for.
func (p podNames) missing(c history.Change) (locks []*election.Lock) {
	for _, l := range c.Locks() {
		if _, asked := p.of(c.Election).names[l.Holder]; !asked && l.Holder != "" && !lock.IsPlaceholder(l.Holder) {
			locks = append(locks, l)
		}
	}
	return locks
}

func (p podNames) learn(elections []*election.Election) {
	for _, e := range elections {
		for _, l := range e.Locks {
			known, pod := p.of(e.Key), l.Who.PodKey
			known.names[l.Holder] = pod.Name
			if pod.Name != "" {
				known.byName = pod.Namespace == e.Namespace && slices.Contains(election.Hosts(l.Lock), pod.Name)
			}
		}
	}
}

// forget drops the holders that no later change can mention.
func (p podNames) forget(c history.Change) {
	switch {
	case c.Type == history.Deleted && c.From == "":
		delete(p, c.Election)
	case c.Type == history.Elected && c.From != c.To && !slices.ContainsFunc(c.Locks(), func(l *election.Lock) bool { return l.Holder == c.From }):
		delete(p.of(c.Election).names, c.From)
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
			c = live.WithPods(c, s.pods.of(c.Election).names)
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
	trace := collect.TraceByName
	for _, c := range s.waiting {
		missing := s.pods.missing(c)
		if locks = append(locks, missing...); len(missing) > 0 && !s.pods.of(c.Election).byName {
			trace = collect.Trace
		}
	}
	readings := collect.ReadingsOf(locks)
	s.trace(ctx, trace, readings, func(traced []*election.Election) {
		s.lookingUp = false
		s.pods.learn(traced)
	})
}
