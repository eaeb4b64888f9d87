package elect_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/retry"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/ktesting"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

const lockName = "cart"

var suite labtest.Suite

func TestMain(m *testing.M) {
	if kubeconfig := os.Getenv(stuckLeaderVariable); kubeconfig != "" {
		fmt.Println("Run returned:", runStuckLeader(kubeconfig))
		return
	}
	if kubeconfig := os.Getenv(replicaVariable); kubeconfig != "" {
		fmt.Println("Run returned:", runReplica(kubeconfig, os.Args[1], os.Args[2]))
		return
	}
	klog.SetLogger(klog.Logger{})
	os.Exit(suite.Wrap(m).Run())
}

// replicaVariable makes the test binary a replica whose work never returns. The
// value is a kubeconfig.
const replicaVariable = "ELECT_TEST_REPLICA"

func runReplica(kubeconfig, identityFile, timings string) error {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	options := map[string]elect.Options{"short": shortTimings(), "long": longTimings()}[timings]
	options.IdentityFile, options.OnNewLeader = identityFile, func(identity string) { fmt.Println("new leader", identity) }
	elector, err := elect.New(config, options)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	return elector.Run(ctx, func(context.Context) error {
		fmt.Println("working")
		select {}
	})
}

// shortTimings are for tests that wait for a term to run out.
func shortTimings() elect.Options {
	return elect.Options{Name: lockName, LeaseDuration: 6 * time.Second, RenewDeadline: 3500 * time.Millisecond, RetryPeriod: 500 * time.Millisecond}
}

// longTimings are such that nothing expires, is renewed or is polled
// within a test's patience. Whatever happens was therefore prompted by a watch.
func longTimings() elect.Options {
	return elect.Options{Name: lockName, LeaseDuration: time.Hour, RenewDeadline: 30 * time.Minute, RetryPeriod: 10 * time.Minute}
}

func withLock(o elect.Options, kind elect.LockKind) elect.Options {
	o.Lock = kind
	return o
}

func stockTimings() lab.Timings {
	o := shortTimings()
	return lab.Timings{LeaseDuration: o.LeaseDuration, RenewDeadline: o.RenewDeadline, RetryPeriod: o.RetryPeriod}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func clientFor(t *testing.T, config *rest.Config) kubernetes.Interface {
	t.Helper()
	client, err := kubernetes.NewForConfig(config)
	check(t, err)
	return client
}

func rule(group, resource string, verbs ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, Verbs: verbs}
}

// receive returns the next value, or fails the test.
func receive[T any](t *testing.T, what string, c <-chan T) T {
	t.Helper()
	select {
	case v := <-c:
		return v
	case <-time.After(labtest.Patience):
		t.Fatalf("timed out waiting for %s", what)
		panic("unreachable")
	}
}

func until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	labtest.Eventually(t, func(context.Context) error {
		if !holds() {
			return fmt.Errorf("still waiting until %s", what)
		}
		return nil
	})
}

// election is one test's lock. The test fails if its terms ever overlap.
type election struct {
	*labtest.Env
	t     *testing.T
	terms *lab.Terms
}

func newElection(t *testing.T) *election {
	t.Parallel()
	e := &election{Env: suite.Env(t), t: t, terms: new(lab.Terms)}
	t.Cleanup(func() { labtest.NoOverlap(t, e.terms) })
	return e
}

// spec describes a replica. Only pod and options are required.
type spec struct {
	pod     string
	options elect.Options
	config  *rest.Config
	// drain is called once the work has been told to stop.
	drain func(ctx context.Context)
}

// replica is a running elector whose work is to record its terms.
type replica struct {
	*elect.Elector
	pod       string
	terminate context.CancelFunc
	result    chan error
	log       func() string

	mu      sync.Mutex
	numbers []uint64
	causes  []error
}

