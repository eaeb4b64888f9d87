package read_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

func changes(t *testing.T, c *clitest.Command) (all []report.Change) {
	t.Helper()
	for line := range strings.Lines(c.Stdout()) {
		var change report.Change
		if err := json.Unmarshal([]byte(line), &change); err != nil {
			t.Fatalf("%v: %s", err, c)
		}
		all = append(all, change)
	}
	return all
}

func TestWatchFollowsAnElection(t *testing.T) {
	for _, kind := range []lab.LockKind{lab.Lease, lab.ConfigMap, lab.ConfigMapLease} {
		t.Run(string(kind), func(t *testing.T) {
			env, plugin := setUp(t)
			fleet := env.Fleet(lab.FleetOptions{Lock: "cart", Kind: kind, ReleaseOnCancel: true})
			first := env.Leader(fleet)
			text, machine := plugin.Start("watch").Await("cart +Held +"+first.Name+" leads"), plugin.Start("watch", "cart", "-o", "json").Await("Observed")

			first.Terminate()
			second := env.Successor(fleet, first)
			text.Await(`Released +`+first.Name+" released", `Elected +`+second.Name+` leads after no leader for \d`)
			fleet.Stop()
			text.Await(`^\d{4}-\d\d-\d\dT\S+Z +cart +Expired +` + second.Name + ` stopped renewing; no leader for up to [4-9]\.`)

			var types []string
			all := changes(t, machine.Await("Expired").Interrupt().Exits(0))
			for _, c := range all {
				if c.Metadata.Name != "" {
					types = append(types, string(c.Type))
				}
			}
			if got := strings.Join(types, " "); got != "Observed Released Elected Expired" {
				t.Fatalf("changes: %s", machine)
			}
			if c := all[2]; c.From != first.Term.Identity || c.To != second.Term.Identity || c.FromPod != first.Name || c.ToPod != second.Name || c.LeaderlessSeconds == nil || c.Metadata.Namespace != env.Namespace {
				t.Errorf("election: %+v", c)
			}
		})
	}
}

func TestWatchReportsASplitBrainAndItsEnd(t *testing.T) {
	env, plugin := setUp(t)
	stays := env.Leader(env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 1}))
	watch := plugin.Start("watch").Await("Held")
	old := env.Fleet(lab.FleetOptions{Lock: "cart", Kind: lab.ConfigMap, Replicas: 1})
	watch.Await(`SplitBrain +two leaders: ` + stays.Name + ".* " + env.Leader(old).Name + " holds")
	old.Stop()
	watch.Await(`Resolved +only ` + stays.Name).NeverSays("Expired")
}

func TestWatchDoesNotPoll(t *testing.T) {
	env, _ := setUp(t)
	env.Leader(env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 1, Timings: lab.Timings{LeaseDuration: 15e9, RenewDeadline: 10e9, RetryPeriod: 2e8}}))
	var requests atomic.Int32
	proxy := env.Proxy(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.Contains(r.URL.Path, "/namespaces/") && !r.URL.Query().Has("watch") {
				requests.Add(1)
			}
			next.ServeHTTP(w, r)
		})
	})
	clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(proxy.Config)}.Start("watch", "--renewals").Await(`(?s)(Renewed.*){15}`)
	if n := requests.Load(); n != 4 {
		t.Errorf("%d reads, want one list of each kind, and the leader's pod", n)
	}
}

func TestWatchFollowsLocksWithoutExpiry(t *testing.T) {
	env, plugin := setUp(t)
	pod := putPod(t, env, "op-a")
	watch := plugin.Start("watch").Await("No elections found")
	putConfigMap(t, env, corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Name: "op-lock", OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID}},
	}})
	putConfigMap(t, env, corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "leaders"}, Data: map[string]string{"leader.id.cron": "op-a"}})
	watch.Await(`op-lock +Elected +op-a`, `leaders:cron +Elected +op-a`)

	pod.Status.Phase, pod.Status.Reason = corev1.PodFailed, "Evicted"
	must(env.Client.CoreV1().Pods(env.Namespace).UpdateStatus(t.Context(), pod, metav1.UpdateOptions{}))
	plugin.Run("ls").Says(`^op-lock +ConfigMap +op-a \(evicted\) .* Stuck$`)
	watch.Await(`op-lock +Stuck +pod op-a is evicted`)
	if err := env.Client.CoreV1().ConfigMaps(env.Namespace).Delete(t.Context(), "op-lock", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	watch.Await(`op-lock +Deleted`)
}
