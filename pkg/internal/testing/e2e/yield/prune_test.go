package yield_test

import (
	"context"
	"os/exec"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

// leaveBehind gives the stage's election a stale lock of another kind.
func (s *stage) leaveBehind(kind lab.LockKind) {
	old := s.Fleet(lab.FleetOptions{Lock: "cart", Workload: "cart-old", Kind: kind, Replicas: 1})
	s.Leader(old)
	old.Stop()
}

func (s *stage) awaitListing(pattern string) {
	labtest.Eventually(s.t, func(context.Context) error { return s.Run("ls").Match(pattern) })
}

func (s *stage) patchConfigMap(patch string) *corev1.ConfigMap {
	return must(s.Client.CoreV1().ConfigMaps(s.Namespace).Patch(s.t.Context(), "cart", types.MergePatchType, []byte(patch), metav1.PatchOptions{}))
}

func TestPruneRemovesALeftoverRestorably(t *testing.T) {
	s := setUp(t, lab.FleetOptions{Replicas: 1})
	s.Run("prune", "--yes").Exits(0).Says("No leftover locks")
	s.Run("prune", "cart", "--yes").Exits(1).Says("would give two leaders")
	s.leaveBehind(lab.Endpoints)
	s.awaitListing(`\(stale\)`)
	s.Run("prune").Exits(1).Says("give --yes")
	s.Run("prune", "--dry-run=server").Exits(0).Says(`endpoints/cart +delete +not renewed`, `server dry run`)

	backup := s.Run("prune", "--yes").Exits(0).Stdout()
	s.Run("ls").Says(`^cart +Lease .* Held$`)
	restore := exec.Command(s.Binaries.Path("kubectl"), "--kubeconfig", s.Cluster.Kubeconfig, "--cache-dir", t.TempDir(), "create", "-f", "-")
	restore.Stdin = strings.NewReader(backup)
	if output, err := restore.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s\n%s", err, output, backup)
	}
	s.Run("ls").Says(`^cart +Lease,Endpoints .*cart-old`)
	s.untouched()
}

func TestPruneKeepsDataAndWhatChanges(t *testing.T) {
	s := setUp(t, lab.FleetOptions{Replicas: 1})
	s.leaveBehind(lab.ConfigMap)
	s.patchConfigMap(`{"data":{"password":"hunter2"}}`)
	s.awaitListing(`\(stale\)`)

	c := s.Start("prune", "--yes").Await("remove the annotation")
	s.patchConfigMap(`{"metadata":{"annotations":{"other":"kept"}}}`)
	c.Exits(1).Says("changed while it was being watched")

	s.Run("prune", "--yes").Exits(0).Says("^# To restore: kubectl annotate configmap/cart").NeverSays("hunter2")
	if cm := s.patchConfigMap(`{}`); len(cm.Annotations) != 1 || cm.Annotations["other"] != "kept" || cm.Data["password"] != "hunter2" {
		t.Errorf("what is left: %v", cm)
	}
}

func TestPruneTakesAnAbandonedLockOnlyByName(t *testing.T) {
	s := setUp(t, lab.FleetOptions{Replicas: 1})
	s.fleet.Stop()
	s.awaitListing("Expired")
	s.Run("prune", "--yes").Exits(0).Says("No leftover locks")
	s.Run("prune", "cart", "--yes").Exits(0).Says("^kind: Lease", "lease/cart pruned")
	s.Run("ls").Says("No elections found")
}

func TestPruneDoesNotClaimWhatAFinalizerKeeps(t *testing.T) {
	s := setUp(t, lab.FleetOptions{Replicas: 1})
	s.leaveBehind(lab.ConfigMap)
	s.patchConfigMap(`{"metadata":{"finalizers":["example.com/backup"]}}`)
	s.awaitListing(`\(stale\)`)
	s.Run("prune", "--dry-run=server").Exits(0).Says("Warning: .*example.com/backup").NeverSays("pruned")
	s.Run("prune", "--yes").Exits(1).Says("marked for deletion, and stays .*example.com/backup").NeverSays("pruned")
	if s.patchConfigMap(`{}`).DeletionTimestamp == nil {
		t.Error("it was not marked for deletion")
	}
}
