package ctrlelect

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-logr/logr"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
)

// campaign is the one runnable that the stock manager takes for a leader's. So it starts
// when a stock election would, and is stopped after the runnables that need no election,
// but before the caches and webhooks.
type campaign struct {
	manager *electedManager
	// running ends when the stock manager is told to stop.
	running     context.Context
	stopManager context.CancelFunc
	// lost takes the cause of a lost term once its work has stopped, and result how the
	// campaign has ended.
	lost, result chan error
}

// Start waits for a term and serves it.
func (c *campaign) Start(ctx context.Context) error {
	m, othersStopped := c.manager, ctx.Done()
	ctx, quit := context.WithCancel(ctx)
	defer quit()
	defer context.AfterFunc(c.running, func() {
		if !m.promoted.Load() {
			quit() // A standby must not win the lock on its way out.
		}
	})()
	if _, err := logr.FromContext(ctx); err != nil {
		ctx = logr.NewContext(ctx, m.GetLogger())
	}

	var failure error
	err := m.elector.Run(ctx, func(term context.Context) error {
		defer context.AfterFunc(term, c.stopManager)()
		failure = c.lead(term)
		// Runnables that need no election may have waited for Elected, and work as leaders too.
		c.stopManager()
		<-othersStopped
		if cause := context.Cause(term); errors.Is(cause, elect.ErrLost) {
			c.lost <- fmt.Errorf("ctrlelect: %w", cause)
		}
		return nil
	})
	if errors.Is(err, elect.ErrYielded) {
		m.GetLogger().Info("Stopping the manager, because it has handed the leadership over")
		err = nil
	}
	c.result <- errors.Join(failure, err)
	c.stopManager()
	return nil
}

// lead returns nil if it was stopped by the end of the term.
func (c *campaign) lead(term context.Context) error {
	m := c.manager
	m.promoted.Store(true)
	err := m.caches.catchUp(term, m.syncTimeout)
	switch {
	case term.Err() != nil:
		return nil
	case err != nil:
		return err
	}
	return m.work.run(term, func() { close(m.elected) })
}
