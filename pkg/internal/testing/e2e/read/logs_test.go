package read_test

import (
	"strings"
	"testing"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

func TestLogsFollowTheLeader(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	fleet := env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 2, Events: true, RestartDelay: time.Minute})
	first, plugin := env.Leader(fleet), clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(env.Config)}
	const acquired = `Successfully acquired lease`

	plugin.Run("logs", "deploy/cart").Exits(0).Says("Log of the leader: pod .*/"+first.Name+", container manager", `^I\d{4} .*Attempting`, acquired)
	plugin.Run("logs", "cart", "--tail=1", "--timestamps").Exits(0).Says(`^\d{4}-.*Z I\d{4} .*` + acquired).NeverSays("Attempting")
	plugin.Run("logs", "cart", "-c", "other").Exits(1).Says("container other is not valid")
	plugin.Run("logs", "cart", "--previous").Exits(1).Says("no earlier leader is known")
	plugin.Run("logs", "cart", "-f", "--previous").Exits(1).Says("either --follow or --previous")

	follow := plugin.Start("logs", "cart", "-f").Await(acquired)
	first.Kill()
	second := env.Successor(fleet, first)
	follow.Await("Log of the new leader: pod .*/"+second.Name, "(?s)"+acquired+".*"+acquired)
	if n := strings.Count(follow.Interrupt().Exits(0).Stdout(), acquired); n != 2 {
		t.Errorf("the elections are printed %d times, want 2: %s", n, follow)
	}

	plugin.Run("logs", "cart", "--previous").Exits(0).Says("last leader: pod .*/"+first.Name, acquired)
	if err := first.Delete(t.Context()); err != nil {
		t.Fatal(err)
	}
	plugin.Run("logs", "cart", "--previous").Exits(1).Says("pod " + first.Name + ", is gone, and its log with it")
}

func TestNamesAreFoundInAllNamespaces(t *testing.T) {
	t.Parallel()
	one, other := suite.Env(t), suite.Env(t)
	name, plugin := "only-"+one.Namespace, clitest.Plugin{T: t, Kubeconfig: one.Kubeconfig}
	leader := one.Leader(one.Fleet(lab.FleetOptions{Lock: name, Replicas: 1, Timings: lab.DefaultTimings()}))

	for _, ref := range []string{name, "deploy/" + name} {
		plugin.Run("who", ref, "-A").Exits(0).Says("^pod/"+leader.Name+"$", "in namespace "+one.Namespace)
		plugin.Run("logs", ref, "-A").Exits(0).Says("acquired lease")
	}
	other.Leader(other.Fleet(lab.FleetOptions{Lock: name, Replicas: 1, Timings: lab.DefaultTimings()}))
	for _, command := range []string{"who", "logs"} {
		plugin.Run(command, name, "-A").Exits(1).Says(one.Namespace+"/"+name, other.Namespace+"/"+name, "-n")
	}
	plugin.Run("describe", name, "-A").Exits(0).Says("^Namespace: +"+one.Namespace, "^Namespace: +"+other.Namespace)
	plugin.Run("who", "no-such-election", "-A").Exits(1).Says("not found")
}
