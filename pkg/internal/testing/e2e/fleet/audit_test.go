package fleet_test

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/failover"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

func TestAuditHasOneRowForTheSameController(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	env.Leader(env.Fleet(steady("mail")))
	k := newKubeconfig(t)
	k.add("prod-a", env.Config, env.Namespace)
	k.add("prod-b", env.Proxy().Config, env.Namespace)
	plugin := k.plugin()

	c := plugin.Run("audit", "--all-contexts").Exits(0).Says("^2 of 2 +"+env.Namespace+" +mail +deployment/mail +0 .*no-standby", "scale deployment/mail --replicas=2 .*prod-a")
	if n := strings.Count(c.Stdout(), "WARNING no-standby"); n != 1 {
		t.Errorf("the remedy is there %d times: %s", n, c)
	}
	plugin.Run("audit", "--all-contexts", "-o", "wide", "--fail-on=warning").Exits(2).Says("^prod-a,prod-b ")
	plugin.Run("audit", "--all-contexts", "--fail-on=warning", "--ignore=no-standby", "--max-gap=1h").Exits(0).Says("left out by --ignore")
	list := clitest.JSON[report.List[report.Audit]](plugin.Run("audit", "--all-contexts", "-o", "json").Exits(0))
	if len(list.Items) != 2 || list.Items[1].Context != "prod-b" || list.Items[1].Findings[0].Code != "no-standby" {
		t.Errorf("got %+v", list)
	}
	plugin.Run("audit", "--context=prod-a", "-n", "no-such-namespace").Exits(1).Says("not found")
}

func TestAuditAllowsForAutoRelease(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	leader := env.Leader(env.Fleet(lab.FleetOptions{Lock: "cart", Timings: lab.Timings{LeaseDuration: 10 * time.Minute, RenewDeadline: time.Minute, RetryPeriod: time.Second}}))
	plugin, pods := clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(env.Config)}, env.Client.CoreV1().Pods(env.Namespace)
	drain := func(want failover.Kind, least, most float64) {
		t.Helper()
		item := clitest.JSON[report.List[report.Audit]](plugin.Run("audit", "cart", "-o", "json").Exits(0)).Items[0]
		if got := item.AfterDrain; got.Estimate != want || *got.Seconds < least || *got.Seconds > most {
			t.Errorf("got %s %vs, because %q", got.Estimate, *got.Seconds, item.Basis)
		}
	}
	drain(failover.AtMost, 600, 700)

	name, value, _ := strings.Cut(failover.ReleaserLabel, "=")
	pod, err := pods.Create(t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "releaser", Labels: map[string]string{name: value}},
		Spec:       corev1.PodSpec{NodeName: "elsewhere", Containers: []corev1.Container{{Name: "main", Image: "kubectl-leader", Args: []string{"auto-release"}}}},
	}, metav1.CreateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	drain(failover.AtMost, 600, 700)
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	if _, err := pods.UpdateStatus(t.Context(), pod, metav1.UpdateOptions{}); err != nil {
		t.Fatal(err)
	}
	drain(failover.About, 1, 7) // With the usual proportion for the retry period, it would be 41s.

	optOut := []byte(`{"metadata":{"annotations":{"` + plan.OptOutKey + `":"false"}}}`)
	if _, err := pods.Patch(t.Context(), leader.Name, types.MergePatchType, optOut, metav1.PatchOptions{}); err != nil {
		t.Fatal(err)
	}
	drain(failover.AtMost, 600, 700)
}
