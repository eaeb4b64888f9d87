//go:build nodes

package nodes

import (
	"errors"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// patient replicas never take an expired lock within a test, and work on for long after
// their last renewal. So every handover is by a release, and a wrong one shows.
func patient(flags ...string) []string {
	return append(flags, "--lease-duration=10m", "--renew-deadline=5m", "--retry-period=1s")
}

func TestAutoReleaseAfterEachKindOfEnd(t *testing.T) {
	t.Parallel()
	c := newCrew(t, crewOptions{library: "controller-runtime", flags: patient(), replicas: 1})
	r := startReleaser(t, "-n", c.namespace)
	leader, identity := c.settled(1, "")
	first := identity
	time.Sleep(time.Second) // An exit in the second in which the term began proves nothing.
	check(t, signal(leader.Name, syscall.SIGKILL))
	r.await(t, "released: container manager of pod "+leader.Name+" exited with status 137")

	leader, identity = c.settled(1, identity)
	c.delete(leader.Name, metav1.DeleteOptions{})
	r.await(t, "released: .*pod "+leader.Name)
	c.settled(1, identity)

	slowly(t, func() error {
		return errors.Join(
			matches(c.ask("timeline", "-o", "json"), 0, `"type":"Ended".*`+first, `"type":"Ended".*`+identity, "auto-release freed its lock"),
			matches(c.ask("doctor", "--fail-on=error"), 0),
			matches(c.ask("describe", cart), 0, "released the lock of "+first, "released the lock of "+identity),
		)
	})
}

func TestAutoReleaseDuringADrain(t *testing.T) {
	c := newCrew(t, crewOptions{library: "controller-runtime", flags: patient(), replicas: 2})
	r := startReleaser(t, "-n", c.namespace)
	leader, identity := c.settled(2, "")
	c.drain(leader.Spec.NodeName)
	r.await(t, "released: .*pod "+leader.Name)
	c.settled(2, identity)
}

func TestNoReleaseWhileTheHolderCanWork(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ paused, evicted bool }{
		"paused":                 {paused: true}, // For the whole grace period.
		"slow shutdown":          {},
		"slow shutdown, --evict": {evicted: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCrew(t, crewOptions{library: "client-go", flags: patient("--linger=5s"), replicas: 2, optOut: test.evicted})
			r := startReleaser(t, "-n", c.namespace)
			leader, identity := c.settled(2, "")
			if test.paused {
				check(t, signal(leader.Name, syscall.SIGSTOP))
			}
			var evicting sync.WaitGroup
			defer evicting.Wait()
			if test.evicted {
				evicting.Go(func() { c.run(plugin, "yield", cart, "--evict", "--yes") })
			} else {
				c.delete(leader.Name, metav1.DeleteOptions{})
			}
			eventually(t, func() error {
				lease, err := c.cluster.Client.CoordinationV1().Leases(c.namespace).Get(t.Context(), cart, metav1.GetOptions{})
				if !runs(leader.Name) {
					return nil
				} else if err == nil && *lease.Spec.HolderIdentity != identity {
					t.Fatalf("the lock was released while its holder ran:\n%s", r.said())
				}
				return errors.New("the holder still runs")
			})
			c.settled(2, identity)
		})
	}
}

func TestEvictStopsALeaderThatIgnoresItsLock(t *testing.T) {
	t.Parallel()
	c := newCrew(t, crewOptions{library: "client-go", flags: patient("--stay"), replicas: 2})
	leader, identity := c.settled(2, "")
	c.run("kubectl", "create", "poddisruptionbudget", "strict", "--selector=app="+cart, "--min-available=2")
	refused := c.ask("yield", cart, "--evict", "--yes")
	check(t, matches(refused, 1, "local data", "PodDisruptionBudget does not allow.*nothing was written"))
	c.run("kubectl", "delete", "poddisruptionbudget", "strict")

	moved := c.ask("yield", cart, "--evict", "--yes")
	check(t, matches(moved, 0, "Released lease/cart: .*pod "+leader.Name, "No leader for at most"))
	c.settled(2, identity)
}

// The leader runs on behind a stopped kubelet, while its pod is deleted by force, and a
// replacement of the same name starts and ends.
func TestAutoReleaseLeavesALeaderWhosePodIsGone(t *testing.T) {
	node := sharedCluster(t).Nodes[2]
	c := newCrew(t, crewOptions{library: "client-go", flags: patient(), replicas: 1, stateful: true, node: node.Name})
	r := startReleaser(t, "-n", c.namespace)
	leader, identity := c.settled(1, "")
	if leader.Spec.NodeName != node.Name {
		t.Fatalf("the leader is on %s", leader.Spec.NodeName)
	}
	node.StopKubelet()
	defer func() { check(t, node.StartKubelet(t.Context())) }()
	c.run("kubectl", "cordon", node.Name)
	defer c.run("kubectl", "uncordon", node.Name)

	c.delete(leader.Name, *metav1.NewDeleteOptions(0))
	r.await(t, "is left to expire")
	replacement, _ := c.settled(1, "")
	c.delete(replacement.Name, metav1.DeleteOptions{})
	r.await(t, "may be another pod")
	if c.holder() != identity || strings.Contains(r.said(), "released:") {
		t.Errorf("the lock was released while its holder worked:\n%s", r.said())
	}
}
