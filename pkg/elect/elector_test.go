package elect_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

func probe(e *elect.Elector, path string) int {
	recorder := httptest.NewRecorder()
	e.Handler().ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, path, nil))
	return recorder.Code
}

type gauge struct{ on atomic.Bool }

func (g *gauge) On(string)                { g.on.Store(true) }
func (g *gauge) Off(string)               { g.on.Store(false) }
func (g *gauge) SlowpathExercised(string) {}

func TestShutdownHandsTheLockToAWatchingStandby(t *testing.T) {
	e := newElection(t)
	// The rights that the manual asks for, and none on ConfigMaps.
	user := e.User(rule("coordination.k8s.io", "leases", "get", "watch", "create", "update"), rule("", "events", "create"))
	options, metric := longTimings(), new(gauge)
	options.Metric = metric
	a := e.lead(spec{pod: "a", options: options, config: user.Config})
	b := e.follow(spec{pod: "b", options: longTimings(), config: user.Config})
	if !a.Leading() || b.Leading() || !metric.on.Load() || b.Leader() != a.Identity() || !strings.HasPrefix(a.Identity(), "a_") {
		t.Errorf("a leads: %t, with gauge %t; b leads: %t, and sees %q", a.Leading(), metric.on.Load(), b.Leading(), b.Leader())
	}
	for _, path := range []string{"/healthz", "/livez", "/readyz"} {
		if code := probe(b.Elector, path); code != http.StatusOK {
			t.Errorf("a standby answers %s with %d", path, code)
		}
	}

	a.stop(t)
	e.await("b")
	if a.lastNumber() == 0 || b.lastNumber() <= a.lastNumber() || metric.on.Load() {
		t.Errorf("term %d follows term %d; the old gauge is %t", b.lastNumber(), a.lastNumber(), metric.on.Load())
	}
	b.stop(t)
	if l := e.lease(); l.Holder != "" || l.Duration != time.Second || l.Transitions != 1 || l.OfferedBy() != "" {
		t.Errorf("after the last exit the record is %+v", l.Record)
	}

	events, err := e.Client.CoreV1().Events(e.Namespace).List(t.Context(), metav1.ListOptions{
		FieldSelector: "reason=LeaderElection,involvedObject.kind=Lease,involvedObject.name=" + lockName,
	})
	check(t, err)
	var messages []string
	for _, event := range events.Items {
		messages = append(messages, event.Message)
	}
	slices.Sort(messages)
	want := []string{a.Identity() + " became leader", a.Identity() + " stopped leading", b.Identity() + " became leader", b.Identity() + " stopped leading"}
	if !slices.Equal(messages, want) {
		t.Errorf("events are %q, want %q", messages, want)
	}
}

func TestTheLockIsKeptWhileTheWorkDrains(t *testing.T) {
	e := newElection(t)
	drained, finish := context.WithCancel(t.Context())
	a := e.lead(spec{pod: "a", options: shortTimings(), drain: func(context.Context) { <-drained.Done() }})
	e.follow(spec{pod: "b", options: shortTimings()})
	a.terminate()
	e.awaitRenewals(shortTimings().LeaseDuration)
	if l := e.lease(); l.Holder != a.Identity() || a.Check(nil) != nil {
		t.Errorf("while a drains, the holder is %q and its health %v", l.Holder, a.Check(nil))
	}
	finish()
	e.await("b")
}

func TestAnIdleStandbySendsNothing(t *testing.T) {
	e := newElection(t)
	// A standby checks its watch after a third of the lease without a renewal.
	options := elect.Options{Name: lockName, RetryPeriod: 500 * time.Millisecond}
	e.lead(spec{pod: "a", options: options})
	proxy := e.Proxy()
	e.follow(spec{pod: "b", options: options, config: proxy.Config})
	e.awaitRenewals(3 * time.Second)
	before := proxy.Traffic().Requests
	e.awaitRenewals(6 * time.Second)
	if sent := proxy.Traffic().Requests - before; sent != 0 {
		t.Errorf("the standby sent %d requests", sent)
	}
}

