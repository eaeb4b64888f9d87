package yield_test

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

// Every test here also checks, through its stage, that no two ever lead at once.

// pauseAt holds back the nth write to a Lease. It closes reached when that write
// arrives, and passes it on when resume is closed.
func pauseAt(n int, reached chan<- struct{}, resume <-chan struct{}) lab.Fault {
	writes := make(chan int, 1)
	writes <- 0
	return lab.When(lab.Writes("leases"), func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			count := <-writes + 1
			if writes <- count; count == n {
				close(reached)
				select {
				case <-resume:
				case <-r.Context().Done():
					return
				}
			}
			next.ServeHTTP(w, r)
		})
	})
}

func TestKilledOrInterruptedAtEachStep(t *testing.T) {
	for _, signal := range []string{"killed", "interrupted"} {
		for _, step := range []string{"timing", "fenced", "holding", "handed over"} {
			t.Run(signal+" "+step, func(t *testing.T) {
				t.Parallel() // Before the build, which would hold up every later test.
				plugin := must(binary())
				s := setUpIn(t, suite.Env(t), lab.FleetOptions{Identity: lab.PodName, Timings: tight()})
				s.Binary = plugin
				flags, await := []string{"--hold=1h"}, "^Blocked"
				switch step {
				case "timing":
					await = "^Measuring"
				case "handed over":
					target := s.fleet.Standbys()[0]
					target.Stop() // So that the command stays at this step.
					flags, await = []string{"--to", target.Name}, "waiting for it to renew"
				}
				c := s.yield(flags...).Await(await)
				if step == "holding" {
					s.awaitEnd()
				}

				switch {
				case signal == "killed":
					c.Kill()
				case step == "timing":
					c.Interrupt().Exits(1).Says("interrupted; nothing was written")
				default:
					c.Interrupt().Exits(3).Says("interrupted.*not confirmed")
				}
				if step == "timing" {
					s.untouched()
					return
				}
				s.recovers(time.Second)
			})
		}
	}
}

func TestTwoAtOnce(t *testing.T) {
	s := setUp(t, lab.FleetOptions{Identity: lab.PodName})
	standbys := s.fleet.Standbys()
	first, second := s.yield("--to", standbys[0].Name), s.yield("--to", standbys[1].Name)
	statuses := []int{first.Status(), second.Status()}
	winner := slices.Index(statuses, 0)
	if winner < 0 || statuses[1-winner] != 1 || s.moved().Name != standbys[winner].Name {
		t.Errorf("statuses %v, terms %v\n%s\n%s", statuses, s.fleet.Terms.All(), first, second)
	}
}

func TestTheLeaderChangesBetweenPlanAndWrite(t *testing.T) {
	s := setUp(t, lab.FleetOptions{ReleaseOnCancel: true})
	reached, resume := make(chan struct{}), make(chan struct{})
	c := s.through(pauseAt(1, reached, resume)).Start("yield", "cart", "--yes", "--force")
	<-reached
	s.leader.Terminate()
	successor := s.moved()
	close(resume)
	c.Exits(1).Says("the leader changed after the plan was made.*nothing was written")
	if holder := s.lease().Holder; holder != successor.Term.Identity {
		t.Errorf("the successor was deposed by %s", holder)
	}
}

func TestWritesThatGoWrong(t *testing.T) {
	writes := lab.Writes("leases")
	for name, fault := range map[string]lab.Fault{
		"the first answer is lost":     lab.When(writes, lab.Times(1, lab.DropAnswer())),
		"the first answers are lost":   lab.When(writes, lab.Times(3, lab.DropAnswer())),
		"throttled":                    lab.When(writes, lab.Times(2, lab.Status(http.StatusTooManyRequests, time.Second))),
		"failing":                      lab.When(writes, lab.Times(2, lab.Status(http.StatusInternalServerError, 0))),
		"slower than the retry period": lab.When(writes, lab.Delay(800*time.Millisecond)),
		"watches fail":                 lab.When(lab.Watches("leases"), lab.Status(http.StatusServiceUnavailable, 0)),
	} {
		t.Run(name, func(t *testing.T) {
			s := setUp(t, lab.FleetOptions{Identity: lab.PodName})
			target := s.fleet.Standbys()[0].Name
			s.through(fault).Run("yield", "cart", "--yes", "--to", target).Exits(0)
			if got := s.moved().Name; got != target {
				t.Errorf("%s leads, want %s", got, target)
			}
			s.recovers(0)
		})
	}
}

func TestAConfigMapCannotBeFencedOverASlowLink(t *testing.T) {
	s := setUp(t, lab.FleetOptions{Kind: lab.ConfigMap})
	s.through(lab.When(lab.Writes("configmaps"), lab.Delay(1800*time.Millisecond))).Run("yield", "cart", "--yes").Exits(1).Says("round trip .* too long.*nothing was written")
	if terms := s.fleet.Terms.All(); len(terms) != 1 || !terms[0].Open() {
		t.Errorf("terms %v", terms)
	}
}

