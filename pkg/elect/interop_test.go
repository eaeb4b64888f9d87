//go:build interop

package elect_test

import (
	"os"
	"testing"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

func TestInteropDualLockBesideAnOldControllerManager(t *testing.T) {
	binary := os.Getenv("OLD_CONTROLLER_MANAGER")
	if binary == "" {
		t.Fatal("set OLD_CONTROLLER_MANAGER to the path of kube-controller-manager 1.20, or run make interop")
	}
	// Longer than shortTimings: each leader has to outlast the start of a controller manager.
	timings := lab.Timings{LeaseDuration: 10 * time.Second, RenewDeadline: 8 * time.Second, RetryPeriod: 500 * time.Millisecond}
	options := elect.Options{
		Name: lockName, Lock: elect.ConfigMapAndLease,
		LeaseDuration: timings.LeaseDuration, RenewDeadline: timings.RenewDeadline, RetryPeriod: timings.RetryPeriod,
	}
	for _, kind := range []lab.LockKind{lab.ConfigMap, lab.ConfigMapLease} {
		t.Run(string(kind), func(t *testing.T) {
			e := newElection(t)
			startOld := func(node string) *lab.Fleet {
				return e.Component(lab.ComponentOptions{
					Binary: binary, Flags: []string{"--port=0"}, Lock: lockName, Kind: kind,
					Timings: timings, Terms: e.terms, Nodes: []lab.Node{{Name: node}},
				})
			}
			// Each side stands by for longer than a term, its chance to lead too.
			standBy := timings.LeaseDuration + 2*time.Second

			before := startOld("cp-1")
			leader := e.Leader(before)
			a := e.follow(spec{pod: "a", options: options})
			time.Sleep(standBy)
			before.Stop()
			e.await("a")

			after := startOld("cp-2")
			e.awaitRenewals(2 * standBy)
			if e.configMapHolder() != a.Identity() || e.lease().Holder != a.Identity() {
				t.Errorf("ConfigMap %q, Lease %q", e.configMapHolder(), e.lease().Holder)
			}
			a.stop(t)
			e.Successor(after, leader)
		})
	}
}
