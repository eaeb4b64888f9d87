package read_test

import (
	"context"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

func TestListByNodeAndZone(t *testing.T) {
	t.Parallel()
	env, other := suite.Env(t), suite.Env(t)
	here, there := lab.Node{Name: "a-" + env.Namespace, Zone: "a-" + env.Namespace}, lab.Node{Name: "b-" + env.Namespace, Zone: "b-" + env.Namespace}
	on := func(env *labtest.Env, name string, node lab.Node) {
		env.Leader(env.Fleet(lab.FleetOptions{Lock: name, Replicas: 1, Nodes: []lab.Node{node}, Timings: lab.DefaultTimings()}))
	}
	on(env, "cart", here)
	on(env, "mail", there)
	on(other, "search", here)
	plugin := clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(env.Config)}

	plugin.Run("ls", "--node", here.Name).Exits(0).Says("^cart ", "in other namespaces.*"+other.Namespace+"/search", "ls -A --node="+here.Name).NeverSays("mail")
	plugin.Run("ls", "-A", "--zone", here.Zone).Exits(0).Says(" cart ", " search ").NeverSays(" mail ")
	plugin.Run("ls", "--node", here.Name, "--zone", there.Zone).Exits(0).Says("^cart ", "^mail ")
	plugin.Run("ls", "--node", "typo").Exits(1).Says("node typo does not exist")
	plugin.Run("ls", "--node=").Exits(1).Says("need a name")
}

func TestListAndWatch(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	fleet := env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 2, ReleaseOnCancel: true, RestartDelay: time.Minute})
	first, plugin := env.Leader(fleet), clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(env.Config)}
	table := plugin.Start("ls", "-w", "-o", "wide").Await("^cart +Lease +" + first.Name + " .*Held +" + first.Node)
	objects := plugin.Start("ls", "-w", "-o", "json").Await(`"pod": "` + first.Name)

	first.Terminate()
	second := env.Successor(fleet, first)
	table.Await("^cart +Lease +" + second.Name + " .*Held +" + second.Node)
	objects.Await(`(?s)"leader".*"leader"`).Interrupt().Exits(0).NeverSays(`"List"`)
	fleet.Stop()
	if err := env.Client.CoordinationV1().Leases(env.Namespace).Delete(t.Context(), "cart", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	if out := table.Await("^cart .*Deleted").Interrupt().Exits(0).Stdout(); strings.Count(out, "LEADER") != 1 || strings.Count(out, " Held ") != 2 {
		t.Errorf("want one header, and a row for each leader but none for a renewal: %s", table)
	}
}

func TestWaitForAll(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	plugin := clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(env.Config)}
	plugin.Run("wait").Exits(1).Says("give names, --all or --selector")
	plugin.Run("wait", "--all").Exits(1).Says("no elections found")

	env.Leader(env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 1, Timings: lab.DefaultTimings()}))
	label := []byte(`{"metadata":{"labels":{"team":"` + env.Namespace + `"}}}`)
	if _, err := env.Client.CoordinationV1().Leases(env.Namespace).Patch(t.Context(), "cart", types.MergePatchType, label, metav1.PatchOptions{}); err != nil {
		t.Fatal(err)
	}
	mail := env.Fleet(lab.FleetOptions{Lock: "mail", Replicas: 1})
	env.Leader(mail)
	mail.Stop()
	labtest.Eventually(t, func(context.Context) error { return plugin.Run("ls").Match("^mail .*Expired") })

	plugin.Run("wait", "-A", "-l", "team="+env.Namespace).Exits(0).Says("^" + env.Namespace + "/cart condition met").NeverSays("mail")
	plugin.Run("wait", "--all", "--timeout=3s").Exits(1).Says("^cart condition met", "timed out .*/mail")
	wait := plugin.Start("wait", "--all", "--timeout=1m").Await("^cart condition met")
	env.Fleet(lab.FleetOptions{Lock: "mail", Replicas: 1})
	wait.Exits(0).Says("^mail condition met")
}
