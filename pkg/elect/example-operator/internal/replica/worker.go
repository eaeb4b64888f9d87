package main

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/klog/v2"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/e2e/nodes/truth"
)

// worker keeps the work log, and obeys the test's orders.
type worker struct {
	dir, pod string
	// A term's work goes on until the term ends, or for ever if overtime is set.
	working, overtime, sick atomic.Bool

	mu      sync.Mutex
	entries *json.Encoder
}

func newWorker(dir, pod string) (*worker, error) {
	file, err := os.Create(truth.LogPath(dir, pod, time.Now()))
	if err != nil {
		return nil, err
	}
	w := &worker{dir: dir, pod: pod, entries: json.NewEncoder(file)}
	w.log(truth.Start, os.Getenv("NODE_NAME"))
	return w, nil
}

func (w *worker) log(kind truth.Kind, detail string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.entries.Encode(truth.Entry{At: time.Now(), Kind: kind, Detail: detail}); err != nil {
		panic(err)
	}
}

// lead works until the term ends.
func (w *worker) lead(term context.Context) error {
	w.log(truth.Lead, "")
	w.log(truth.Work, "")
	w.working.Store(true)
	<-term.Done()
	w.working.Store(false)
	w.log(truth.Stop, "")
	return nil
}

func (w *worker) tick() {
	// A crash loop leaves time to start, and perhaps to lead.
	mayCrash := time.Now().Add(time.Second)
	for now := range time.Tick(truth.Tick) {
		if w.working.Load() || w.overtime.Load() {
			w.log(truth.Work, "")
		} else {
			w.log(truth.Idle, "")
		}
		if now.After(mayCrash) {
			w.crashIfOrdered()
		}
		if w.take(truth.FailProbe) {
			w.sick.Store(true)
		}
		if w.take(truth.FillDisk) {
			if err := os.WriteFile("/scratch/full", make([]byte, 2<<20), 0o600); err != nil {
				panic(err)
			}
		}
	}
}

func (w *worker) crashIfOrdered() {
	if w.has(truth.Panic) {
		w.log(truth.Crash, "panic")
		panic("the cart is upside down")
	}
	if w.has(truth.Fail) {
		w.log(truth.Crash, "status 1")
		klog.ErrorS(nil, "The database is gone")
		os.Exit(1)
	}
}

func (w *worker) has(order truth.Order) bool {
	_, err := os.Stat(order.Path(w.dir, w.pod))
	return err == nil
}

// take is has, for an order that is obeyed once.
func (w *worker) take(order truth.Order) bool { return os.Remove(order.Path(w.dir, w.pod)) == nil }

func (w *worker) serveProbe(response http.ResponseWriter, _ *http.Request) {
	if w.sick.Load() {
		w.log(truth.Sick, "")
		response.WriteHeader(http.StatusInternalServerError)
	}
}

type roundTripperFunc func(*http.Request) (*http.Response, error)

func (f roundTripperFunc) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// logFailures notes how requests for the lock really failed, whatever the library makes of it.
func (w *worker) logFailures(next http.RoundTripper) http.RoundTripper {
	return roundTripperFunc(func(request *http.Request) (*http.Response, error) {
		response, err := next.RoundTrip(request)
		// A client's own timer may cancel the request just before its context ends.
		deadline, limited := request.Context().Deadline()
		outOfTime := request.Context().Err() != nil || limited && !time.Now().Before(deadline)
		switch {
		case !strings.Contains(request.URL.Path, "/leases") || request.URL.Query().Has("watch"):
		case err != nil && outOfTime:
			w.log(truth.Failed, truth.Timeout)
		case err != nil:
			w.log(truth.Failed, truth.NoConnection)
		case response.StatusCode >= http.StatusBadRequest:
			w.log(truth.Failed, strconv.Itoa(response.StatusCode))
		}
		return response, err
	})
}
