//go:build nodes

package nodes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/e2e/nodes/judge"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/e2e/nodes/truth"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/nodelab"
)

// crew is one election at the usual timings, with none of a stage's recording. It is
// judged by its replicas' logs alone.
type crew struct {
	t                        *testing.T
	cluster                  *nodelab.Cluster
	namespace, name, workDir string
}

type crewOptions struct {
	library  string
	flags    []string
	replicas int32
	// stateful makes a StatefulSet, and optOut keeps auto-release away.
	stateful, optOut bool
	// node, if set, is preferred for all replicas.
	node string
	// name is that of the workload and its Lease; cart by default. namespace is a new one by default.
	name, namespace string
}

func newCrew(t *testing.T, o crewOptions) *crew {
	t.Helper()
	c := &crew{t: t, cluster: sharedCluster(t), namespace: o.namespace, name: cmp.Or(o.name, cart)}
	ctx, client, create := t.Context(), c.cluster.Client, metav1.CreateOptions{}
	var err error
	if c.namespace == "" {
		c.namespace, err = c.cluster.NewNamespace(ctx, "crew")
		check(t, err)
	}
	c.workDir = filepath.Join(nodelab.Results, c.namespace, c.name)
	check(t, os.MkdirAll(c.workDir, 0o755))
	_, accountErr := client.CoreV1().ServiceAccounts(c.namespace).Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: cart}}, create)
	_, roleErr := client.RbacV1().Roles(c.namespace).Create(ctx, role(), create)
	_, bindingErr := client.RbacV1().RoleBindings(c.namespace).Create(ctx, roleBinding(), create)
	check(t, errors.Join(slices.DeleteFunc([]error{accountErr, roleErr, bindingErr}, apierrors.IsAlreadyExists)...))

	flags := append([]string{"--leader-election-id=" + c.name, "--lease-duration=15s", "--renew-deadline=10s", "--retry-period=2s"}, o.flags...)
	d := workload{library: o.library, flags: flags}.deployment(c.workDir, cmp.Or(o.node, "none"))
	template := &d.Spec.Template
	d.Name, d.Spec.Replicas = c.name, &o.replicas
	d.Spec.Selector.MatchLabels["app"], template.Labels["app"] = c.name, c.name
	template.Spec.Affinity.PodAntiAffinity, template.Spec.Containers[0].LivenessProbe = nil, nil
	if o.optOut {
		template.Annotations = map[string]string{"kubectl-leader.io/auto-release": "false"}
	}
	if o.stateful {
		set := &appsv1.StatefulSet{ObjectMeta: d.ObjectMeta, Spec: appsv1.StatefulSetSpec{Replicas: &o.replicas, Selector: d.Spec.Selector, Template: *template}}
		_, err = client.AppsV1().StatefulSets(c.namespace).Create(ctx, set, create)
	} else {
		_, err = client.AppsV1().Deployments(c.namespace).Create(ctx, d, create)
	}
	check(t, err)
	t.Cleanup(func() {
		c.gaps() // Whatever the test did, no two may have led at once.
		runProgram(context.Background(), "kubectl", "delete", "deployments,statefulsets", "--all", "--wait=false", "-n", c.namespace)
	})
	return c
}

// holder returns the identity in the Lease, once it has renewed.
func (c *crew) holder() string {
	lease, err := c.cluster.Client.CoordinationV1().Leases(c.namespace).Get(c.t.Context(), c.name, metav1.GetOptions{})
	if err != nil || !lease.Spec.AcquireTime.Before(lease.Spec.RenewTime) {
		return ""
	}
	return ptr.Deref(lease.Spec.HolderIdentity, "")
}

// settled waits until that many pods run, and another than old leads. It returns its pod.
func (c *crew) settled(replicas int, old string) (leader *corev1.Pod, identity string) {
	c.t.Helper()
	eventually(c.t, func() error {
		if identity = c.holder(); identity == "" || identity == old {
			return fmt.Errorf("the holder in %s is %q", c.namespace, identity)
		}
		pods, err := c.cluster.Client.CoreV1().Pods(c.namespace).List(c.t.Context(), metav1.ListOptions{ResourceVersion: "0", LabelSelector: "app=" + c.name})
		if err != nil {
			return err
		}
		up := slices.DeleteFunc(slices.Clone(pods.Items), func(p corev1.Pod) bool { return p.DeletionTimestamp != nil || !truth.Ready(&p) })
		i := slices.IndexFunc(up, func(p corev1.Pod) bool { return p.Name == identity || strings.HasPrefix(identity, p.Name+"_") })
		if i < 0 || len(up) != replicas || len(pods.Items) != replicas {
			return fmt.Errorf("%d of %d pods in %s run, and %s leads", len(up), len(pods.Items), c.namespace, identity)
		}
		leader = &up[i]
		return nil
	})
	return leader, identity
}

func (c *crew) delete(pod string, options metav1.DeleteOptions) {
	check(c.t, c.cluster.Client.CoreV1().Pods(c.namespace).Delete(c.t.Context(), pod, options))
}

// drain evicts the crew's pods from a node, and no others.
func (c *crew) drain(node string) {
	defer c.run("kubectl", "uncordon", node)
	c.run("kubectl", "drain", node, "--pod-selector=app="+c.name, "--delete-emptydir-data", "--timeout=2m")
}

// ask runs the plugin in the crew's namespace.
func (c *crew) ask(args ...string) judge.Answer {
	return runProgram(c.t.Context(), plugin, append(args, "-n", c.namespace)...)
}

func (c *crew) run(program string, args ...string) {
	c.t.Helper()
	if answer := runProgram(c.t.Context(), program, append(args, "-n", c.namespace)...); answer.Status != 0 {
		c.t.Errorf("%s %v: status %d\n%s%s", program, args, answer.Status, answer.Stdout, answer.Stderr)
	}
}

// gaps returns the times between terms, and fails the test for two that overlap.
func (c *crew) gaps() (gaps []truth.Span) {
	runs, err := (&truth.Logs{Dir: c.workDir}).Runs()
	check(c.t, err)
	terms := (&truth.Scene{Runs: runs}).Terms()
	for i := 1; i < len(terms); i++ {
		if before, after := terms[i-1], terms[i]; after.From.Before(before.To) {
			c.t.Errorf("two leaders in %s for %s: %s and %s", c.namespace, before.To.Sub(after.From), before.Run.Pod, after.Run.Pod)
		}
		gaps = append(gaps, truth.Span{From: terms[i-1].To, To: terms[i].From})
	}
	return gaps
}

// releaser is a running auto-release.
type releaser struct{ log string }

func startReleaser(t *testing.T, args ...string) releaser {
	t.Helper()
	out, err := os.CreateTemp(nodelab.Results, "auto-release-*.log")
	check(t, err)
	cmd := exec.CommandContext(t.Context(), plugin, append([]string{"auto-release", "--listen=127.0.0.1:0"}, args...)...)
	cmd.Stdout, cmd.Stderr = out, out
	check(t, errors.Join(cmd.Start(), out.Close()))
	t.Cleanup(func() { _ = cmd.Wait() }) // It is killed.
	r := releaser{out.Name()}
	r.await(t, "Watching")
	return r
}

func (r releaser) said() string {
	content, _ := os.ReadFile(r.log) // It was just made.
	return string(content)
}

func (r releaser) await(t *testing.T, pattern string) {
	t.Helper()
	eventually(t, func() error {
		if said := r.said(); !regexp.MustCompile(pattern).MatchString(said) {
			return fmt.Errorf("auto-release has not said %q:\n%s", pattern, said)
		}
		return nil
	})
}
