package read_test

import (
	"testing"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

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