func TestTheServerRestarts(t *testing.T) {
	t.Parallel()
	s := setUpIn(t, labtest.Private(t, lab.Options{}), lab.FleetOptions{RestartDelay: time.Hour})
	c := s.yield("--hold=6s", "--timeout=100s")
	s.awaitFence()
	if err := s.RestartAPIServer(t.Context()); err != nil {
		t.Fatal(err)
	}
	back := time.Now()
	// The hold may have been broken meanwhile, which it has to say.
	if status := c.Status(); status != 0 && (status != 3 || c.Match("not confirmed") != nil) {
		t.Errorf("status %d: %s", status, c)
	}
	if late := s.moved().Term.Start.Sub(back); late > 3*s.fleet.Timings.LeaseDuration {
		t.Errorf("nobody led until %s after the server was back", late)
	}
}

// A deletion while the old leader still works gives two leaders with or without
// yield. Then all it can do is to say so; see TestCheckNoOverlap.
func TestTheLockIsDeletedMidway(t *testing.T) {
	s := setUp(t, lab.FleetOptions{})
	c := s.yield("--hold=1h")
	s.awaitEnd()
	if err := s.Client.CoordinationV1().Leases(s.Namespace).Delete(t.Context(), "cart", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	c.Exits(3).Says("deleted while it was blocked|block ended early")
	if successor := s.moved(); s.lease().Holder != successor.Term.Identity {
		t.Errorf("%s was deposed", successor.Name)
	}
	s.recovers(0)
}

func TestADeletedLockIsNotCreatedAgain(t *testing.T) {
	s := setUp(t, lab.FleetOptions{})
	user := s.User(rbacv1.PolicyRule{APIGroups: []string{"coordination.k8s.io"}, Resources: []string{"leases"}, Verbs: []string{"get", "create", "update"}})
	reached, resume := make(chan struct{}), make(chan struct{})
	s.Kubeconfig = s.KubeconfigFor(s.Proxy(pauseAt(1, reached, resume)).Route(user.Config))
	c := s.yield()
	<-reached
	s.fleet.Stop()
	leases := s.Client.CoordinationV1().Leases(s.Namespace)
	if err := leases.Delete(t.Context(), "cart", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	close(resume)
	c.Exits(1).Says("deleted after the plan was made")
	if _, err := leases.Get(t.Context(), "cart", metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		t.Errorf("the Lease is back: %v", err)
	}
}

func TestADeadTarget(t *testing.T) {
	s := setUp(t, lab.FleetOptions{Identity: lab.PodName})
	dead, alive := s.fleet.Standbys()[0], s.fleet.Standbys()[1]
	dead.Stop()
	s.yield("--to", dead.Name).Exits(1).Says(fmt.Sprintf("%s leads, because %s did not take the lock", alive.Name, dead.Name))
	s.recovers(0)
}

// The tool's clock cannot be set from a test. What it would show is the same: the
// holder's clock and the server's stamps agree with each other, and are an hour
// from the tool's.
func TestALaptopClockThatIsAnHourOff(t *testing.T) {
	for _, offset := range []time.Duration{-time.Hour, time.Hour} {
		t.Run(offset.String(), func(t *testing.T) {
			s := setUp(t, lab.FleetOptions{ClockOffset: offset})
			plugin := s.through(lab.ShiftDate(offset), withoutManagedFields)
			plugin.Run("ls").Says(` \ds +0 +Held`)
			c := plugin.Start("yield", "cart", "--yes")
			s.awaitFence()
			if off := time.Until(s.lease().RenewTime) - offset; off.Abs() > 5*time.Second {
				t.Errorf("the fence is %s off the holder's clock", off)
			}
			c.Exits(0)
			s.moved()
		})
	}
}

// withoutManagedFields hides the server's stamps, which a proxy cannot shift.
func withoutManagedFields(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Accept", "application/json")
		r.Header.Set("Accept-Encoding", "identity")
		next.ServeHTTP(renaming{w}, r)
	})
}

type renaming struct{ http.ResponseWriter }

func (w renaming) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w renaming) Write(p []byte) (int, error) {
	return w.ResponseWriter.Write(bytes.ReplaceAll(p, []byte(`"f:renewTime"`), []byte(`"f:othertime"`)))
}

func TestALeaderThatReleasesUnderTheFence(t *testing.T) {
	s := setUp(t, lab.FleetOptions{ReleaseOnCancel: true, Timings: tight()})
	c := s.yield().Await("^Blocked")
	s.leader.Terminate()
	c.Exits(0)
	s.moved()
	s.recovers(0)
}
