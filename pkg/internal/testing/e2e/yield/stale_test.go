package yield_test

import (
	"context"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/act"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/collect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

// While the question waits for its answer, the only standby goes.
func TestThePlanIsCheckedAgainAfterTheAnswer(t *testing.T) {
	s := setUp(t, lab.FleetOptions{Replicas: 2})
	ctx, client := t.Context(), must(cluster.New(s.Config))
	q := election.Question{Namespace: s.Namespace, Refs: []election.Ref{{Name: "cart"}}, Depth: election.DepthHistory}
	runner := &act.Runner{Client: client, Progress: func(string, time.Duration) {}, Done: func(*plan.Result) {}}
	agreed := must(runner.Plan(ctx, must(collect.Live(ctx, client, q)), plan.Options{}))

	s.deletePod(s.fleet.Standbys()[0])
	labtest.Eventually(t, func(context.Context) error { return s.Run("yield", "cart", "--dry-run").Match("there is no standby") })
	results := must(runner.RunAgreed(ctx, agreed, q, plan.Options{}))
	if len(agreed.Plans()) != 1 || len(results) != 1 || results[0].Outcome != plan.Refused {
		t.Errorf("plans %v, results %v", agreed.Plans(), results)
	}
	s.untouched()
}

func (s *stage) deletePod(pod *lab.Pod) {
	pod.Stop()
	if err := s.Client.CoreV1().Pods(s.Namespace).Delete(s.t.Context(), pod.Name, *metav1.NewDeleteOptions(0)); err != nil {
		s.t.Fatal(err)
	}
}

func TestAHoldEndsWhenItsSideIsGone(t *testing.T) {
	s := setUp(t, lab.FleetOptions{Replicas: 1})
	old := s.Fleet(lab.FleetOptions{Lock: "cart", Workload: "cart-old", Kind: lab.ConfigMap, Replicas: 2})
	s.Leader(old)
	s.Start("watch").Await("SplitBrain")
	hold := s.Start("yield", "configmap/cart", "--hold", "1h", "--yes").Await("^Blocked")
	for _, pod := range old.Pods {
		s.deletePod(pod)
	}
	hold.Exits(0).Says("until the pods that use it were gone")
	s.untouched()
}
