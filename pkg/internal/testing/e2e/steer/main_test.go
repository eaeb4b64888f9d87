// Package steer_test tests yield on a cluster that has the steering policy.
package steer_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/steer"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
	"github.com/kubectl-leader/kubectl-leader/plugins/steering"
)

var (
	suite   labtest.Suite
	install sync.Once
	// binary builds the real plugin, for the tests that kill it.
	binary func() (string, error)
)

func TestMain(m *testing.M) {
	dir := must(os.MkdirTemp("", "kubectl-leader-"))
	binary = sync.OnceValues(func() (string, error) { return lab.BuildPlugin(context.Background(), dir) })
	status := suite.Wrap(m).Run()
	_ = os.RemoveAll(dir)
	os.Exit(status)
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// withPolicy returns a namespace of the shared cluster, for a parallel test.
func withPolicy(t *testing.T) *labtest.Env {
	t.Parallel()
	env := suite.Env(t)
	install.Do(func() { check(env.InstallSteering(t.Context(), steering.Policy())) })
	return env
}

// stage is a fleet that has a leader, and the plugin pointed at it. Whatever the test
// does, no two may ever lead at once.
type stage struct {
	*labtest.Env
	clitest.Plugin
	t      *testing.T
	fleet  *lab.Fleet
	leader lab.Leader
}

// setUp restarts a deposed leader at once, so that only steering keeps it from winning.
func setUp(t *testing.T, env *labtest.Env, options lab.FleetOptions) *stage {
	options.Lock, options.RestartDelay, options.StartUp = "cart", time.Millisecond, lab.UsualStartUp
	return stageFor(t, env, env.Fleet(options))
}

func stageFor(t *testing.T, env *labtest.Env, fleet *lab.Fleet) *stage {
	t.Cleanup(func() { labtest.NoOverlap(t, fleet.Terms) })
	return &stage{Env: env, Plugin: clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(env.Config)}, t: t, fleet: fleet, leader: env.Leader(fleet)}
}

func (s *stage) yield(flags ...string) *clitest.Command {
	s.t.Helper()
	return s.Start(append([]string{"yield", s.fleet.Lock, "--yes"}, flags...)...)
}

func result(c *clitest.Command) report.Yield {
	return clitest.JSON[report.List[report.Yield]](c).Items[0]
}

// movedTo checks who leads next, and makes that the stage's leader.
func (s *stage) movedTo(pod *lab.Pod) {
	s.t.Helper()
	if s.leader = s.Successor(s.fleet, s.leader); s.leader.Pod != pod {
		s.t.Errorf("%s leads, want %s", s.leader.Name, pod.Name)
	}
}

func (s *stage) lease() lock.Lock {
	return lock.Decode(must(s.Client.CoordinationV1().Leases(s.Namespace).Get(s.t.Context(), s.fleet.Lock, metav1.GetOptions{})))[0]
}

// clean checks that yield has left no annotation.
func (s *stage) clean() {
	s.t.Helper()
	for key := range s.lease().Object.GetAnnotations() {
		if strings.Contains(key, "steer") {
			s.t.Errorf("%s is left on the Lease", key)
		}
	}
}

// untouched checks that yield has written nothing.
func (s *stage) untouched() {
	s.t.Helper()
	if s.clean(); s.lease().Holder != s.leader.Term.Identity {
		s.t.Errorf("the holder is %q", s.lease().Holder)
	}
}

// awaitSteer returns the first steer that is seen, which has to come with the fence.
func (s *stage) awaitSteer() (found steer.Steer) {
	s.t.Helper()
	labtest.Eventually(s.t, func(context.Context) error {
		l := s.lease()
		var steered bool
		if found, steered = steer.Of(l); steered != lock.IsPlaceholder(l.Holder) {
			s.t.Fatalf("the holder is %q, and the annotations are %v", l.Holder, l.Object.GetAnnotations())
		} else if !steered {
			return fmt.Errorf("the holder is %q", l.Holder)
		}
		return nil
	})
	return found
}
