package elect

import (
	"errors"
	"fmt"
	"net/http"
)

var errOverrun = errors.New("the leader's work has not stopped, although another replica may lead by now")

// Check is a liveness check, in the form that controller-runtime's
// AddHealthzCheck takes. It fails only while work is running past the time at
// which another replica could have taken the lock. A standby is alive, even
// while the API server is not.
func (e *Elector) Check(*http.Request) error {
	if t, _ := e.current(); t != nil && t.overrun() {
		return fmt.Errorf("election %s: %w", e.options.Name, errOverrun)
	}
	return nil
}

// Handler serves /healthz and /livez with [Elector.Check], and /readyz, which
// always succeeds: a rollout deadlocks if new pods must lead to become ready.
func (e *Elector) Handler() http.Handler {
	ok := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") }
	live := func(w http.ResponseWriter, r *http.Request) {
		if err := e.Check(r); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		ok(w, r)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/healthz", live)
	mux.HandleFunc("/livez", live)
	mux.HandleFunc("/readyz", ok)
	return mux
}
