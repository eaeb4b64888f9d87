package lab

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Fault is HTTP middleware for a [Proxy]; next leads to the API server. It is
// applied anew to each request, and to many at once.
type Fault func(next http.Handler) http.Handler

// Match selects requests.
type Match func(*http.Request) bool

// Writes matches requests that may change the named resource, such as "leases". A dry
// run is not one.
func Writes(resource string) Match {
	return func(r *http.Request) bool {
		return r.Method != http.MethodGet && !r.URL.Query().Has("dryRun") && isFor(r, resource)
	}
}

// Reads matches gets and lists of the named resource.
func Reads(resource string) Match {
	return func(r *http.Request) bool { return r.Method == http.MethodGet && !isWatch(r) && isFor(r, resource) }
}

// Watches matches watches of the named resource.
func Watches(resource string) Match {
	return func(r *http.Request) bool { return isWatch(r) && isFor(r, resource) }
}

func isWatch(r *http.Request) bool {
	watch, _ := strconv.ParseBool(r.URL.Query().Get("watch"))
	return watch
}

// isFor reads /api/VERSION or /apis/GROUP/VERSION, then [namespaces/NAME/]RESOURCE.
func isFor(r *http.Request, resource string) bool {
	parts := strings.Split(strings.Trim(r.URL.Path, "/"), "/")
	at := 2
	if parts[0] == "apis" {
		at++
	}
	if len(parts) > at+2 && parts[at] == "namespaces" {
		at += 2
	}
	return len(parts) > at && parts[at] == resource
}

// When applies a fault only to the requests that match.
func When(match Match, fault Fault) Fault {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if match(r) {
				fault(next).ServeHTTP(w, r)
			} else {
				next.ServeHTTP(w, r)
			}
		})
	}
}

// Times applies a fault only to the first n requests that reach it, so it
// belongs inside [When].
func Times(n int, fault Fault) Fault {
	var seen atomic.Int64
	return When(func(*http.Request) bool { return seen.Add(1) <= int64(n) }, fault)
}

// Delay holds a request back on its way to the server. If the client gives up
// meanwhile, the server never sees it.
func Delay(d time.Duration) Fault {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !sleep(r.Context(), d) {
				abort()
			}
			next.ServeHTTP(w, r)
		})
	}
}

// DelayAnswer lets the server act at once, and holds back the start of its answer.
func DelayAnswer(d time.Duration) Fault {
	return beforeAnswer(func(r *http.Request, _ http.Header) { sleep(r.Context(), d) })
}

// Status answers in the server's stead, with a Status object of the given HTTP
// code. A retryAfter of a second or more is sent as Retry-After.
func Status(code int, retryAfter time.Duration) Fault {
	return func(http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			wait := int(retryAfter / time.Second)
			status := apierrors.NewGenericServerResponse(code, r.Method, schema.GroupResource{}, "", "injected fault", wait, false).Status()
			status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
			if code == http.StatusGone {
				status.Reason = metav1.StatusReasonExpired // as for an old continue token or watch
			}
			if wait > 0 {
				w.Header().Set("Retry-After", strconv.Itoa(wait))
			}
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(code)
			_ = json.NewEncoder(w).Encode(status) // fails only if the client has gone
		})
	}
}

// DropAnswer lets the server carry a request out, then breaks it off, so that
// the client cannot tell whether it took effect. It is not for watches.
func DropAnswer() Fault {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			next.ServeHTTP(httptest.NewRecorder(), r)
			abort()
		})
	}
}

// Hang neither passes a request on nor answers it, on a connection that stays
// healthy. For a dead connection, see [Proxy.Silence].
func Hang() Fault {
	return func(http.Handler) http.Handler {
		return http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			<-r.Context().Done()
			abort()
		})
	}
}

// DropDate removes the Date header from answers.
func DropDate() Fault {
	// Without the nil entry, net/http would add a date of its own.
	return beforeAnswer(func(_ *http.Request, header http.Header) { header["Date"] = nil })
}

// ShiftDate moves the Date header of answers, but not the times in objects.
func ShiftDate(offset time.Duration) Fault {
	return beforeAnswer(func(_ *http.Request, header http.Header) {
		if date, err := http.ParseTime(header.Get("Date")); err == nil {
			header.Set("Date", date.Add(offset).Format(http.TimeFormat))
		}
	})
}

// beforeAnswer calls hook when the server has answered and the client has not
// been told yet.
func beforeAnswer(hook func(*http.Request, http.Header)) Fault {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			next.ServeHTTP(hookedWriter{ResponseWriter: w, hook: func() { hook(r, w.Header()) }}, r)
		})
	}
}

type hookedWriter struct {
	http.ResponseWriter
	hook func()
}

func (w hookedWriter) WriteHeader(code int) {
	w.hook()
	w.ResponseWriter.WriteHeader(code)
}

// Unwrap lets the events of a watch be flushed.
func (w hookedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// abort breaks off the request that is being served, in the way that net/http
// provides for.
func abort() { panic(http.ErrAbortHandler) }
