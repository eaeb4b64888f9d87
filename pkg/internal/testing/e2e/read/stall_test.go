//go:build unix

package read_test

import (
	"context"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

func TestAStalledEtcdGivesNoOldAnswer(t *testing.T) {
	t.Parallel()
	env := labtest.Private(t, lab.Options{})
	putPod(t, env, "cart-0")
	putLease(t, env, "cart", "cart-0", lasting(4))
	plugin := clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(env.Config)}
	resume := must(env.StallEtcd())
	defer resume()

	ls := plugin.Start("ls")
	// It ends while etcd is still stopped, so it has kept its timeout.
	plugin.Run("wait", "cart", "--timeout=1s").Exits(1).Says("timed out after 1s .*did not answer").NeverSays("not found")
	time.Sleep(6 * time.Second) // The length of the stall is the fault.
	resume()
	// On a busy machine the stall may have lasted until ls gave up.
	ls.Wait().Says(`^cart .* (Expired|Unknown)$|^error: .*etcd fails`)
}

func TestARenewalThatEtcdStoresLateIsNoSignOfLife(t *testing.T) {
	t.Parallel()
	env := labtest.Private(t, lab.Options{})
	putPod(t, env, "cart-0")
	putLease(t, env, "cart", "cart-0", lasting(12))
	putLease(t, env, "mail", "cart-0", lasting(30))
	wait := clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(env.Config)}.Start("wait", "cart", "mail", "--timeout=2m")
	labtest.Eventually(t, func(context.Context) error { // This shows that it watches.
		renew(t, env, env.Namespace, "mail")
		return wait.Match("^mail condition met")
	})

	time.AfterFunc(6*time.Second, must(env.StallEtcd())) // The length of the stall is the fault.
	renew(t, env, env.Namespace, "cart")
	if err := env.Client.CoordinationV1().Leases(env.Namespace).Delete(t.Context(), "mail", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	wait.Await("waiting for .*/mail again").NeverSays("cart condition met")
}

func TestEveryCommandSaysThatEtcdStalls(t *testing.T) {
	t.Parallel()
	env := labtest.Private(t, lab.Options{})
	putPod(t, env, "cart-0")
	putLease(t, env, "cart", "cart-0", lasting(1))
	plugin := clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(env.Config)}
	reader := clitest.Plugin{T: t, Kubeconfig: env.User(mayRead("coordination.k8s.io", "leases")).Kubeconfig}
	_, withoutReadyz := through(t, env, lab.When(func(r *http.Request) bool { return r.URL.Path == "/readyz" }, lab.Status(http.StatusForbidden, 0)))
	resume := must(env.StallEtcd())
	defer resume()

	var others []*clitest.Command
	for _, args := range []string{
		"ls", "ls -A -o json", "describe cart", "who cart", "logs cart", "snapshot", "timeline", "watch",
		"yield cart --yes", "prune --dry-run", "doctor --ignore api-unavailable",
	} {
		others = append(others, plugin.Start(strings.Fields(args)...))
	}
	wait, patient := plugin.Start("wait", "cart", "--timeout=5m"), plugin.Start("ls", "--request-timeout=5m")
	exporter, unknown := plugin.Start("exporter", "--listen=127.0.0.1:0"), withoutReadyz.Start("doctor")

	const waiting, etcdFails = `Waiting for https://\S+: no answer in \d+s to GET /api`, `/readyz says that etcd fails: "\[-\]etcd failed`
	for _, doctor := range []*clitest.Command{plugin.Start("doctor", "-A"), plugin.Start("doctor", "cart"), plugin.Start("doctor", "--all-contexts"), reader.Start("doctor")} {
		doctor.Exits(2).Says(waiting, etcdFails, `^ERROR api-unavailable in the cluster \(cause: etcd\)`, "not checked: Leases").NeverSays("no-leader", "not found", "No elections")
	}
	list := clitest.JSON[report.List[report.Finding]](plugin.Run("doctor", "-o", "json").Exits(2))
	if len(list.Items) != 1 || list.Items[0].Code != "api-unavailable" || len(list.NotChecked) == 0 {
		t.Errorf("got %+v", list)
	}
	unknown.Exits(2).Says(`^ERROR api-unavailable in the cluster$`, `does not say whether etcd works \(403 Forbidden\)`)
	for _, c := range others {
		c.Exits(1).Says("^"+waiting, "^error: .*"+etcdFails)
	}

	wait.Await(waiting, "will keep trying: .*"+etcdFails)
	exporter.Await(waiting, "Blind .*"+etcdFails)
	resume()
	patient.Exits(0).Says(waiting, etcdFails, "^cart ")
}

func TestAnAnswerThatIsAlwaysLateIsUnknown(t *testing.T) {
	env, _ := setUp(t)
	env.Leader(env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 1}))
	putLease(t, env, "long", "x")
	_, plugin := through(t, env, lab.When(lab.Reads("leases"), lab.DelayAnswer(7*time.Second)))
	plugin.Run("ls").Exits(0).Says(`^cart .* Unknown$`, `^long .* Held$`, `the API server took \d+s to answer`)
}

func TestASuspendedWatchSaysSo(t *testing.T) {
	env, plugin := setUp(t)
	plugin.Binary = binary(t)
	fleet := env.Fleet(lab.FleetOptions{Lock: "cart", ReleaseOnCancel: true, RestartDelay: time.Hour})
	first := env.Leader(fleet)
	watch := plugin.Start("watch", "-o", "json").Await("Observed")

	watch.Signal(syscall.SIGSTOP)
	time.Sleep(3 * time.Second) // The length of the pause is the fault.
	first.Terminate()
	second := env.Successor(fleet, first)
	resumed := time.Now()
	watch.Signal(syscall.SIGCONT)

	all := changes(t, watch.Await("Elected").Interrupt())
	if len(all) < 4 || all[1].Type != history.Blind || all[2].Type != history.Sighted || !all[3].Missed || all[3].To != second.Term.Identity || all[3].LeaderlessSeconds != nil {
		t.Fatalf("want Blind, Sighted and a missed election: %s", watch)
	}
	if resumed.Sub(all[1].Time) < 2*time.Second {
		t.Errorf("Blind is dated %s, and not at the start of the pause, which ended at %s", all[1].Time, resumed)
	}
}
