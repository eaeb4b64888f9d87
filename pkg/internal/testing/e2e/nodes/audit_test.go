//go:build nodes

package nodes

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/failover"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/nodelab"
)

// TestAuditForetellsWhatHappens drains one node and loses another, with the standbys on a third.
// The times depend on the machine, so only `make bench-failover` fails for them.
func TestAuditForetellsWhatHappens(t *testing.T) {
	cluster := sharedCluster(t)
	drained, lost, spare := cluster.Nodes[0], cluster.Nodes[1], cluster.Nodes[2]
	trials := []*struct {
		name, library string
		node          *nodelab.Node
		want          failover.Kind
		// releases is the controller's own doing, and handedOver lets audit see that once.
		alone, releases, handedOver, helped bool

		*crew
		pod, identity string
		estimate      report.Failover
	}{
		{name: "drain", library: "client-go", node: drained, want: failover.AtMost},
		{name: "drain, no standby", library: "client-go", node: drained, want: failover.AtMost, alone: true},
		{name: "drain, unseen release", library: "client-go", node: drained, want: failover.AtMost, releases: true},
		{name: "drain, seen release", library: "controller-runtime", node: drained, want: failover.About, releases: true, handedOver: true},
		{name: "drain, pkg/elect", library: "elect", node: drained, want: failover.About},
		{name: "drain, auto-release", library: "controller-runtime", node: drained, want: failover.About, helped: true},
		{name: "node loss", library: "client-go", node: lost, want: failover.About},
		{name: "node loss, pkg/elect", library: "elect", node: lost, want: failover.About},
	}
	for _, c := range trials {
		flags := []string{"--lease-duration=8s", "--renew-deadline=5s", "--retry-period=1s", fmt.Sprint("--release=", c.releases)}
		c.crew = newCrew(t, crewOptions{library: c.library, flags: flags, replicas: 1, node: c.node.Name})
		if c.helped {
			c.deployReleaser(spare)
		}
	}
	for _, c := range trials {
		leader, identity := c.settled(1, "")
		if c.handedOver {
			c.delete(leader.Name, metav1.DeleteOptions{})
			leader, identity = c.settled(1, identity)
		}
		if c.pod, c.identity = leader.Name, identity; leader.Spec.NodeName != c.node.Name {
			t.Fatalf("%s: the leader is on %s", c.name, leader.Spec.NodeName)
		}
	}
	kubectl := trials[0].run
	kubectl("kubectl", "cordon", drained.Name, lost.Name)
	defer kubectl("kubectl", "uncordon", drained.Name, lost.Name)
	for _, c := range trials {
		if !c.alone {
			c.run("kubectl", "scale", "deployment/"+cart, "--replicas=2")
		}
	}
	for _, c := range trials {
		if !c.alone {
			c.settled(2, "")
		}
		var list report.List[report.Audit]
		check(t, json.Unmarshal([]byte(runProgram(t.Context(), plugin, "audit", "-o", "json", "-n", c.namespace).Stdout), &list))
		if c.estimate = list.Items[0].AfterDrain; c.node == lost {
			c.estimate = list.Items[0].AfterNodeLoss
		}
		if c.estimate.Estimate != c.want {
			t.Errorf("%s: the estimate is %q, because %q", c.name, c.estimate.Estimate, list.Items[0].Basis)
		}
	}

	lost.StopKubelet()
	defer func() {
		kubectl("kubectl", "uncordon", lost.Name) // StartKubelet waits until the node has no taint.
		check(t, lost.StartKubelet(t.Context()))
	}()
	for _, c := range trials {
		if c.node == lost {
			check(t, signal(c.pod, syscall.SIGKILL))
		}
	}
	kubectl("kubectl", "drain", drained.Name, "--delete-emptydir-data", "--timeout=1m")
	for _, c := range trials {
		eventually(t, func() error {
			if holder := c.holder(); holder == "" || holder == c.identity {
				return fmt.Errorf("%s: the holder is %q", c.name, holder)
			}
			return nil
		})
		gaps := c.gaps()
		last := gaps[len(gaps)-1]
		estimate, happened := *c.estimate.Seconds, last.To.Sub(last.From).Seconds()
		t.Logf("%-22s %-6s %2.0fs; nobody led for %4.1fs", c.name, c.estimate.Estimate, estimate, happened)
		if onlyBound := c.releases && !c.handedOver; *handovers > 0 && math.Abs(estimate-happened) > max(happened/4, 3) && (!onlyBound || happened > estimate) {
			t.Errorf("%s: the estimate is too far off", c.name)
		}
	}
}

// deployReleaser runs auto-release for the crew in a pod, and waits until it is ready.
func (c *crew) deployReleaser(node *nodelab.Node) {
	t, program := c.t, filepath.Base(plugin)
	check(t, nodelab.LoadImage(t.Context(), program, node))
	own, err := c.cluster.NewNamespace(t.Context(), "releaser")
	check(t, err)
	_, err = c.cluster.Client.CoreV1().ServiceAccounts(own).Create(t.Context(), &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "releaser"}}, metav1.CreateOptions{})
	check(t, err)
	c.run("kubectl", "create", "clusterrolebinding", own, "--clusterrole=cluster-admin", "--serviceaccount="+own+":releaser")
	label, value, _ := strings.Cut(failover.ReleaserLabel, "=")
	_, err = c.cluster.Client.CoreV1().Pods(own).Create(t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "releaser", Labels: map[string]string{label: value}},
		Spec: corev1.PodSpec{NodeName: node.Name, ServiceAccountName: "releaser", Containers: []corev1.Container{{
			Name: "main", Image: nodelab.Image(program), Command: []string{program, "auto-release", "-n", c.namespace},
		}}},
	}, metav1.CreateOptions{})
	check(t, err)
	t.Cleanup(func() {
		runProgram(context.Background(), "kubectl", "delete", "pod/releaser", "--wait=false", "-n", own)
	})
	if answer := runProgram(t.Context(), "kubectl", "wait", "pod/releaser", "--for=condition=Ready", "--timeout=1m", "-n", own); answer.Status != 0 {
		t.Fatal(answer)
	}
}
