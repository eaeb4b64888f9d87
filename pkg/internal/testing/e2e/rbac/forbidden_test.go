package rbac_test

import (
	"net/http"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

// onForbidden changes nothing, and reports each request that the server forbids.
func onForbidden(report func(request string)) lab.Fault {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			next.ServeHTTP(forbiddenWriter{w, func() { report(r.Method + " " + r.URL.RequestURI()) }}, r)
		})
	}
}

type forbiddenWriter struct {
	http.ResponseWriter
	forbidden func()
}

func (w forbiddenWriter) WriteHeader(status int) {
	if status == http.StatusForbidden {
		w.forbidden()
	}
	w.ResponseWriter.WriteHeader(status)
}

// Unwrap lets watches be flushed.
func (w forbiddenWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
