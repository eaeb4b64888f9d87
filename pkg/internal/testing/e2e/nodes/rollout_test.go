//go:build nodes

package nodes

import (
	"flag"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/e2e/nodes/truth"
)

var rollouts = flag.Int("rollouts", 1, "how many rollouts TestRolloutOfAPortedOperator makes of each kind")

// It logs the time from the old leader's last reconcile to the new one's first.
func TestRolloutOfAPortedOperator(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"default": nil, "warm-up": {"--warm-up"}} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t, workload{library: "ctrlelect", flags: flags})
			for range *rollouts {
				old := s.truth().PodsAt(time.Now())
				check(t, rollOut(s, "", 0))
				s.await("the old pods are gone", func(scene *truth.Scene) bool {
					return !slices.ContainsFunc(scene.PodsAt(time.Now()), func(pod *corev1.Pod) bool {
						return pod.Name == old[0].Name || pod.Name == old[1].Name
					})
				})
				s.awaitCalm(2)
			}

			var gaps []time.Duration
			terms := s.truth().Terms()
			for i, next := range terms[1:] {
				gaps = append(gaps, next.From.Sub(terms[i].To).Round(time.Millisecond))
				if !terms[i].Stopped || next.From.Before(terms[i].To) {
					t.Errorf("%s began to reconcile before %s had stopped", next.Run.Pod, terms[i].Run.Pod)
				}
			}
			slices.Sort(gaps)
			t.Logf("%d handovers: median %s, worst %s", len(gaps), gaps[len(gaps)/2], gaps[len(gaps)-1])
		})
	}
}
