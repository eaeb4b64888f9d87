//go:build nodes

package nodes

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// It is not parallel, because the policy would change what yield does in other tests.
func TestYieldWithSteering(t *testing.T) {
	sharedCluster(t)
	policy := filepath.Join(t.TempDir(), "policy.yaml")
	check(t, os.WriteFile(policy, []byte(runProgram(t.Context(), plugin, "yield", "--print-policy").Stdout), 0o600))
	check(t, matches(runProgram(t.Context(), "kubectl", "apply", "-f", policy), 0))
	t.Cleanup(func() { check(t, matches(runProgram(context.Background(), "kubectl", "delete", "-f", policy), 0)) })

	t.Run("--evict --to", func(t *testing.T) {
		t.Parallel()
		// The replacement tries at once, and would win without steering.
		c := newCrew(t, crewOptions{library: "controller-runtime", flags: append(patient(), "--retry-period=3s"), replicas: 3})
		leader, identity := c.settled(3, "")
		pods, err := c.cluster.Client.CoreV1().Pods(c.namespace).List(t.Context(), metav1.ListOptions{})
		check(t, err)
		target := pods.Items[slices.IndexFunc(pods.Items, func(p corev1.Pod) bool { return p.Name != leader.Name })].Name
		slowly(t, func() error { return matches(c.ask("yield", cart, "--evict", "--to", target, "--dry-run"), 0) })
		check(t, matches(c.ask("yield", cart, "--evict", "--to", target, "--yes"), 0, "Released lease/cart"))
		if successor, _ := c.settled(3, identity); successor.Name != target {
			t.Errorf("%s leads, not %s", successor.Name, target)
		}
	})
	// A first leader most often takes the lock in the second in which it starts.
	t.Run("--fast", func(t *testing.T) {
		t.Parallel()
		c := newCrew(t, crewOptions{library: "controller-runtime", flags: []string{"--lease-duration=1m", "--renew-deadline=6s", "--retry-period=1s"}, replicas: 2})
		_, identity := c.settled(2, "")
		slowly(t, func() error { return matches(c.ask("yield", cart, "--fast", "--dry-run"), 0) })
		check(t, matches(c.ask("yield", cart, "--fast", "--yes"), 0, "has exited; ended the block of lease/cart early"))
		c.settled(2, identity)
	})
}

// The leaders shut down slowly, so that the order of the lines shows which went side by side.
func TestEvictTheLeadersOfANode(t *testing.T) {
	node := sharedCluster(t).Nodes[1].Name
	var crews []*crew
	for _, o := range []crewOptions{{name: "cloud-controller-manager", namespace: metav1.NamespaceSystem}, {name: "mail"}, {name: "search"}} {
		o.library, o.flags, o.replicas, o.node = "controller-runtime", patient("--linger=4s"), 1, node
		crews = append(crews, newCrew(t, o))
	}
	identities := make([]string, len(crews))
	for i, c := range crews {
		_, identities[i] = c.settled(1, "")
	}
	crews[0].run("kubectl", "cordon", node)
	defer crews[0].run("kubectl", "uncordon", node)
	check(t, matches(crews[1].ask("yield", "--node", node, "--evict", "--yes"), 1, "there is no standby", "still has the leader of"))
	for _, c := range crews {
		c.run("kubectl", "scale", "deployment/"+c.name, "--replicas=2")
	}
	for _, c := range crews {
		c.settled(2, "")
	}

	const other, controlPlane = `(mail|search): `, `cloud-controller-manager: `
	check(t, matches(runProgram(t.Context(), plugin, "yield", "--node", node, "-A", "--evict", "--yes"), 0,
		"(?s)"+other+"Evicted.*"+other+"Evicted.*"+other+"Released.*"+other+"Released.*"+controlPlane+"Evicted.*"+controlPlane+"Released"))
	for i, c := range crews {
		if successor, _ := c.settled(2, identities[i]); successor.Spec.NodeName == node {
			t.Errorf("%s leads on %s", successor.Name, node)
		}
	}
}

func TestADrillThatEvicts(t *testing.T) {
	t.Parallel()
	first := newCrew(t, crewOptions{library: "client-go", flags: patient(), replicas: 2})
	second := newCrew(t, crewOptions{name: "search", namespace: first.namespace, library: "controller-runtime", flags: patient(), replicas: 2})
	_, firstLeader := first.settled(2, "")
	_, secondLeader := second.settled(2, "")
	drill := first.ask("yield", "--all", "--evict", "--yes")
	check(t, matches(drill, 0, "(?s)cart: Evicted.*cart: Released.*search: Evicted.*search: Released", `cart .* <=.* Moved`, `search .* <=.* Moved`))
	first.settled(2, firstLeader)
	second.settled(2, secondLeader)
}