func (e *election) start(s spec) *replica {
	e.t.Helper()
	s.options.Namespace, s.options.Pod = e.Namespace, s.pod
	if s.options.OnOverrun == nil {
		s.options.OnOverrun = func() {} // An overlap fails the test, not the binary.
	}
	elector, err := elect.New(cmp.Or(s.config, e.Config), s.options)
	check(e.t, err)

	logger := ktesting.NewLogger(e.t, ktesting.NewConfig(ktesting.BufferLogs(true))).WithName(s.pod)
	ctx, cancel := context.WithCancel(klog.NewContext(context.WithoutCancel(e.t.Context()), logger))
	r := &replica{Elector: elector, pod: s.pod, terminate: cancel, result: make(chan error, 1)}
	r.log = logger.GetSink().(ktesting.Underlier).GetBuffer().String
	go func() {
		defer close(r.result)
		r.result <- elector.Run(ctx, func(ctx context.Context) error {
			number, _ := elect.Term(ctx)
			r.note(func() { r.numbers = append(r.numbers, number) })
			defer e.terms.Begin(s.pod, elector.Identity())()
			<-ctx.Done()
			r.note(func() { r.causes = append(r.causes, context.Cause(ctx)) })
			if s.drain != nil {
				s.drain(ctx)
			}
			return ctx.Err()
		})
	}()
	e.t.Cleanup(func() { r.stop(e.t) })
	return r
}

func (r *replica) note(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

func (r *replica) stop(t *testing.T) {
	t.Helper()
	r.terminate()
	check(t, receive(t, r.pod+" to exit", r.result))
}

// firstCause waits until the first term has been told to end.
func (r *replica) firstCause(t *testing.T) (cause error) {
	t.Helper()
	until(t, r.pod+" is told to stop", func() bool {
		r.note(func() { cause = cmp.Or(r.causes...) })
		return cause != nil
	})
	return cause
}

func (r *replica) lastNumber() (number uint64) {
	r.note(func() { number = r.numbers[len(r.numbers)-1] })
	return number
}

// lead starts a replica and waits until it leads.
func (e *election) lead(s spec) *replica {
	e.t.Helper()
	r := e.start(s)
	e.await(r.pod)
	return r
}

// follow starts a replica and waits until it has seen a holder.
func (e *election) follow(s spec) *replica {
	e.t.Helper()
	r := e.start(s)
	until(e.t, r.pod+" sees the leader", func() bool { return r.Leader() != "" })
	return r
}

// await waits until one of the pods leads.
func (e *election) await(pods ...string) lab.Term {
	e.t.Helper()
	return e.awaitTerm(func(term lab.Term) bool { return term.Open() && slices.Contains(pods, term.Pod) })
}

func (e *election) awaitTerm(match func(lab.Term) bool) lab.Term {
	e.t.Helper()
	ctx, cancel := context.WithTimeout(e.t.Context(), labtest.Patience)
	defer cancel()
	term, err := e.terms.Wait(ctx, match)
	check(e.t, err)
	return term
}

func (e *election) lease() lock.Lock {
	e.t.Helper()
	lease, err := e.Client.CoordinationV1().Leases(e.Namespace).Get(e.t.Context(), lockName, metav1.GetOptions{})
	check(e.t, err)
	return lock.Decode(lease)[0]
}

// edit changes the Lease by compare-and-swap.
func (e *election) edit(change func(lock.Lock) (lock.Object, error)) {
	e.t.Helper()
	backoff := retry.DefaultRetry
	backoff.Steps = 100
	check(e.t, retry.RetryOnConflict(backoff, func() error {
		obj, err := change(e.lease())
		if err == nil {
			_, err = e.Client.CoordinationV1().Leases(e.Namespace).Update(e.t.Context(), obj.(*coordinationv1.Lease), metav1.UpdateOptions{})
		}
		return err
	}))
}

func (e *election) editRecord(change func(*lock.Record)) {
	e.t.Helper()
	e.edit(func(l lock.Lock) (lock.Object, error) {
		record := l.Record
		change(&record)
		return l.Rewrite(record)
	})
}

// awaitRenewals waits until the Lease has been renewed for d since the call.
func (e *election) awaitRenewals(d time.Duration) {
	e.t.Helper()
	end := time.Now().Add(d)
	until(e.t, "the Lease is renewed", func() bool { return e.lease().RenewTime.After(end) })
}
