package elect

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/connrotation"
)

var errRequestTimeout = fmt.Errorf("the API server did not answer in time: %w", context.DeadlineExceeded)

// connection is an election's own connection to the API server. client-go would
// share one with the rest of the process, and go on using it for 45s after it
// has gone silent.
type connection struct {
	dialer *connrotation.Dialer
	// events counts watch events, which prove that the connection works.
	events atomic.Int64
}

// newConnection makes config dial through the result. That has no effect on a
// config with a Transport of its own.
func newConnection(config *rest.Config) *connection {
	dial := config.Dial
	if dial == nil {
		dial = (&net.Dialer{Timeout: 30 * time.Second, KeepAlive: 30 * time.Second}).DialContext
	}
	c := &connection{dialer: connrotation.NewDialer(dial)}
	config.Dial = c.dialer.DialContext
	return c
}

// withTimeout returns the context for one request. If it times out and no watch
// event has arrived meanwhile, done closes the connection, so that the next
// request dials again.
func (c *connection) withTimeout(ctx context.Context, timeout time.Duration) (_ context.Context, done func()) {
	events := c.events.Load()
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errRequestTimeout)
	return ctx, func() {
		cancel()
		if errors.Is(context.Cause(ctx), errRequestTimeout) && c.events.Load() == events {
			c.close()
		}
	}
}

func (c *connection) close() { c.dialer.CloseAll() }
