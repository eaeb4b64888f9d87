package read_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

func isLog(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/log") }

func TestTheEndOfALogIsReadOrSaidToBeMissing(t *testing.T) {
	env, _ := setUp(t)
	electors := env.Proxy()
	fleet := env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 1, Config: electors.Config})
	first := env.Leader(fleet)
	mend := electors.Inject(lab.Status(http.StatusForbidden, 0))
	_, plugin := through(t, env)
	doctor, lost := []string{"doctor", "--observe=0"}, "the previous log of pod "+first.Name
	eventually(t, plugin, doctor, lost)
	mend()
	env.Successor(fleet, first)

	// longLines puts 8 MiB before the log, within the lines that were asked for.
	longLines := func(w io.Writer, r *http.Request) {
		if r.URL.Query().Get("tailLines") == "5000" {
			line := fmt.Sprintln(time.Now().Add(-time.Hour).Format(time.RFC3339Nano), strings.Repeat("x", 8<<10))
			fmt.Fprint(w, strings.Repeat(line, 1024))
		}
	}
	_, plugin = through(t, env, lab.When(isLog, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			longLines(w, r)
			r.Header.Del("Accept-Encoding")
			next.ServeHTTP(w, r)
		})
	}))
	eventually(t, plugin, doctor, lost).NeverSays("not checked: logs")

	_, plugin = through(t, env, lab.When(func(r *http.Request) bool { return r.URL.Query().Get("tailLines") == "5000" }, lab.Hang()))
	eventually(t, plugin, doctor, lost).NeverSays("not checked: logs")

	const failure = "unable to retrieve container logs for containerd://0123"
	_, plugin = through(t, env, lab.When(isLog, func(http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, failure) })
	}))
	plugin.Run(doctor...).Says("kubelet says: " + failure + ".*not checked: logs")
	if logs := eventually(t, plugin, []string{"logs", "cart"}, "^error: .*the kubelet says: "+failure).Exits(1); logs.Stdout() != "" {
		t.Errorf("the error is printed as a line: %s", logs)
	}
}