func TestWithoutTheRightToWatchAStandbyPolls(t *testing.T) {
	e := newElection(t)
	user := e.User(rule("coordination.k8s.io", "leases", "get", "create", "update"))
	a := e.lead(spec{pod: "a", options: longTimings()})
	b := e.follow(spec{pod: "b", options: shortTimings(), config: user.Config})
	until(t, "b says that it polls", func() bool { return strings.Contains(b.log(), "polling") })
	a.stop(t)
	e.await("b")
	if n := strings.Count(b.log(), "polling"); n != 1 {
		t.Errorf("b said %d times that it polls", n)
	}
}

func TestALostRenewalStopsTheWorkAndTheReplicaCampaignsAgain(t *testing.T) {
	e := newElection(t)
	proxy := e.Proxy()
	a := e.lead(spec{pod: "a", options: shortTimings(), config: proxy.Config})
	b := e.follow(spec{pod: "b", options: shortTimings()})
	resume := proxy.Silence()
	if cause := a.firstCause(t); !errors.Is(cause, elect.ErrLost) {
		t.Errorf("the work was stopped by %v", cause)
	}
	e.await("b")
	check(t, a.Check(nil))
	resume()
	b.stop(t)
	e.await("a")
}

func TestLivenessFailsIfTheWorkDoesNotStop(t *testing.T) {
	for name, stop := range map[string]func(*replica, *lab.Proxy){
		"after a loss":       func(_ *replica, proxy *lab.Proxy) { proxy.Stop() },
		"after DrainTimeout": func(r *replica, _ *lab.Proxy) { r.terminate() },
	} {
		t.Run(name, func(t *testing.T) {
			e := newElection(t)
			proxy, overran := e.Proxy(), make(chan struct{})
			options := shortTimings()
			options.DrainTimeout, options.OnOverrun = time.Second, func() { close(overran) }
			a := e.lead(spec{pod: "a", options: options, config: proxy.Config, drain: func(context.Context) { <-t.Context().Done() }})
			stop(a, proxy)
			receive(t, "the overrun", overran)
			if live, ready := probe(a.Elector, "/healthz"), probe(a.Elector, "/readyz"); live != http.StatusInternalServerError || ready != http.StatusOK || a.Leading() {
				t.Errorf("liveness %d, readiness %d, leading %t", live, ready, a.Leading())
			}
		})
	}
}

func TestOneBadRequestDoesNotCostTheTerm(t *testing.T) {
	for name, fault := range map[string]lab.Fault{"stalled": lab.Hang(), "unanswered": lab.DropAnswer(), "refused": lab.Status(500, 0)} {
		t.Run(name, func(t *testing.T) {
			e := newElection(t)
			proxy := e.Proxy()
			options := elect.Options{Name: lockName, LeaseDuration: 10 * time.Second, RenewDeadline: 7 * time.Second, RetryPeriod: 500 * time.Millisecond}
			e.lead(spec{pod: "a", options: options, config: proxy.Config})
			proxy.Inject(lab.When(lab.Writes("leases"), lab.Times(1, fault)))
			e.awaitRenewals(options.RenewDeadline)
			if terms := e.terms.All(); len(terms) != 1 || !terms[0].Open() {
				t.Errorf("terms: %+v", terms)
			}
		})
	}
}

func TestOutsideEditsEndTheTermAndAreWaitedOut(t *testing.T) {
	for name, edit := range map[string]func(e *election, standby *replica){
		"deleted": func(e *election, _ *replica) {
			check(e.t, e.Client.CoordinationV1().Leases(e.Namespace).Delete(e.t.Context(), lockName, metav1.DeleteOptions{}))
		},
		"blanked": func(e *election, _ *replica) { e.editRecord(func(r *lock.Record) { r.Holder = "" }) },
		"released by another": func(e *election, _ *replica) {
			e.editRecord(func(r *lock.Record) { r.Holder, r.Duration = "", time.Second })
		},
		"given to a standby": func(e *election, b *replica) { e.editRecord(func(r *lock.Record) { r.Holder = b.Identity() }) },
		"fenced": func(e *election, _ *replica) {
			e.editRecord(func(r *lock.Record) { r.Holder, r.Duration = lock.NewPlaceholder(r.Holder), r.Duration+time.Second })
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := newElection(t)
			a := e.lead(spec{pod: "a", options: shortTimings()})
			first := a.lastNumber()
			b := e.follow(spec{pod: "b", options: shortTimings()})
			before := time.Now()
			edit(e, b)
			if cause := a.firstCause(t); !errors.Is(cause, elect.ErrLost) {
				t.Errorf("the work was stopped by %v", cause)
			}
			next := e.awaitTerm(func(term lab.Term) bool { return term.Start.After(before) })
			if waited := next.Start.Sub(before); waited < shortTimings().LeaseDuration {
				t.Errorf("%s began after only %s", next.Pod, waited)
			}
			if number := map[string]*replica{"a": a, "b": b}[next.Pod].lastNumber(); number <= first {
				t.Errorf("term %d follows term %d", number, first)
			}
			if name == "fenced" && next.Pod != "b" {
				t.Error("the fenced leader took the lock back")
			}
		})
	}
}

