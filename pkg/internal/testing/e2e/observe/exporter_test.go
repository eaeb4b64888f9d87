package observe_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

type exporter struct {
	*clitest.Command
	t       *testing.T
	address string
}

func startExporter(t *testing.T, plugin clitest.Plugin, args ...string) exporter {
	t.Helper()
	const serving = `Serving metrics on http://(127\.0\.0\.1:\d+)/metrics`
	c := plugin.Start(append([]string{"exporter", "--listen=127.0.0.1:0"}, args...)...).Await(serving)
	return exporter{c, t, regexp.MustCompile(serving).FindStringSubmatch(c.Stderr())[1]}
}

func (e exporter) get(path string, status int) string {
	e.t.Helper()
	response, err := http.Get("http://" + e.address + path)
	check(e.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	check(e.t, err)
	if response.StatusCode != status {
		e.t.Fatalf("%s answers %s, want %d: %s", path, response.Status, status, body)
	}
	return string(body)
}

// await returns the first scrape in which each pattern matches a whole line, less
// the prefix of our metrics.
func (e exporter) await(patterns ...string) (metrics string) {
	e.t.Helper()
	labtest.Eventually(e.t, func(context.Context) error {
		metrics = e.get("/metrics", http.StatusOK)
		for _, pattern := range patterns {
			if !regexp.MustCompile(`(?m)^kubectl_leader_` + pattern + `$`).MatchString(metrics) {
				return fmt.Errorf("nothing matches %q:\n%s%s", pattern, metrics, e.Command)
			}
		}
		return nil
	})
	return metrics
}

func inState(lease, state string) string {
	return fmt.Sprintf(`election_state{lease=%q,namespace="[^"]+",state=%q} 1`, lease, state)
}

func (e exporter) awaitNone(text string) {
	e.t.Helper()
	labtest.Eventually(e.t, func(context.Context) error {
		if metrics := e.get("/metrics", http.StatusOK); strings.Contains(metrics, text) {
			return fmt.Errorf("%s is still there:\n%s", text, metrics)
		}
		return nil
	})
}

func TestExporterFollowsAnElectionToItsEnd(t *testing.T) {
	env, plugin := setUp(t)
	fleet := env.Fleet(lab.FleetOptions{Lock: "cart", ReleaseOnCancel: true})
	first := env.Leader(fleet)
	e := startExporter(t, plugin)
	cart := `{lease="cart",namespace="` + env.Namespace + `"} `
	e.await(`up 1`, inState("cart", "Held"), `election_holder_info{holder="`+first.Term.Identity+`",kind="Lease",.*} 1`,
		`election_lease_duration_seconds`+cart+`4`, `election_renew_timestamp_seconds`+cart+`\d\.\d+e\+09`,
		`election_transitions`+cart+`0`, `election_handovers_total`+cart+`0`, `election_leaderless_seconds_total`+cart+`0`)
	e.get("/healthz", http.StatusOK)

	first.Terminate()
	second := env.Successor(fleet, first)
	metrics := e.await(`election_handovers_total`+cart+`1`, `election_transitions`+cart+`1`)
	if strings.Contains(metrics, first.Term.Identity) || strings.Count(metrics, second.Term.Identity) != 1 {
		t.Errorf("want the new leader's identity once, and no other:\n%s", metrics)
	}

	fleet.Stop()
	e.await(inState("cart", "Expired"), `election_leaderless_since_timestamp_seconds`+cart+`\S+`, `election_leaderless_seconds_total`+cart+`([4-9]|\d\d)\.\d+`)
	check(t, env.Client.CoordinationV1().Leases(env.Namespace).Delete(t.Context(), "cart", metav1.DeleteOptions{}))
	e.awaitNone(`lease="cart"`)
	e.Interrupt().Exits(0)
}

func TestExporterServesNothingStaleWhileBlind(t *testing.T) {
	env, _ := setUp(t)
	fleet := env.Fleet(lab.FleetOptions{Lock: "cart", ReleaseOnCancel: true})
	first := env.Leader(fleet)
	proxy := env.Proxy()
	outage := lab.Status(http.StatusServiceUnavailable, 0)
	mend := proxy.Inject(outage)
	e := startExporter(t, clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(proxy.Config)})
	e.Await("Blind +cannot read from")
	e.await(`up 0`)
	mend()
	e.await(`up 1`, inState("cart", "Held"), `election_handovers_total.* 0`)

	mend = proxy.Inject(outage)
	proxy.CutConnections()
	if metrics := e.await(`up 0`); strings.Contains(metrics, "kubectl_leader_election_") {
		t.Errorf("elections are served while blind:\n%s", metrics)
	}
	e.get("/healthz", http.StatusServiceUnavailable)
	first.Terminate()
	second := env.Successor(fleet, first)
	mend()
	e.await(`up 1`, `election_holder_info{holder="`+second.Term.Identity+`".*`, `election_handovers_total.* 1`)
	e.get("/healthz", http.StatusOK)
}

