package monitor

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/fakeapi"
)

// follower runs a Monitor of the namespace shop, where cart-0 leads cart.
type follower struct {
	*fakeapi.Server
	*Monitor
	t       *testing.T
	changes chan history.Change
	// slept is added to the wall clock, and not to the monotonic one.
	slept atomic.Int64
	// paused holds up the reporting of changes.
	paused sync.Mutex
}

func follow(t *testing.T, forbidden ...snapshot.Resource) *follower {
	f := &follower{Server: fakeapi.Start(t), t: t, changes: make(chan history.Change, 100)}
	f.PutPod("shop", "cart-0")
	f.PutLease("shop", "cart", "cart-0_a")
	for _, r := range forbidden {
		f.Fail(r, http.StatusForbidden)
	}
	f.Monitor = New(f.Client, Options{
		Questions: []election.Question{{Namespace: "shop"}}, Pods: true,
		OnStart: func(first []history.Change) error {
			for _, c := range first {
				f.changes <- c
			}
			return nil
		},
		OnChange: func(c history.Change) error {
			f.paused.Lock()
			defer f.paused.Unlock()
			f.changes <- c
			return nil
		},
	})
	f.wall = func() time.Time { return time.Now().Round(0).Add(time.Duration(f.slept.Load())) }
	var running sync.WaitGroup
	running.Go(func() { _ = f.Run(t.Context()) }) // A failure shows as a missing change.
	t.Cleanup(running.Wait)
	return f
}

// next returns the next change, which has to be of this type.
func (f *follower) next(kind history.ChangeType) (c history.Change) {
	f.t.Helper()
	select {
	case c = <-f.changes:
	case <-time.After(time.Minute):
	}
	if c.Type != kind {
		f.t.Fatalf("got %+v, want %s", c, kind)
	}
	return c
}

func TestChangesNameThePodsAndKeepTheirOrder(t *testing.T) {
	f := follow(t)
	if c := f.next(history.Observed); c.To != "cart-0_a" || c.Message != "cart-0 leads" {
		t.Errorf("%+v", c)
	}
	f.PutPod("shop", "cart-1")
	for _, holder := range []string{"cart-1_b", "cart-1_c", "laptop_d", "cart-0_a"} {
		f.PutLease("shop", "cart", holder)
	}
	for _, want := range []string{"cart-0>cart-1", "cart-1>cart-1", "cart-1>", ">cart-0"} {
		if c := f.next(history.Elected); c.FromPod+">"+c.ToPod != want || strings.Contains(c.Message, "same pod") != (c.FromPod == c.ToPod) {
			t.Errorf("got %+v, want %s", c, want)
		}
	}
	if view := f.View(); !view.Current || view.Statuses[0].Handovers != 4 {
		t.Errorf("current: %t, handovers: %d", view.Current, view.Statuses[0].Handovers)
	}
}

func TestAfterAHolderThatIsNamedAfterItsPodOneRequestLooksForTheNext(t *testing.T) {
	f := follow(t)
	f.next(history.Observed)
	for _, holder := range []string{"laptop", "desktop"} {
		before := f.Requests()
		f.PutLease("shop", "cart", holder+"_a")
		f.next(history.Elected)
		added := slices.DeleteFunc(f.Requests(), func(r string) bool { return slices.Contains(before, r) })
		if !slices.Equal(added, []string{"get pods shop/" + holder}) {
			t.Errorf("%s was looked for with %q", holder, added)
		}
	}
}

func TestASleepOfTheMachineIsReported(t *testing.T) {
	f := follow(t)
	f.next(history.Observed)
	f.paused.Lock()
	f.slept.Store(int64(time.Hour))
	f.PutLease("shop", "cart", "cart-1_b")
	f.paused.Unlock()
	if c := f.next(history.Blind); !strings.Contains(c.Message, "the machine slept") {
		t.Errorf("%+v", c)
	}
	f.next(history.Sighted)
	if c := f.next(history.Elected); !c.Missed || c.LeaderlessSeconds != nil {
		t.Errorf("the election has a time that was not seen: %+v", c)
	}
}

func TestAViewAfterASleepIsEmpty(t *testing.T) {
	m := New(fakeapi.Start(t).Client, Options{})
	m.connected, m.awake = true, m.wall().Add(-time.Hour)
	if view := m.View(); view.Current {
		t.Errorf("%+v", view)
	}
}

func TestKindsThatCannotBeReadAreReported(t *testing.T) {
	f := follow(t, snapshot.ConfigMaps, snapshot.Pods)
	if c := f.next(history.Observed); c.ToPod != "" || c.Message != "cart-0_a leads" {
		t.Errorf("%+v", c)
	}
	if c := f.next(history.Unreadable); !slices.Equal(c.NotChecked, []snapshot.Gap{{Scope: snapshot.Scope{Resource: snapshot.ConfigMaps, Namespace: "shop"}, Reason: snapshot.Reason{Kind: snapshot.Forbidden}}}) {
		t.Errorf("%+v", c)
	}
}
