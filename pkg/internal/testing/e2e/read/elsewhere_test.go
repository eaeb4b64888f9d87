package read_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

func TestElectionsAmongNodeHeartbeats(t *testing.T) {
	t.Parallel()
	env := labtest.Private(t, lab.Options{})
	const namespace = corev1.NamespaceNodeLease
	there := func(l *coordinationv1.Lease) { l.Namespace = namespace }
	putLease(t, env, "k0s-endpoint-reconciler", "a", there)
	var watches sync.Map
	_, plugin := through(t, env, lab.When(lab.Watches("leases"), func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			watches.Store(r.URL.Query().Get("fieldSelector"), true)
			next.ServeHTTP(w, r)
		})
	}))

	for _, nodes := range []int{2, 250} {
		for i := range nodes {
			name := fmt.Sprintf("worker-%d-%d", nodes, i)
			putLease(t, env, name, name, there)
		}
		eventually(t, plugin, []string{"ls", "-A"}, `^kube-node-lease +k0s-endpoint-reconciler .* Held$`).NeverSays("worker")
		plugin.Run("doctor", "-A", "--observe=0").Says("1 election")
		watches.Clear()
		watch := plugin.Start("watch", "-A", "--renewals").Await("kube-node-lease/k0s-endpoint-reconciler +Held")
		renew(t, env, namespace, "k0s-endpoint-reconciler")
		watch.Await("k0s-endpoint-reconciler +Renewed").Interrupt().NeverSays("worker")
		if _, all := watches.Load(""); all != (nodes == 2) {
			t.Errorf("with %d nodes, the heartbeats are watched: %t", nodes, all)
		}
	}
}

func TestAWorkloadsFlinkLockInAnotherNamespace(t *testing.T) {
	env, plugin := setUp(t)
	other := suite.Env(t)
	// The holder is looked for in all namespaces, so its name must be unlike any other test's.
	workload := "flink-" + env.Namespace
	pod := workload + "-0"
	putPod(t, env, pod, func(p *corev1.Pod) {
		p.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "StatefulSet", Name: workload, UID: "1", Controller: ptr.To(true)}}
	})
	now := time.Now().UTC().Format(metav1.RFC3339Micro)
	putConfigMap(t, other, corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Name: "job-cluster-config-map", Labels: map[string]string{"type": "flink-native-kubernetes"},
		Annotations: map[string]string{annotation: fmt.Sprintf(`{"holderIdentity":%q,"leaseDuration":3600.0,"acquireTime":%q,"renewTime":%[2]q,"leaderTransitions":0}`, pod, now)},
	}})
	eventually(t, plugin, []string{"ls", "sts/" + workload}, "^"+other.Namespace+" +job-cluster-config-map .* Held$")
}
