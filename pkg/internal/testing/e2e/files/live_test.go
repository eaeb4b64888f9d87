package files_test

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

const secret = "hunter2"

// stage fills a namespace with elections that stay as they are, and plants the
// secret wherever people keep one.
func stage(t *testing.T) *labtest.Env {
	t.Helper()
	env := suite.Env(t)
	plant := func(pod *corev1.PodTemplateSpec) {
		pod.Annotations = map[string]string{"example.com/token": secret}
		c := &pod.Spec.Containers[0]
		c.Env = append(c.Env, corev1.EnvVar{Name: "PASSWORD", Value: secret})
		c.Args = append(c.Args, "--password="+secret, "--token", secret, secret)
		c.Command = append(c.Command, "sh", "-c", "TOKEN="+secret+" /manager --leader-elect --key "+secret)
	}
	long := lab.Timings{LeaseDuration: time.Hour, RenewDeadline: 30 * time.Minute, RetryPeriod: 10 * time.Minute}
	for name, kind := range map[string]lab.LockKind{"cart": lab.Lease, "tax": lab.ConfigMapLease, "mail": lab.Endpoints} {
		env.Leader(env.Fleet(lab.FleetOptions{Lock: name, Kind: kind, Timings: long, Replicas: 2, Events: true, EditTemplate: plant}))
	}

	ctx, create := t.Context(), metav1.CreateOptions{}
	meta := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Name: name, Annotations: map[string]string{"example.com/token": secret, corev1.LastAppliedConfigAnnotation: secret}}
	}
	legacy := &corev1.ConfigMap{ObjectMeta: meta("legacy"), Data: map[string]string{"password": secret}, BinaryData: map[string][]byte{"key": []byte(secret)}}
	legacy.Annotations["control-plane.alpha.kubernetes.io/leader"] = `{"holderIdentity":"elsewhere","leaseDurationSeconds":3600,"renewTime":"2026-03-10T12:00:00Z"}`
	stuck := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "stuck", OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: "gone", UID: "1"}}}}
	for _, cm := range []*corev1.ConfigMap{legacy, stuck, {ObjectMeta: meta("settings"), Data: legacy.Data}} {
		if _, err := env.Client.CoreV1().ConfigMaps(env.Namespace).Create(ctx, cm, create); err != nil {
			t.Fatal(err)
		}
	}
	released := &coordinationv1.Lease{ObjectMeta: meta("idle"), Spec: coordinationv1.LeaseSpec{HolderIdentity: ptr.To(""), LeaseTransitions: ptr.To(int32(3))}}
	for _, lease := range []*coordinationv1.Lease{released, {ObjectMeta: meta("heartbeat")}} {
		if _, err := env.Client.CoordinationV1().Leases(env.Namespace).Create(ctx, lease, create); err != nil {
			t.Fatal(err)
		}
	}
	return env
}

// timeless drops the ages and the alignment of a table.
func timeless(table string) string {
	return regexp.MustCompile(` +`).ReplaceAllString(regexp.MustCompile(`\b(\d+[smhd])+\b`).ReplaceAllString(table, "AGE"), " ")
}

func warnings(c *clitest.Command) []string {
	return slices.DeleteFunc(strings.Split(c.Stderr(), "\n"), func(line string) bool { return !strings.HasPrefix(line, "Warning") })
}

// agree compares ls of a cluster with ls of a dump, and returns both as JSON.
func agree(t *testing.T, live clitest.Plugin, dump string, args ...string) (fromCluster, fromDump *clitest.Command) {
	t.Helper()
	for _, format := range []string{"", "wide", "json"} {
		ls := slices.Concat([]string{"ls", "--output=" + format}, args)
		fromCluster = live.Run(ls...).Exits(0)
		fromDump = clitest.Plugin{T: t, Stdin: dump}.Run(append(ls, "-f", "-")...).Exits(0)
		diff := cmp.Diff(timeless(fromCluster.Stdout()), timeless(fromDump.Stdout()))
		if format == "json" {
			type list = report.List[report.Election]
			diff = cmp.Diff(clitest.JSON[list](fromCluster).Items, clitest.JSON[list](fromDump).Items, cmpopts.IgnoreFields(report.Lock{}, "RenewAgeSeconds"))
		}
		if diff != "" {
			t.Errorf("%v (-cluster +dump):\n%s", ls, diff)
		}
	}
	return fromCluster, fromDump
}

