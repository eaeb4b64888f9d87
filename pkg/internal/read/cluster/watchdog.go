package cluster

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"
)

const (
	// probeAfter is how long a request may go without progress before the server is
	// asked for a sign of life, and probeTimeout how long it has to give one.
	probeAfter   = 2 * time.Second
	probeTimeout = 4 * time.Second
	// stallLimit is how long a request may go without progress on a live server.
	// It is the API server's own default limit.
	stallLimit = time.Minute
)

// silenceError reports a request that was given up.
type silenceError struct{ waited time.Duration }

func (e silenceError) Error() string { return fmt.Sprintf("no answer for %s", e.waited) }

// watchdog tells a silent server from a slow one, which no single timeout can.
// It sits below authentication, so that a login in a browser is not timed.
type watchdog struct {
	next     http.RoundTripper
	probeURL string
	// onlyWatches is set if other requests have a timeout of the user's.
	onlyWatches bool

	mu      sync.Mutex // held during a probe, so that requests share it
	checked time.Time
	alive   bool
}

func (w *watchdog) WrappedRoundTripper() http.RoundTripper { return w.next }

func (w *watchdog) RoundTrip(req *http.Request) (*http.Response, error) {
	watching := req.URL.Query().Has("watch") || req.URL.Query().Has("follow")
	if w.onlyWatches && !watching {
		return w.next.RoundTrip(req)
	}
	ctx, cancel := context.WithCancelCause(req.Context())
	progress := make(chan struct{}, 1)
	guarded, stopGuard := context.WithCancel(ctx)
	go w.guard(guarded, req, progress, cancel)

	resp, err := w.next.RoundTrip(req.WithContext(ctx))
	if err != nil {
		err = causeOr(ctx, err)
	}
	if watching {
		stopGuard() // A quiet watch, or followed log, is normal.
	}
	release := func() { stopGuard(); cancel(nil) }
	if err != nil {
		release()
		return nil, err
	}
	resp.Body = &guardedBody{ReadCloser: resp.Body, progress: progress, explain: func(err error) error { return causeOr(ctx, err) }, release: release}
	return resp, nil
}

func (w *watchdog) guard(ctx context.Context, req *http.Request, progress <-chan struct{}, giveUp context.CancelCauseFunc) {
	for last := time.Now(); ; {
		select {
		case <-ctx.Done():
			return
		case <-progress:
			last = time.Now()
		case <-time.After(probeAfter):
			failed := time.Since(last) > stallLimit || !w.serverLives(req)
			if failed && len(progress) == 0 && ctx.Err() == nil {
				giveUp(silenceError{time.Since(last).Round(time.Second)})
			}
		}
	}
}

// serverLives takes any answer for a sign of life, even a refusal.
func (w *watchdog) serverLives(like *http.Request) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if time.Since(w.checked) < probeAfter {
		return w.alive
	}
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	w.alive = false
	if probe, err := http.NewRequestWithContext(ctx, http.MethodGet, w.probeURL, http.NoBody); err == nil {
		probe.Header = like.Header.Clone()
		probe.Header.Set("Accept", "*/*")
		if resp, err := w.next.RoundTrip(probe); err == nil {
			w.alive = true
			_ = resp.Body.Close()
		}
	}
	w.checked = time.Now()
	return w.alive
}

func causeOr(ctx context.Context, err error) error {
	if ctx.Err() != nil && err != io.EOF { //nolint:errorlint // io.EOF is returned bare, by contract.
		return context.Cause(ctx)
	}
	return err
}

type guardedBody struct {
	io.ReadCloser
	progress chan<- struct{}
	explain  func(error) error
	release  func()
}

func (b *guardedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	select {
	case b.progress <- struct{}{}:
	default:
	}
	if err != nil {
		err = b.explain(err)
	}
	return n, err
}

func (b *guardedBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}
