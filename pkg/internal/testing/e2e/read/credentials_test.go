package read_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

// There is no proxy, since it is the API server that closes the connection after a 401.
func TestARevokedTokenIsNamed(t *testing.T) {
	env, _ := setUp(t)
	putPod(t, env, "cart-0")
	putLease(t, env, "cart", "cart-0")
	user := env.User(mayRead("coordination.k8s.io", "leases"), mayRead("", "configmaps", "endpoints", "pods"))
	plugin := clitest.Plugin{T: t, Kubeconfig: user.Kubeconfig}
	wait, exporter := plugin.Start("wait", "cart", "--for=change", "--timeout=5m"), plugin.Start("exporter", "--listen=127.0.0.1:0")
	watch := plugin.Start("watch").Await("cart +Held")

	if err := env.Client.CoreV1().ServiceAccounts(user.Namespace).Delete(t.Context(), user.Name, metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	const rejected = "rejected the credentials .*log in again"
	for _, c := range []*clitest.Command{watch, wait, exporter} {
		c.Await(rejected)
	}
	plugin.Run("doctor").Exits(1).Says(rejected)
}

func TestCredentialsInAServersURLAreSentButNeverShown(t *testing.T) {
	env, _ := setUp(t)
	env.Leader(env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 2}))
	gateway := env.Proxy(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if user, password, _ := r.BasicAuth(); user == "secret-user" && password == "secret-password" {
				r.Header.Set("Authorization", "Bearer "+env.Config.BearerToken)
			}
			next.ServeHTTP(w, r)
		})
	})
	down := env.Proxy()
	down.Stop()
	dressed := func(server string) string {
		return strings.Replace(server, "//", "//secret-user:secret-password@", 1) + "/?token=secret#secret"
	}

	for server, works := range map[string]bool{
		dressed(gateway.Config.Host): true,
		dressed(down.Config.Host):    false,
		dressed(env.Config.Host):     false,
		strings.TrimPrefix(down.Config.Host, "https://") + "?token=secret": false,
		"https://secret-user:secret%zz@127.0.0.1:1?token=secret":           false,
	} {
		config := rest.AnonymousClientConfig(env.Config)
		config.Host = server
		plugin := clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(config)}
		for _, args := range []string{"ls -o json --all-contexts", "describe cart --server " + server, "yield cart --dry-run --force -o json", "snapshot"} {
			if c := plugin.Run(strings.Fields(args)...).NeverSays("secret"); (c.Status() == 0) != works {
				t.Errorf("with the server %s: %s", server, c)
			}
		}
		if !works {
			recording := filepath.Join(t.TempDir(), "recording")
			plugin.Run("watch", "--all-contexts", "--record", recording).Exits(1).NeverSays("secret")
			if text := string(must(os.ReadFile(recording))); !strings.Contains(text, "Unreadable") || strings.Contains(text, "secret") {
				t.Errorf("the recording has %s", text)
			}
		}
	}
}

func TestAPasswordInABadProxyURLIsNotShown(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "kubeconfig")
	if err := os.WriteFile(path, fmt.Appendf(nil, `{current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: %q, proxy-url: %q}}]}`,
		"https://127.0.0.1:1", "ftp://user:secret@127.0.0.1:1"), 0o600); err != nil {
		t.Fatal(err)
	}
	clitest.Plugin{T: t, Kubeconfig: path}.Run("ls", "--all-contexts", "-o", "json").Exits(1).Says("proxy-url must be a URL").NeverSays("secret")
}
