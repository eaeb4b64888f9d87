package cli

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"
)

func TestProxyURL(t *testing.T) {
	t.Parallel()
	const server = "127.0.0.1:1"
	var asked atomic.Bool
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Store(r.URL.Host == server)
		http.Error(w, "no", http.StatusUnauthorized)
	}))
	defer proxy.Close()
	run := func(address string, command ...string) string {
		asked.Store(false)
		var out bytes.Buffer
		Run(t.Context(), slices.Concat([]string{"kubectl-leader"}, command[:1], []string{"--kubeconfig", os.DevNull, "--server", "http://" + server, "--proxy-url", address}, command[1:]),
			genericiooptions.IOStreams{Out: &out, ErrOut: &out})
		return out.String()
	}
	for _, command := range [][]string{{"ls"}, {"__complete", "who", ""}, {"__complete", "ls", "-n", ""}} {
		if out := run(proxy.URL, command...); !asked.Load() {
			t.Errorf("%s did not ask the proxy for %s: %s", command, server, out)
		}
	}
	if out := run("ftp://user:hunter2@127.0.0.1", "ls"); !strings.Contains(out, "--proxy-url must be a URL") || strings.Contains(out, "hunter2") {
		t.Errorf("want the cause and no password: %s", out)
	}
}
