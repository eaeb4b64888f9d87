//go:build interop

package interop

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

// Before 1.25, the time in managedFields stays at a leader's first write. That
// shows only once the leader has led for longer than its term.
func TestInteropControllerManagersOnOldAndNewServers(t *testing.T) {
	t.Parallel()
	old := program(t, "OLD_SERVER_ASSETS", "a folder with kube-apiserver and kube-controller-manager 1.24")
	for name, test := range map[string]struct{ apiServer, controllerManager string }{
		"1.24":    {filepath.Join(old, "kube-apiserver"), filepath.Join(old, "kube-controller-manager")},
		"current": {},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			env := labtest.Private(t, lab.Options{APIServer: test.apiServer})
			fleet := env.Component(lab.ComponentOptions{
				Binary: test.controllerManager, Namespace: metav1.NamespaceSystem, Timings: lab.DefaultTimings(), RestartDelay: staysDown,
			})
			first := env.Leader(fleet)
			for _, age := range []time.Duration{20 * time.Second, 40 * time.Second, time.Minute} {
				awaitTermOf(t, env, fleet, age)
			}

			plugin := clitest.Plugin{T: t, Kubeconfig: env.Kubeconfig}
			held := `kube-controller-manager +Lease +` + first.Name + ` +1?\ds .*Held$`
			plugin.Run("ls", "-A").Exits(0).Says(held)
			plugin.Run("ls", fleet.Lock, "-n", fleet.Namespace).Exits(0).Says(held)
			plugin.Run("doctor", "-A").Exits(0).NeverSays("no-leader", "clock-skew", "abandoned-lock")
			plugin.Run("wait", fleet.Lock, "-n", fleet.Namespace, "--for=leader", "--timeout=1m").Exits(0).Says(first.Name)
			plugin.Run("prune", fleet.Lock, "-n", fleet.Namespace, "--dry-run=client").NeverSays("expired")

			saved, err := exec.CommandContext(t.Context(), env.Binaries.Path("kubectl"), "--kubeconfig", env.Kubeconfig, "--cache-dir", t.TempDir(),
				"get", "leases,pods", "-A", "-o", "yaml", "--show-managed-fields").Output()
			if err != nil {
				t.Fatal(err)
			}
			clitest.Plugin{T: t, Stdin: string(saved)}.Run("ls", "-f", "-", "--at", "now").Exits(0).Says(held)

			watch := plugin.Start("watch", "-A").Await(`kube-controller-manager +Held`)
			plugin.Run("yield", fleet.Lock, "-n", fleet.Namespace, "--yes").Exits(0)
			second := env.Successor(fleet, first)
			watch.Await(`Elected +\S*` + second.Node).NeverSays(`Expired +\S*` + first.Node)
			labtest.NoOverlap(t, fleet.Terms)

			second.Kill()
			watch.Await(`Expired +\S*` + second.Node)
			labtest.Eventually(t, func(context.Context) error {
				if ls := plugin.Run("ls", "-A", "--state=Expired", "-o", "name"); ls.Stdout() == "" {
					return fmt.Errorf("not Expired: %s", ls)
				}
				return nil
			})
			plugin.Run("wait", fleet.Lock, "-n", fleet.Namespace, "--for=leader", "--timeout=2s").Exits(1)
		})
	}
}

// awaitTermOf waits until the leader has renewed so long after it took the Lease.
func awaitTermOf(t *testing.T, env *labtest.Env, fleet *lab.Fleet, age time.Duration) {
	t.Helper()
	labtest.Eventually(t, func(ctx context.Context) error {
		lease, err := env.Client.CoordinationV1().Leases(fleet.Namespace).Get(ctx, fleet.Lock, metav1.GetOptions{})
		if err == nil && lease.Spec.RenewTime.Sub(lease.Spec.AcquireTime.Time) < age {
			return fmt.Errorf("it has not led for %s yet", age)
		}
		return err
	})
}
