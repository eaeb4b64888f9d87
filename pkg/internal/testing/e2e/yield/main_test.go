package yield_test

import (
	"context"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

var (
	suite labtest.Suite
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
	if err != nil {
		panic(err)
	}
	return value
}

// stage is a fleet that has a leader, and the plugin pointed at it. Whatever the
// test does, no two may ever lead at once.
type stage struct {
	*labtest.Env
	clitest.Plugin
	t      *testing.T
	fleet  *lab.Fleet
	leader lab.Leader
}

func setUp(t *testing.T, options lab.FleetOptions) *stage {
	t.Parallel()
	return setUpIn(t, suite.Env(t), options)
}

func setUpIn(t *testing.T, env *labtest.Env, options lab.FleetOptions) *stage {
	t.Helper()
	if options.Lock == "" {
		options.Lock = "cart"
	}
	if options.RestartDelay == 0 {
		// As a kubelet's first back-off does at the usual timings, this keeps the old
		// leader out of the next election.
		options.RestartDelay = 20 * time.Second
	}
	s := &stage{Env: env, Plugin: clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(env.Config)}, t: t, fleet: env.Fleet(options)}
	s.leader = env.Leader(s.fleet)
	t.Cleanup(func() { labtest.NoOverlap(t, s.fleet.Terms) })
	return s
}

// through returns the plugin behind a proxy with these faults.
func (s *stage) through(faults ...lab.Fault) clitest.Plugin {
	return clitest.Plugin{T: s.t, Kubeconfig: s.KubeconfigFor(s.Proxy(faults...).Config)}
}

func (s *stage) yield(flags ...string) *clitest.Command {
	s.t.Helper()
	return s.Start(append([]string{"yield", "cart", "--yes"}, flags...)...)
}

// moved checks that another pod leads now, and returns it.
func (s *stage) moved() lab.Leader {
	s.t.Helper()
	successor := s.Successor(s.fleet, s.leader)
	if successor.Name == s.leader.Name {
		s.t.Errorf("%s leads again", successor.Name)
	}
	return successor
}

// recovers checks that somebody leads again, after a vacancy of no more than one
// term beyond the given hold. An undisturbed yield already leaves one of up to a
// term, and the standbys poll.
func (s *stage) recovers(hold time.Duration) {
	s.t.Helper()
	s.Successor(s.fleet, s.leader)
	timings := s.fleet.Timings
	limit := hold + 2*timings.LeaseDuration + time.Second + timings.RetryPeriod*9/2
	for _, gap := range s.fleet.Terms.Gaps() {
		if gap.Duration > limit {
			s.t.Errorf("nobody led for %s, want at most %s", gap.Duration, limit)
		}
	}
}

// untouched checks that the tool has written nothing to the Lease.
func (s *stage) untouched() {
	s.t.Helper()
	if l := s.lease(); l.Holder != s.leader.Term.Identity || len(s.fleet.Terms.All()) != 1 {
		s.t.Errorf("the holder is %q, and the terms are %v", l.Holder, s.fleet.Terms.All())
	}
}

func (s *stage) lease() lock.Lock {
	return lock.Decode(must(s.Client.CoordinationV1().Leases(s.Namespace).Get(s.t.Context(), "cart", metav1.GetOptions{})))[0]
}

func (s *stage) awaitFence() {
	s.t.Helper()
	labtest.Eventually(s.t, func(context.Context) error {
		if holder := s.lease().Holder; !lock.IsPlaceholder(holder) {
			return fmt.Errorf("the holder is %q", holder)
		}
		return nil
	})
}

// awaitEnd waits until the first leader has stopped working.
func (s *stage) awaitEnd() {
	s.t.Helper()
	labtest.Eventually(s.t, func(context.Context) error {
		if s.fleet.Terms.All()[0].Open() {
			return fmt.Errorf("%s still leads", s.leader.Name)
		}
		return nil
	})
}
