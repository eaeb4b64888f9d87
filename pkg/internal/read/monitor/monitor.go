// Package monitor follows elections on a cluster through watches, and reports when
// it cannot.
package monitor

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/live"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Options say what to follow, and whom to tell. The callbacks are made one at a
// time, from Run.
type Options struct {
	// Questions name namespaces and elections, but no workloads.
	Questions []election.Question
	live.Options
	// Pods asks for the names of the holders' pods in each change.
	Pods bool

	// OnStart, if set, gets the first changes at once. They report the state of things.
	OnStart func([]history.Change) error
	// OnChange gets each later change, and Blind and Sighted also before the start. Like
	// OnStart, it ends Run by returning an error.
	OnChange func(history.Change) error
	// Queued, if set, also gets the changes to elections: the first at once, and then one at
	// a time. Only this is called from another goroutine, so it may make requests.
	Queued func(context.Context, []history.Change) error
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
	// wall reads the local wall clock.
	wall func() time.Time

	started bool
	// first has the changes that wait for the start, and queue those for Queued.
	first []history.Change
	queue chan []history.Change
	// now is the time of the step that is running, by the server's clock.
	now       time.Time
	lostSince time.Time
	// neededUser is set if the last Blind was for a cause that waiting does not fix.
	neededUser bool
	told       map[snapshot.Scope]bool
	pods       podNames

	mu      sync.Mutex // Run holds it to change what follows, and others to read that.
	tracker *live.Tracker
	// awake is when Run last ran, by wall.
	awake     time.Time
	connected bool
	gaps      []snapshot.Gap
	// late has the locks whose holders are being looked for, since askedAt.
	late    []*election.Lock
	askedAt time.Time
}

// New does not contact the cluster.
func New(client *cluster.Client, options Options) *Monitor {
	return &Monitor{
		client: client, options: options, wall: func() time.Time { return time.Now().Round(0) },
		tracker: live.NewTracker(options.Options), told: map[snapshot.Scope]bool{}, pods: podNames{},
	}
}

// View is what a Monitor knows at one moment. The zero value knows nothing.
type View struct {
	// Current is set while the monitor is connected, and so up to date.
	Current  bool
	Statuses []live.Status
	// Gaps has what cannot be followed.
	Gaps []snapshot.Gap
}

// View may be called from any goroutine.
func (m *Monitor) View() View {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.connected || m.wasPaused() {
		return View{}
	}
	now := m.client.Now()
	statuses := m.tracker.Statuses(now)
	for i, s := range statuses {
		if s.State == election.Held && m.awaitsAnswer(s.Primary(), now) {
			unknown := *s.Election
			unknown.State, statuses[i].Election = election.Unknown, &unknown
		}
	}
	return View{Current: true, Statuses: statuses, Gaps: m.gaps}
}

// awaitsAnswer reports whether the API server is slow to say why l is no longer renewed.
func (m *Monitor) awaitsAnswer(l *election.Lock, now time.Time) bool {
	const usualAnswer = time.Second
	expired, _ := l.ExpiredAt(now.Add(-usualAnswer))
	return expired || time.Since(m.askedAt) > usualAnswer && slices.ContainsFunc(m.late, func(late *election.Lock) bool {
		return late.Key() == l.Key() && late.RenewTime.Equal(l.RenewTime)
	})
}

// fatalError is a failure of a callback.
type fatalError struct{ error }

// errRefresh ends a session that works, but does not cover everything.
var errRefresh = errors.New("time to list the locks again")

// Run reports changes until ctx ends or a callback fails, and returns the cause.
// It also fails if it cannot start. It reports a later failure as Blind, and keeps
// trying.
func (m *Monitor) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	if m.options.Queued != nil {
		m.queue = make(chan []history.Change, queueLength)
		group.Go(func() error { return m.serveQueue(ctx) })
	}
	group.Go(func() error { return m.follow(ctx) })
	return group.Wait()
}

// follow runs one session after another.
func (m *Monitor) follow(ctx context.Context) error {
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
		case errors.Is(err, errRefresh), !m.started && errors.Is(err, errPaused):
			continue
		case !m.started && !m.options.Persist:
			return err
		}
		if m.connected && time.Since(began) > 10*time.Second {
			backoff.Reset()
		}
		if err := m.reportLost(err); err != nil {
			return err
		}
		if err := m.client.WaitToReconnect(ctx, &backoff); err != nil {
			return err
		}
	}
}

// reportLost dates the change at the last step that ran, which is before any pause. It
// reports again only when the cause becomes one that waiting does not fix: a server that
// rejects a token also closes the connection, so the first error may be about that.
func (m *Monitor) reportLost(cause error) error {
	needsUser := cluster.NeedsUser(cause)
	if !m.lostSince.IsZero() && (m.neededUser || !needsUser) {
		return nil
	}
	m.neededUser = needsUser
	message := "cannot read from the API server, and will keep trying: " + cluster.Reason(cause)
	if errors.Is(cause, errPaused) {
		message = cause.Error()
	} else if needsUser {
		message = "cannot read from the API server, and will keep trying: " + cause.Error()
	}
	m.mu.Lock()
	m.connected, m.lostSince = false, cmp.Or(m.lostSince, m.now)
	c := m.tracker.Notice(history.Blind, m.now, message)
	m.mu.Unlock()
	return m.options.OnChange(c)
}

// maxPause is how long Run may go without running. After that, the changes that
// are waiting would get false times, so it lists the locks again instead.
const maxPause = 2 * time.Second

var errPaused = errors.New("this process did not run (it was suspended or blocked, or the machine slept)")

// wasPaused goes by the wall clock, because the monotonic one stops while a laptop
// sleeps. The caller holds mu.
func (m *Monitor) wasPaused() bool { return m.wall().Sub(m.awake).Abs() > maxPause }

// advance sets the time for the next step. It fails after a pause, unless the pause
// is expected.
func (m *Monitor) advance(pauseExpected bool) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	wall, now := m.wall(), m.client.Now().Truncate(time.Millisecond)
	if m.wasPaused() && !pauseExpected {
		return errPaused
	}
	m.awake, m.now = wall, now
	return nil
}

// newGaps tells OnGaps of the gaps that are new, and returns them as a change.
func (m *Monitor) newGaps(gaps []snapshot.Gap) []history.Change {
	gaps = slices.DeleteFunc(snapshot.Sorted(gaps), func(g snapshot.Gap) bool { return m.told[g.Scope] })
	if len(gaps) == 0 {
		return nil
	}
	c := history.Change{Time: m.now, Type: history.Unreadable, NotChecked: slices.Clone(gaps)}
	var texts []string
	for _, g := range gaps {
		m.told[g.Scope], texts = true, append(texts, g.String())
	}
	c.Message = "cannot read " + strings.Join(texts, ", ")
	if m.options.OnGaps != nil {
		m.options.OnGaps(gaps)
	}
	return []history.Change{c}
}
