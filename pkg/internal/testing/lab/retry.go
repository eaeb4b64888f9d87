package lab

import (
	"context"
	"fmt"
	"time"
)

const (
	retryInterval = 50 * time.Millisecond
	// retryLimit turns a hang into an error. It is far above what a busy
	// machine needs.
	retryLimit = 2 * time.Minute
)

// retry calls try until it succeeds. If ctx ends or retryLimit passes first, the
// error also says why the last attempt failed.
func retry(ctx context.Context, try func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, retryLimit)
	defer cancel()
	for {
		err := try(ctx)
		if err == nil {
			return nil
		}
		if !sleep(ctx, retryInterval) {
			return fmt.Errorf("%w; last attempt: %w", context.Cause(ctx), err)
		}
	}
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
