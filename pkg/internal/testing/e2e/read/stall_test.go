//go:build unix

package read_test

import (
	"syscall"
	"testing"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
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
	time.Sleep(7 * time.Second) // The length of the stall is the fault.
	resume()
	ls.Exits(0).Says(`^cart .* (Expired|Unknown)$`)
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
