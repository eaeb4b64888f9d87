package cli

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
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
	run := func(address string) string {
		var out bytes.Buffer
		Run(t.Context(), []string{"kubectl-leader", "ls", "--kubeconfig", os.DevNull, "--server", "http://" + server, "--proxy-url", address},
			genericiooptions.IOStreams{Out: &out, ErrOut: &out})
		return out.String()
	}
	if out := run(proxy.URL); !asked.Load() {
		t.Errorf("the proxy was not asked for %s: %s", server, out)
	}
	if out := run("ftp://user:hunter2@127.0.0.1"); !strings.Contains(out, "--proxy-url must begin") || strings.Contains(out, "hunter2") {
		t.Errorf("want the cause and no password: %s", out)
	}
}
