//go:build unix

package doctor_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/diagnose"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

// ofLoss has the codes under which a loss is reported: an error with its cause hides it.
func ofLoss() []diagnose.Code {
	return []diagnose.Code{"lost-lease", "no-leader", "rbac-denied"}
}

// awaitCause runs doctor until a finding with one of the codes has the cause, and returns it.
func awaitCause(t *testing.T, plugin clitest.Plugin, codes []diagnose.Code, cause electorlog.Cause, args ...string) (found report.Finding) {
	t.Helper()
	labtest.Eventually(t, func(context.Context) error {
		doctor := plugin.Run(append([]string{"doctor", "-o", "json", "--observe=0"}, args...)...)
		if doctor.Stdout() != "" {
			for _, found = range clitest.JSON[report.List[report.Finding]](doctor).Items {
				if slices.Contains(codes, found.Code) && found.Cause == cause {
					return nil
				}
			}
		}
		return fmt.Errorf("want %s with the cause %s: %s", codes, cause, doctor)
	})
	return found
}

func leaseRights() rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{"coordination.k8s.io"}, Resources: []string{"leases"}, Verbs: []string{"get", "create", "update"}}
}

func TestCauseIsWithdrawnRBAC(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	user := env.User(leaseRights())
	fleet := env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 1, Config: user.Config})
	leader := env.Leader(fleet)
	if err := env.Client.RbacV1().RoleBindings(env.Namespace).DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}); err != nil {
		t.Fatal(err)
	}

	plugin := admin(t, env)
	lost := awaitCause(t, plugin, ofLoss(), electorlog.Forbidden)
	if !strings.Contains(lost.Evidence[0], "log of pod "+leader.Name) || !strings.Contains(lost.Evidence[0], user.Name) {
		t.Errorf("the evidence is not the elector's line: %q", lost.Evidence)
	}

	// A snapshot has the cause, and no line.
	saved := plugin.Run("snapshot").Exits(0).NeverSays("is forbidden", "leaderelection").Stdout()
	awaitCause(t, clitest.Plugin{T: t, Stdin: saved}, ofLoss(), electorlog.Forbidden, "-f", "-")

	// Without the right to read logs, the loss is still found.
	reader := env.User(rbacv1.PolicyRule{APIGroups: []string{"", "coordination.k8s.io"}, Resources: []string{"leases", "pods"}, Verbs: []string{"get", "list"}})
	limited := clitest.Plugin{T: t, Kubeconfig: reader.Kubeconfig}
	limited.Run("doctor", "--observe=0").Says("^WARNING lost-lease .*/cart$", "Forbidden, so not checked: .*logs")
	limited.Run("describe", "cart").Exits(0).Says(`cannot read pods/log .*\(forbidden\)`)
}

func TestCauseIsDeletedLease(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	// The proxy keeps the leader from making the Lease again before its standby does.
	proxy := env.Proxy()
	terms := new(lab.Terms)
	first := env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 1, Config: proxy.Config, Terms: terms})
	env.Leader(first)
	env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 1, Terms: terms})
	proxy.Inject(lab.When(lab.Reads("leases"), lab.Delay(1500*time.Millisecond)))
	if err := env.Client.CoordinationV1().Leases(env.Namespace).Delete(t.Context(), "cart", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	awaitCause(t, admin(t, env), ofLoss(), electorlog.LockDeleted)
}

func TestCauseIsCutConnection(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	proxy := env.Proxy()
	leader := env.Leader(env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 1, Config: proxy.Config}))
	proxy.Stop()

	plugin := admin(t, env)
	awaitCause(t, plugin, ofLoss(), electorlog.Unreachable, "deploy/cart")
	plugin.Run("describe", "cart").Exits(0).Says("^Last Leaders: +" + leader.Name + ` from .* until .*: lost the lock \(cause: unreachable\)`)
	plugin.Run("timeline").Exits(0).Says("/cart +A+", ` lost the lock +unreachable `, "is rebuilt from")
	plugin.Run("timeline", "deploy/cart", "--since", "5m", "-o", "json").Exits(0).Says(`"type":"Ended".*"cause":"unreachable"`)
}

