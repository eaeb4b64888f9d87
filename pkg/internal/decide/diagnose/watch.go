package diagnose

import (
	"fmt"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
)

// watched is what became of a lock between two answers. It is zero if there was
// only one, or the lock is new.
type watched struct {
	was  *election.Lock
	span time.Duration
	// renewed is set if the same holder wrote a new renew time, and stalled if it
	// did not although one was due.
	renewed, stalled bool
}

func (p *pass) watch(l *election.Lock) watched {
	if p.Earlier == nil {
		return watched{}
	}
	e := p.Earlier.Workloads().Election(election.KeyOf(l.Lock))
	if e == nil || e.LockOf(l.Kind) == nil {
		return watched{}
	}
	w := watched{was: e.LockOf(l.Kind)}
	w.span = l.Now.Sub(w.was.Now)
	if l.Holder != "" && l.Holder == w.was.Holder && l.Expires() {
		w.renewed = !l.RenewTime.Equal(w.was.RenewTime)
		w.stalled = !w.renewed && w.span >= l.RenewsWithin()
	}
	return w
}

// evidence is "" if watching showed nothing.
func (w watched) evidence() string {
	switch {
	case w.renewed:
		return fmt.Sprintf("%s was renewed while it was watched, for %s", w.was.Key(), election.FineSpan(w.span))
	case w.stalled:
		return fmt.Sprintf("%s was not renewed while it was watched, for %s", w.was.Key(), election.FineSpan(w.span))
	}
	return ""
}
