package monitor

import (
	"context"
	"slices"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
)

// queueLength is how many changes may wait for Queued before the monitor does too.
const queueLength = 50_000

// deliver passes c to the callbacks, or keeps it for the start.
func (m *Monitor) deliver(ctx context.Context, c history.Change) error {
	if !m.started && !c.Type.AboutSight() {
		m.first = append(m.first, c)
		return nil
	}
	m.enqueue(ctx, c)
	return m.options.OnChange(c)
}

func (m *Monitor) start(ctx context.Context) (err error) {
	first := m.first
	m.started, m.first = true, nil
	if m.options.OnStart != nil {
		err = m.options.OnStart(first)
	}
	m.enqueue(ctx, first...)
	return err
}

func (m *Monitor) enqueue(ctx context.Context, changes ...history.Change) {
	changes = slices.DeleteFunc(changes, func(c history.Change) bool { return c.Type.AboutWatch() })
	if m.queue == nil || len(changes) == 0 {
		return
	}
	select {
	case m.queue <- changes:
	case <-ctx.Done():
	}
}

func (m *Monitor) serveQueue(ctx context.Context) (err error) {
	for err == nil {
		select {
		case changes := <-m.queue:
			err = m.options.Queued(ctx, changes)
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	return err
}
