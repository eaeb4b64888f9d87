package elect

import (
	"context"
	"io"
	"net/http"
	"time"
)

type answer struct {
	response *http.Response
	err      error
}

// write sends an admitted request. Cancelling it would not keep the server from
// committing it, so it outlives its caller's context by up to grace, and counts
// as in flight until it is answered.
func (t *term) write(next http.RoundTripper, request *http.Request, grace time.Duration) (*http.Response, error) {
	caller := request.Context()
	if caller.Err() != nil {
		t.writes.Done()
		if request.Body != nil {
			_ = request.Body.Close() // As a RoundTripper must.
		}
		return nil, context.Cause(caller)
	}
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(caller))
	detached := request.Clone(ctx)
	detached.Cancel = nil //nolint:staticcheck // http.Client's Timeout still cancels through it.

	answers := make(chan answer, 1)
	go func() {
		defer t.writes.Done()
		// Once the answer has begun the write is decided, and its body may be
		// read after the term.
		defer context.AfterFunc(t.held, func() { cancel(context.Cause(t.held)) })()
		response, err := next.RoundTrip(detached) //nolint:bodyclose // Whoever receives the answer does.
		answers <- answer{response, err}
	}()

	select {
	case a := <-answers:
		if a.err != nil {
			cancel(nil)
			return nil, a.err
		}
		unlink := context.AfterFunc(caller, func() { cancel(context.Cause(caller)) })
		a.response.Body = notifyingBody{ReadCloser: a.response.Body, closed: func() { unlink(); cancel(nil) }}
		return a.response, nil
	case <-caller.Done():
		go func() {
			defer cancel(nil)
			defer time.AfterFunc(grace, func() { cancel(context.DeadlineExceeded) }).Stop()
			if a := <-answers; a.err == nil {
				_ = a.response.Body.Close() // The caller has returned.
			}
		}()
		return nil, context.Cause(caller)
	}
}

type notifyingBody struct {
	io.ReadCloser
	closed func()
}

func (b notifyingBody) Close() error {
	defer b.closed()
	return b.ReadCloser.Close()
}
