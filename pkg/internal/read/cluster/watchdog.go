package cluster

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// What happens as a request waits for the server.
const (
	// After probeAfter the server is asked for a sign of life, and about etcd.
	probeAfter = 1500 * time.Millisecond
	// After tellAfter the user is told.
	tellAfter = 3 * time.Second
	// After longestWait the request is given up. That is the API server's own limit.
	longestWait = time.Minute
)

// silenceError reports a request that was given up.
type silenceError struct{ waited time.Duration }

func (e silenceError) Error() string { return fmt.Sprintf("no answer for %s", e.waited) }

// watchdog tells a silent server from a slow one, which no single timeout can, and says
// what a slow request waits for. It sits below authentication, so that a login in a
// browser is not timed.
type watchdog struct {
	next            http.RoundTripper
	client          *Client
	version, readyz probe
	// toldWait and toldWhy keep a long outage from filling the screen.
	toldWait, toldWhy rate.Sometimes
}

func (w *watchdog) WrappedRoundTripper() http.RoundTripper { return w.next }

func (w *watchdog) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(req.Context())
	r := &guarded{Request: req.WithContext(ctx), watchdog: w, cancel: cancel, stream: req.URL.Query().Has("watch") || req.URL.Query().Has("follow")}
	defer w.guard(r)()
	resp, err := w.next.RoundTrip(r.Request)
	if err != nil {
		defer cancel(nil)
		return nil, r.explain(err)
	}
	r.answer, resp.Body = resp.Body, r
	return resp, nil
}

// guard checks on a request that waits for the server, until done is called. The time between
// two such waits is the caller's: a pager that stops reading is no silence of the server's.
func (w *watchdog) guard(r *guarded) (done func()) {
	since, over := time.Now(), make(chan struct{})
	timer := time.AfterFunc(probeAfter, func() { wait.Until(func() { w.check(r, since) }, time.Second/4, over) })
	return func() {
		timer.Stop()
		close(over)
	}
}

// check acts on how long a request has waited.
func (w *watchdog) check(r *guarded, since time.Time) {
	waited := time.Since(since).Truncate(time.Second)
	// Any answer is a sign of life, even a refusal.
	version, readyz := w.version.after(since, w.next, r.Request), w.readyz.after(since, w.next, r.Request)
	silent := version != nil && version.err != nil
	// --request-timeout replaces these limits, but does not apply to streams.
	if (silent || waited > longestWait) && (r.stream || w.client.Timeout() == 0) {
		r.cancel(silenceError{waited})
		return
	}
	if waited < tellAfter {
		return
	}

	stall := snapshot.Stall{Request: r.Method + " " + r.URL.Path, Seconds: int(waited.Seconds())}
	waiting := fmt.Sprintf("Waiting for %s: no answer in %s to %s", w.client.server, waited, stall.Request)
	w.toldWait.Do(func() { w.client.OnWait(waiting) })
	if version == nil || silent || readyz == nil {
		return
	}
	stall.EtcdFails, stall.Readyz = readyz.onEtcd()
	if stall.Readyz == "" {
		return
	}
	w.toldWhy.Do(func() { w.client.OnWait("The API server is up, but its " + stall.Verdict()) })
	// Without a word on etcd, only what electors need counts: other lists may be large.
	if stall.EtcdFails || waited >= StallLimit && strings.Contains(r.URL.Path, "/coordination.k8s.io/") {
		reportStall(r.Context(), &StallError{Stall: stall, server: w.client.server})
	}
}

// guarded is a request under the watchdog, and then the body of its answer.
type guarded struct {
	*http.Request
	watchdog *watchdog
	// stream is set for a watch or a followed log, which may well be quiet once it is open.
	stream bool
	cancel context.CancelCauseFunc
	answer io.ReadCloser
}

func (r *guarded) explain(err error) error {
	if err != nil && r.Context().Err() != nil && err != io.EOF { //nolint:errorlint // io.EOF is returned bare, by contract.
		return context.Cause(r.Context())
	}
	return err
}

func (r *guarded) Read(p []byte) (int, error) {
	if !r.stream {
		defer r.watchdog.guard(r)()
	}
	n, err := r.answer.Read(p)
	return n, r.explain(err)
}

func (r *guarded) Close() error {
	defer r.cancel(nil)
	return r.answer.Close()
}
