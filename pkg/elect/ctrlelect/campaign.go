package ctrlelect

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
)

// campaign is one run of the manager and its election.
//
// It is also the one runnable that the stock manager takes for a leader's. So it starts
// when a stock election would, and is stopped after the runnables that need no election,
// but before the caches and webhooks.
type campaign struct {
	manager *electedManager
	// running ends when the stock manager is told to stop.
	running     context.Context
	stopManager context.CancelFunc
	began       atomic.Bool
	// These are closed when the leader's runnables have returned or will never start, when
	// the stock manager has stopped, and when the elector has.
	workStopped, managerStopped, electorStopped chan struct{}
	// escaped is set, before workStopped, if work may go on until the process ends. The lock is
	// then kept, unless releaseAnyway is set before managerStopped.
	escaped, releaseAnyway bool
	// lost takes the cause of a lost term.
	lost chan error

	mu      sync.Mutex
	failure error
}

func (m *electedManager) runCampaign(ctx context.Context) error {
	c := &campaign{
		manager: m, lost: make(chan error, 1),
		workStopped: make(chan struct{}), managerStopped: make(chan struct{}), electorStopped: make(chan struct{}),
	}
	c.running, c.stopManager = context.WithCancel(ctx)
	defer c.stopManager()
	if err := m.Manager.Add(c); err != nil {
		return err
	}
	var managerErr error
	go func() {
		defer close(c.managerStopped)
		managerErr = m.Manager.Start(c.running)
		c.releaseAnyway = m.releasesBeforeExit && !errors.Is(managerErr, context.DeadlineExceeded)
	}()

	select {
	case err := <-c.lost:
		return err // At once, like a stock manager, so that the process ends before another one leads.
	case <-c.managerStopped:
	}
	c.stopManager()
	if c.began.Load() {
		c.awaitRelease()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return errors.Join(c.failure, managerErr)
}

// awaitRelease gives up if work has outlasted GracefulShutdownTimeout. The lock must then expire.
func (c *campaign) awaitRelease() {
	select {
	case <-c.workStopped:
	case <-time.After(handoverTimeout):
		return
	}
	if !c.escaped {
		<-c.electorStopped
		return
	}
	if !c.releaseAnyway {
		c.manager.GetLogger().Info("Leaving the lock to expire, because work outside the manager may run until the process exits; " +
			"if the program exits as soon as Start returns, set LeaderElectionReleaseOnCancel")
		return
	}
	// Only the end of the process stops such work, so do not wait for the Event or the label.
	for e := c.manager.elector; e.Leader() == e.Identity(); {
		select {
		case <-c.electorStopped:
			return
		case <-time.After(time.Millisecond):
		}
	}
}

// fail stops the manager, and has its Start return the first such error.
func (c *campaign) fail(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.failure == nil {
		c.failure = err
	}
	c.stopManager()
}

// Start begins the election, and returns once no leader's work runs or will run.
func (c *campaign) Start(ctx context.Context) error {
	c.began.Store(true)
	if _, err := logr.FromContext(ctx); err != nil {
		ctx = logr.NewContext(ctx, c.manager.GetLogger())
	}
	go c.runElector(ctx)
	<-c.workStopped
	return nil
}

func (c *campaign) runElector(ctx context.Context) {
	m, workStopped := c.manager, sync.OnceFunc(func() { close(c.workStopped) })
	defer close(c.electorStopped)
	defer workStopped()
	ctx, quit := context.WithCancel(ctx)
	defer quit()
	defer context.AfterFunc(c.running, func() {
		if !m.promoted.Load() {
			quit() // A standby must not win the lock on its way out.
		}
	})()

	err := m.elector.Run(ctx, func(term context.Context) error {
		context.AfterFunc(term, func() { c.termEnded(context.Cause(term)) })
		c.lead(term)
		c.escaped = m.work.finish() && !m.disabled
		workStopped()
		if c.escaped {
			c.outlastEscapedWork()
		}
		return nil
	})
	if errors.Is(err, elect.ErrYielded) {
		m.GetLogger().Info("Stopping the manager, because it has handed the leadership over")
		err = nil
	}
	c.fail(err)
}

// outlastEscapedWork keeps the term open, since the elector releases the lock when it ends.
// If the process lingers until another replica could lead, the elector ends it.
func (c *campaign) outlastEscapedWork() {
	if <-c.managerStopped; !c.releaseAnyway {
		select {}
	}
}

func (c *campaign) termEnded(cause error) {
	if errors.Is(cause, elect.ErrLost) {
		err := fmt.Errorf("ctrlelect: %w", cause)
		c.fail(err)
		c.lost <- err
	}
	c.stopManager()
}

func (c *campaign) lead(term context.Context) {
	m := c.manager
	m.promoted.Store(true)
	err := m.caches.catchUp(term)
	switch {
	case term.Err() != nil:
	case err != nil:
		c.fail(err)
	default:
		m.work.run(term, func() { close(m.elected) }, c.fail)
	}
}
