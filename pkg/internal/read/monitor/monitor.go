// Package monitor follows elections on a cluster through watches, and knows when
// it cannot see.
package monitor

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Options say what to follow, and whom to tell. The callbacks are made one at a
// time, from Run.
type Options struct {
	// Questions name namespaces and elections, but no workloads.
	Questions []election.Question
	history.Options

	// OnChange ends Run by returning an error.
	OnChange func(history.Change) error
	// OnStart, if set, is called once the state of things has been reported.
	OnStart func() error
	// OnGaps, if set, is told once of each thing that cannot be followed.
	OnGaps func([]snapshot.Gap)
	// Persist makes Run keep trying even if it has never yet seen anything.
	Persist bool
}

// About returns the options that follow these elections and no others.
func About(elections []*election.Election) Options {
	var options Options
	wanted := map[snapshot.Key]bool{}
	for _, e := range elections {
		wanted[e.Key] = true
		i := slices.IndexFunc(options.Questions, func(q election.Question) bool { return q.Namespace == e.Namespace })
		if i < 0 {
			i, options.Questions = len(options.Questions), append(options.Questions, election.Question{Namespace: e.Namespace})
		}
		options.Questions[i].Refs = append(options.Questions[i].Refs, election.Ref{Name: e.Name})
	}
	options.Keep = func(e *election.Election) bool { return wanted[e.Key] }
	return options
}

// Monitor follows elections while Run runs.
type Monitor struct {
	client  *cluster.Client
	options Options

	started    bool
	blindSince time.Time
	told       map[snapshot.Scope]bool

	mu      sync.Mutex // Run holds it to change what follows, and others to read that.
	tracker *history.Tracker
	seeing  bool
	gaps    []snapshot.Gap
}

// New does not contact the cluster.
func New(client *cluster.Client, options Options) *Monitor {
	return &Monitor{client: client, options: options, tracker: history.NewTracker(options.Options), told: map[snapshot.Scope]bool{}}
}

// Statuses returns the elections as last seen, and whether that is up to date.
// It may be called from any goroutine.
func (m *Monitor) Statuses() (statuses []history.Status, seeing bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.tracker.Statuses(m.now()), m.seeing
}

// Gaps returns what could not be followed when sight was last gained. It may be
// called from any goroutine.
func (m *Monitor) Gaps() []snapshot.Gap {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.gaps)
}

// fatalError is a failure that trying again will not mend.
type fatalError struct{ error }

// errRefresh ends a session that sees, but not everything.
var errRefresh = errors.New("time to try again what could not be read")

// Run reports changes until ctx ends or a callback fails, and returns the cause.
// It also fails if it cannot start. Later trouble is reported as a blind spell,
// and outlasted.
func (m *Monitor) Run(ctx context.Context) error {
	var backoff cluster.Backoff
	for {
		began := time.Now()
		err := m.runSession(ctx)
		var fatal fatalError
		switch {
		case errors.As(err, &fatal):
			return fatal.error
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case errors.Is(err, errRefresh):
			continue
		case !m.started && !m.options.Persist:
			return err
		}
		if m.seeing && time.Since(began) > 10*time.Second {
			backoff.Reset()
		}
		if err := m.goBlind(err); err != nil {
			return err
		}
		if err := m.client.WaitToReconnect(ctx, &backoff); err != nil {
			return err
		}
	}
}

func (m *Monitor) goBlind(cause error) error {
	m.setSeeing(false)
	if !m.blindSince.IsZero() {
		return nil
	}
	m.blindSince = m.now()
	return m.notice(history.Blind, m.blindSince, "cannot see the cluster, and will keep trying: "+cluster.Reason(cause))
}

func (m *Monitor) regainSight() error {
	if m.blindSince.IsZero() {
		return nil
	}
	now := m.now()
	spell := now.Sub(m.blindSince)
	m.blindSince = time.Time{}
	return m.notice(history.Sighted, now, "can see again, after "+election.FineSpan(spell)+"; what changed meanwhile follows")
}

func (m *Monitor) setSeeing(seeing bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.seeing = seeing
}

func (m *Monitor) now() time.Time { return m.client.Now().Truncate(time.Millisecond) }

func (m *Monitor) notice(kind history.ChangeType, now time.Time, message string) error {
	m.mu.Lock()
	c := m.tracker.Notice(kind, now, message)
	m.mu.Unlock()
	return m.options.OnChange(c)
}

// apply changes the tracker, and reports what comes of it.
func (m *Monitor) apply(change func(t *history.Tracker, now time.Time) []history.Change) error {
	m.mu.Lock()
	changes := change(m.tracker, m.now())
	m.mu.Unlock()
	for _, c := range changes {
		if err := m.options.OnChange(c); err != nil {
			return fatalError{err}
		}
	}
	return nil
}

func (m *Monitor) tellGaps(gaps []snapshot.Gap) {
	gaps = slices.DeleteFunc(slices.Clone(gaps), func(g snapshot.Gap) bool { return m.told[g.Scope] })
	for _, g := range gaps {
		m.told[g.Scope] = true
	}
	if len(gaps) > 0 && m.options.OnGaps != nil {
		m.options.OnGaps(gaps)
	}
}