// An elector gives up before the API server says that etcd is at fault, so its log shows
// timeouts. That many have them at once is what points at the API server and etcd.
func TestStoppedEtcdIsOneStall(t *testing.T) {
	t.Parallel()
	env := labtest.Private(t, lab.Options{})
	var leaders []lab.Leader
	for _, name := range []string{"cart", "mail", "search"} {
		leaders = append(leaders, env.Leader(env.Fleet(lab.FleetOptions{Lock: name, Replicas: 1, Nodes: []lab.Node{{Name: "node-" + name}}})))
	}
	resume, err := env.StallEtcd()
	if err != nil {
		t.Fatal(err)
	}
	defer resume()
	labtest.Eventually(t, func(context.Context) error {
		if i := slices.IndexFunc(leaders, func(l lab.Leader) bool { return l.Restarts() == 0 }); i >= 0 {
			return fmt.Errorf("%s has not restarted", leaders[i].Name)
		}
		return nil
	})
	resume()

	plugin := admin(t, env)
	awaitCause(t, plugin, []diagnose.Code{"api-stall"}, electorlog.Timeout, "-A")
	plugin.Run("doctor", "-A", "--observe=0").Says("3 leaders lost their locks", "API server and etcd").NeverSays("lost-lease")
}

func TestNeverElectedIsFoundWithoutItsName(t *testing.T) {
	t.Parallel()
	env := labtest.Private(t, lab.Options{})
	// No flag names the lock, and the pod's own account is not the one that is denied.
	env.Fleet(lab.FleetOptions{Lock: "4f2a.example.com", Workload: "cart", Replicas: 1, Config: env.User().Config, EditTemplate: func(pod *corev1.PodTemplateSpec) {
		pod.Spec.Containers[0].Args = []string{"--leader-elect"}
	}})
	role := &rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Name: "elects"}, Rules: []rbacv1.PolicyRule{leaseRights()}}
	if _, err := env.Client.RbacV1().Roles(env.Namespace).Create(t.Context(), role, metav1.CreateOptions{}); err != nil {
		t.Fatal(err)
	}
	if _, err := env.Client.RbacV1().RoleBindings(env.Namespace).Create(t.Context(), &rbacv1.RoleBinding{
		ObjectMeta: role.ObjectMeta, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: role.Name},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: "default", Namespace: env.Namespace}},
	}, metav1.CreateOptions{}); err != nil {
		t.Fatal(err)
	}
	if f := awaitCause(t, admin(t, env), []diagnose.Code{"never-elected"}, electorlog.Forbidden, "-A"); f.Metadata.Name != "cart" || !strings.Contains(f.Message, "4f2a.example.com") {
		t.Errorf("got %+v", f)
	}
}

func TestYieldIsNoLossAndHealthCostsNoLog(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	fleet := env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 2, Timings: lab.Timings{LeaseDuration: 8 * time.Second, RenewDeadline: 5 * time.Second, RetryPeriod: 500 * time.Millisecond}, RestartDelay: time.Minute})
	leader, plugin := env.Leader(fleet), admin(t, env)
	for _, command := range [][]string{{"doctor"}, {"describe", "cart"}, {"snapshot"}, {"timeline"}} {
		plugin.Run(command...).Exits(0)
	}
	if n := fleet.Pods[0].LogRequests() + fleet.Pods[1].LogRequests(); n > 0 {
		t.Errorf("a healthy election cost %d requests for logs", n)
	}

	plugin.Run("yield", "cart", "--yes", "--timeout=1m").Exits(0)
	plugin.Run("doctor").Exits(0).NeverSays("lost-lease")
	plugin.Run("describe", "cart").Says(leader.Name + ".*stepped down for kubectl leader yield")
}