func TestExporterSaysWhatItCannotRead(t *testing.T) {
	env, _ := setUp(t)
	env.Leader(env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 1}))
	user := env.User(rbacv1.PolicyRule{APIGroups: []string{"coordination.k8s.io"}, Resources: []string{"leases"}, Verbs: []string{"get", "list", "watch"}})
	e := startExporter(t, clitest.Plugin{T: t, Kubeconfig: user.Kubeconfig})
	e.await(`up 1`, inState("cart", "Held"),
		`unreadable{namespace="`+env.Namespace+`",resource="configmaps"} 1`, `unreadable{namespace="`+env.Namespace+`",resource="endpoints"} 1`)
	e.Says("cannot read configmaps or endpoints")
}

func TestExporterKeepsToItsArguments(t *testing.T) {
	env, plugin := setUp(t)
	for _, name := range []string{"cart", "search"} {
		env.Leader(env.Fleet(lab.FleetOptions{Lock: name, Replicas: 1}))
	}
	named := startExporter(t, plugin, "cart")
	if metrics := named.await(inState("cart", "Held")); strings.Contains(metrics, `lease="search"`) {
		t.Errorf("an election that was not named is served:\n%s", metrics)
	}
	selected := startExporter(t, plugin, "-l", "app=none")
	if metrics := selected.await(`up 1`); strings.Contains(metrics, `lease=`) {
		t.Errorf("an election that was not selected is served:\n%s", metrics)
	}
	selected.Await("No elections found")

	plugin.Run("exporter", "--listen", named.address).Exits(1).Says("cannot serve metrics: .*; choose another address with --listen")
	plugin.Run("exporter", "--listen", "9877").Exits(1).Says("give HOST:PORT")
	plugin.Run("exporter", "--listen=127.0.0.1:0", "crat").Exits(1).Says("crat")
	plugin.Run("exporter", "-h").Says(`default "127\.0\.0\.1:\d+"`)
}

func TestExporterCountsTheHandoversOfALeaderForLife(t *testing.T) {
	env, plugin := setUp(t)
	e := startExporter(t, plugin)
	e.await(`up 1`)
	locks := env.Client.CoreV1().ConfigMaps(env.Namespace)
	for handovers, name := range []string{"op-a", "op-b", "op-c"} {
		pod, err := env.Client.CoreV1().Pods(env.Namespace).Create(t.Context(), &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "main"}}},
		}, metav1.CreateOptions{})
		check(t, err)
		_, err = locks.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
			Name: "op-lock", OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: name, UID: pod.UID}},
		}}, metav1.CreateOptions{})
		check(t, err)
		e.await(`election_holder_info{holder="`+name+`".*`, fmt.Sprintf(`election_handovers_total.* %d`, handovers))
		check(t, locks.Delete(t.Context(), "op-lock", metav1.DeleteOptions{}))
		e.awaitNone(`lease="op-lock"`)
	}
}

func TestExporterIsDownOnAWrongPath(t *testing.T) {
	env, _ := setUp(t)
	config := rest.CopyConfig(env.Config)
	config.Host += "/wrong"
	e := startExporter(t, clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(config)})
	e.Await("Blind .*404 Not Found")
	e.await(`up 0`)
}