func TestSnapshotAnswersAsTheClusterDoes(t *testing.T) {
	t.Parallel()
	env := stage(t)
	leasesOnly := env.User(rbacv1.PolicyRule{APIGroups: []string{coordinationv1.GroupName}, Resources: []string{"leases"}, Verbs: []string{"get", "list"}})
	for name, test := range map[string]struct {
		kubeconfig, format string
		names, flags       []string
		shows              string
	}{
		"namespace":       {kubeconfig: env.Kubeconfig, format: "yaml", shows: `"state": "Stuck"`},
		"with heartbeats": {kubeconfig: env.Kubeconfig, format: "json", flags: []string{"--all"}, shows: `"state": "Heartbeat"`},
		"one election":    {kubeconfig: env.Kubeconfig, format: "yaml", names: []string{"tax"}, shows: `"zone": "zone-`},
		"one workload":    {kubeconfig: env.Kubeconfig, format: "json", names: []string{"deploy/cart"}, shows: `"workload": "deployment/cart"`},
		"few rights":      {kubeconfig: leasesOnly.Kubeconfig, format: "yaml", shows: `cannot read pods .*\(forbidden\)`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			live, args := clitest.Plugin{T: t, Kubeconfig: test.kubeconfig}, slices.Concat(test.names, []string{"-n", env.Namespace})
			saved := live.Run(append([]string{"snapshot", "-o", test.format}, args...)...).Exits(0).NeverSays(secret, "aHVudGVyMg")

			fromCluster, fromDump := agree(t, live, saved.Stdout(), append(args, test.flags...)...)
			fromDump.Says(test.shows, `"clock": "snapshot"`)
			if diff := cmp.Diff(warnings(fromCluster), warnings(fromDump)); diff != "" {
				t.Errorf("warnings (-cluster +dump):\n%s", diff)
			}
		})
	}

	t.Run("all namespaces", func(t *testing.T) {
		t.Parallel()
		live := clitest.Plugin{T: t, Kubeconfig: env.Kubeconfig}
		saved := live.Run("snapshot", "-A").Exits(0).NeverSays(secret)
		agree(t, live, saved.Stdout(), "-n", env.Namespace, "cart", "tax", "mail", "stuck", "idle")
	})
	t.Run("other commands", func(t *testing.T) {
		t.Parallel()
		live := clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(env.Config)}
		files := clitest.Plugin{T: t, Stdin: live.Run("snapshot").Exits(0).Stdout()}
		for shows, args := range map[string][]string{
			"^pod/cart-": {"who", "deploy/cart"},
			"zone-":      {"describe", "tax"},
			"stuck-lock": {"doctor", "-o", "custom-columns=NAME:.metadata.name,CODE:.code,SEVERITY:.severity"},
		} {
			fromCluster, fromDump := live.Run(args...), files.Run(append(args, "-n", env.Namespace, "-f", "-")...).Says(shows)
			fromDump.Exits(fromCluster.Status())
			// Suggested commands repeat the flags that chose the source.
			want := strings.ReplaceAll(fromCluster.Stdout(), " --kubeconfig "+live.Kubeconfig, "")
			got := strings.NewReplacer(" --kubeconfig "+os.DevNull, "", " -f -", "").Replace(fromDump.Stdout())
			if diff := cmp.Diff(timeless(want), timeless(got)); diff != "" {
				t.Errorf("%v (-cluster +dump):\n%s", args, diff)
			}
		}
	})
	t.Run("other elections are not answered for", func(t *testing.T) {
		t.Parallel()
		saved := clitest.Plugin{T: t, Kubeconfig: env.Kubeconfig}.Run("snapshot", "deploy/cart", "-n", env.Namespace).Exits(0)
		files := clitest.Plugin{T: t, Stdin: saved.Stdout()}
		files.Run("ls", "-f", "-").Exits(0).Says("taken only of deploy/cart", " cart ").NeverSays(" tax ")
		files.Run("ls", "tax", "-f", "-").Exits(1)
	})
	t.Run("an unknown name saves nothing", func(t *testing.T) {
		t.Parallel()
		if c := (clitest.Plugin{T: t, Kubeconfig: env.Kubeconfig}).Run("snapshot", "crat", "-n", env.Namespace).Exits(1); c.Stdout() != "" {
			t.Errorf("want no output: %s", c)
		}
	})
}

func TestDumpsOfKubectl(t *testing.T) {
	t.Parallel()
	env := stage(t)
	live := clitest.Plugin{T: t, Kubeconfig: env.Kubeconfig}
	kubectl := func(t *testing.T, args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), env.Binaries.Path("kubectl"), append(args, "-n", env.Namespace)...)
		cmd.Env = []string{"KUBECONFIG=" + env.Kubeconfig, "HOME=" + t.TempDir()}
		output, err := cmd.CombinedOutput() // With its warnings, as from a terminal.
		if err != nil {
			t.Fatalf("kubectl %v: %v\n%s", args, err, output)
		}
		return string(output)
	}
	for _, format := range []string{"yaml", "json"} {
		t.Run("get -o "+format, func(t *testing.T) {
			t.Parallel()
			dump := kubectl(t, "get", "leases,configmaps,endpoints,pods,nodes,replicasets", "--show-managed-fields", "-o", format)
			agree(t, live, dump, "-n", env.Namespace, "cart", "tax", "mail", "stuck", "idle")
		})
	}
	for _, format := range []string{"yaml", "json"} {
		t.Run("cluster-info dump -o "+format, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			kubectl(t, "cluster-info", "dump", "--namespaces", env.Namespace, "--output-directory", dir, "-o", format)
			if err := os.WriteFile(dir+"/leases.yaml", []byte(kubectl(t, "get", "leases", "-o", "yaml")), 0o600); err != nil {
				t.Fatal(err)
			}
			clitest.Plugin{T: t}.Run("ls", "cart", "-Rf", dir, "-o", "wide").Exits(0).Says(`Held +node-\d +zone-\w +deployment/cart`)
		})
	}
}
