package lab

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/steer"
)

// InstallSteering applies a steering policy as an administrator would, and returns once
// it is in force. It may be called more than once.
func (c *Cluster) InstallSteering(ctx context.Context, policy string) error {
	return c.changeSteering(ctx, policy, true, "apply", "--server-side", "--validate=false")
}

// RemoveSteering undoes [Cluster.InstallSteering].
func (c *Cluster) RemoveSteering(ctx context.Context, policy string) error {
	return c.changeSteering(ctx, policy, false, "delete", "--ignore-not-found")
}

func (c *Cluster) changeSteering(ctx context.Context, policy string, inForce bool, args ...string) error {
	kubectl := exec.CommandContext(ctx, c.Binaries.Path("kubectl"),
		append(args, "-f", "-", "--kubeconfig", c.Kubeconfig, "--cache-dir", filepath.Join(c.Dir, "kubectl-cache"))...)
	kubectl.Stdin = strings.NewReader(policy)
	if output, err := kubectl.CombinedOutput(); err != nil {
		return fmt.Errorf("kubectl %s: %w\n%s", args[0], err, output)
	}

	leases := c.Client.CoordinationV1().Leases(metav1.NamespaceDefault)
	lease, err := leases.Create(ctx, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{GenerateName: "probe-"}}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	lease.Annotations = map[string]string{steer.ProbeKey: "true"}
	err = retry(ctx, func(ctx context.Context) error {
		if _, err := leases.Update(ctx, lease, metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}}); apierrors.IsForbidden(err) != inForce {
			return errors.Join(errors.New("the change of the policy has not taken effect"), err)
		}
		return nil
	})
	return errors.Join(err, leases.Delete(ctx, lease.Name, metav1.DeleteOptions{}))
}

// UsualStartUp stands for the time that a real program needs before it campaigns. A pod's
// status has whole seconds, so without it a first term seems to begin with its container.
const UsualStartUp = 1100 * time.Millisecond
