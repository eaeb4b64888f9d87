package cluster

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	firstPause   = 200 * time.Millisecond
	longestPause = 3200 * time.Millisecond
	// readAttempts is how often one read is tried, within 1.4 s of pauses.
	readAttempts = 4
)

// Backoff is the pause between attempts, for everything that retries: 200 ms,
// then twice as long each time. The zero value is ready to use.
type Backoff struct {
	// Max is the longest pause; zero for 3.2 s.
	Max time.Duration

	last time.Duration
}

// Wait pauses before the next attempt. It fails only if ctx ends.
func (b *Backoff) Wait(ctx context.Context) error {
	b.last = min(max(2*b.last, firstPause), cmp.Or(b.Max, longestPause))
	return Sleep(ctx, wait.Jitter(b.last*4/5, 0.25))
}

// Reset goes back to the shortest pause, after a success.
func (b *Backoff) Reset() { b.last = 0 }

// Sleep waits for d. It returns early, with the cause, if ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// WaitToReconnect is Wait after a failed request. It also drops the idle connections,
// which may be broken.
func (c *Client) WaitToReconnect(ctx context.Context, backoff *Backoff) error {
	defer utilnet.CloseIdleConnectionsFor(c.transport)
	return backoff.Wait(ctx)
}

// read runs one request and decodes its answer. It tries again a few times after
// an error that usually passes.
func (c *Client) read(ctx context.Context, attempt func() error) error {
	if c.slots.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer c.slots.Release(1)
	var backoff Backoff
	for n := 1; ; n++ {
		if err := attempt(); !isTransient(err) || n == readAttempts {
			return err
		}
		if err := backoff.Wait(ctx); err != nil {
			return err
		}
	}
}

func isTransient(err error) bool {
	var status apierrors.APIStatus
	if errors.As(err, &status) {
		_, retried := apierrors.SuggestsClientDelay(err)
		code := status.Status().Code
		return !retried && (code >= http.StatusInternalServerError || code == http.StatusTooManyRequests)
	}
	return errors.Is(err, io.ErrUnexpectedEOF) || utilnet.IsConnectionReset(err) || utilnet.IsHTTP2ConnectionLost(err)
}