func TestRunReturnsWhatEndedIt(t *testing.T) {
	broken := errors.New("broken")
	for name, tc := range map[string]struct {
		work       func(context.Context, *election) error
		want       error
		wantHolder string
	}{
		"finished": {func(context.Context, *election) error { return nil }, nil, ""},
		"failed":   {func(context.Context, *election) error { return broken }, broken, ""},
		"lost": {func(ctx context.Context, e *election) error {
			_, err := e.Client.CoordinationV1().Leases(e.Namespace).Patch(context.WithoutCancel(ctx), lockName,
				"application/merge-patch+json", []byte(`{"spec":{"holderIdentity":"other"}}`), metav1.PatchOptions{})
			if err == nil {
				<-ctx.Done()
			}
			return err
		}, elect.ErrLost, "other"},
	} {
		t.Run(name, func(t *testing.T) {
			e := newElection(t)
			options := longTimings()
			options.Namespace, options.SingleTerm = e.Namespace, true
			elector, err := elect.New(e.Config, options)
			check(t, err)
			ctx, cancel := context.WithTimeout(t.Context(), labtest.Patience)
			defer cancel()
			err = elector.Run(ctx, func(ctx context.Context) error {
				if elector.Start(ctx) == nil {
					return errors.New("a second Run was let in")
				}
				return tc.work(ctx, e)
			})
			if holder := e.lease().Holder; !errors.Is(err, tc.want) || holder != tc.wantHolder {
				t.Errorf("Run returned %v and left holder %q; want %v and %q", err, holder, tc.want, tc.wantHolder)
			}
		})
	}
}

func TestALeaseMadeInAdvanceIsTakenAndKeepsItsLabels(t *testing.T) {
	e := newElection(t)
	_, err := e.Client.CoordinationV1().Leases(e.Namespace).Create(t.Context(),
		&coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: lockName, Labels: map[string]string{"app": "cart"}}}, metav1.CreateOptions{})
	check(t, err)
	e.lead(spec{pod: "a", options: longTimings()})
	if l := e.lease(); l.Format != lock.FormatLease || l.Object.GetLabels()["app"] != "cart" {
		t.Errorf("the Lease is %v", l.Object)
	}
}

func TestMixedFleetWithStockClientGo(t *testing.T) {
	for _, release := range []bool{true, false} {
		t.Run(fmt.Sprintf("release=%t", release), func(t *testing.T) {
			e := newElection(t)
			proxy := e.Proxy()
			a := e.lead(spec{pod: "a", options: shortTimings(), config: proxy.Config})
			stock := e.Fleet(lab.FleetOptions{Lock: lockName, Replicas: 2, Timings: stockTimings(), Terms: e.terms, ReleaseOnCancel: release})
			e.awaitRenewals(2 * time.Second)
			if !release {
				proxy.Stop()
			}
			a.stop(t)
			leader := e.Leader(stock)
			if e.lease().OffersHandover() {
				t.Error("a client-go leader has inherited the offer")
			}

			e.follow(spec{pod: "b", options: shortTimings()})
			stock.Standbys().Stop()
			if release {
				check(t, leader.Delete(t.Context()))
			} else {
				leader.Stop()
			}
			e.await("b")
		})
	}
}

func TestACutOffStockLeaderWithReleaseOnCancelIsWaitedOut(t *testing.T) {
	e := newElection(t)
	proxy := e.Proxy()
	stock := e.Fleet(lab.FleetOptions{
		Lock: lockName, Replicas: 1, Timings: stockTimings(), Terms: e.terms, ReleaseOnCancel: true, Config: proxy.Config,
	})
	e.Leader(stock)
	e.follow(spec{pod: "b", options: shortTimings()})
	defer proxy.Silence()()
	e.await("b")
}
