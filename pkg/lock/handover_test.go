package lock_test

import (
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// lockFrom returns a function that decodes the result of a rewrite.
func lockFrom(t *testing.T) func(lock.Object, error) lock.Lock {
	return func(obj lock.Object, err error) lock.Lock {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return lock.Decode(obj)[0]
	}
}

func offeredLock(t *testing.T, empty lock.Object) lock.Lock {
	at := time.Unix(1e9, 0)
	l := lockFrom(t)(lock.Init(empty, lock.Record{Holder: "a_1", Duration: 15 * time.Second, AcquireTime: at, RenewTime: at, Transitions: 4}))
	if _, _, err := l.RequestHandover(lock.HandoverRequest{Patience: time.Second}); !errors.Is(err, lock.ErrNotOffered) {
		t.Fatalf("a request without an offer: %v", err)
	}
	return lockFrom(t)(l.WithHandover(true, lock.Handover{}))
}

func TestHandoverIsTiedToItsTerm(t *testing.T) {
	for _, tc := range []struct {
		name        string
		stored      lock.HandoverState
		holder      string
		transitions int
		want        lock.HandoverState
		offers      bool
	}{
		{"same term", lock.HandoverRequested, "a_1", 4, lock.HandoverRequested, true},
		{"fenced", lock.HandoverAnswered, lock.NewPlaceholder("a_1"), 4, lock.HandoverVoid, false},
		{"released", lock.HandoverAccepted, "", 4, lock.HandoverVoid, false},
		{"same holder, later term", lock.HandoverRequested, "a_1", 5, lock.HandoverVoid, false},
		{"passed", lock.HandoverPassed, "b_2", 5, lock.HandoverPassed, false},
		{"passed, taken by another", lock.HandoverPassed, "c_3", 6, lock.HandoverVoid, false},
		{"passed, successor named later", lock.HandoverPassed, "b_2", 6, lock.HandoverVoid, false},
		{"completed stays", lock.HandoverCompleted, "c_3", 6, lock.HandoverCompleted, false},
		{"unknown state", "Paused", "a_1", 4, lock.HandoverVoid, true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			l := lockFrom(t)(offeredLock(t, &coordinationv1.Lease{}).WithHandover(true,
				lock.Handover{ID: "x", From: "a_1", Transitions: 4, State: tc.stored, Successor: "b_2"}))
			to := l.Record
			to.Holder, to.Transitions = tc.holder, tc.transitions
			l = lockFrom(t)(l.Rewrite(to))
			if got := l.HandoverByID("x").State; got != tc.want || l.OffersHandover() != tc.offers {
				t.Errorf("state %s, offered %t; want %s, %t", got, l.OffersHandover(), tc.want, tc.offers)
			}
		})
	}
}

func TestHandoverRequestsSurviveStorage(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	names := []string{"", "cart-0", `"quoted"`, "é\n"}
	for i := range 200 {
		offered := offeredLock(t, []lock.Object{&coordinationv1.Lease{}, &corev1.ConfigMap{}}[i%2])
		request := lock.HandoverRequest{To: names[random.IntN(len(names))], Patience: time.Duration(1 + random.Int64N(int64(lock.MaxPatience)))}
		for range random.IntN(3) {
			request.Exclude = append(request.Exclude, "x"+names[random.IntN(len(names))])
		}
		obj, id, err := offered.RequestHandover(request)
		l := lockFrom(t)(lock.Trim(obj), err)
		want := lock.Handover{HandoverRequest: request, ID: id, From: "a_1", Transitions: 4, State: lock.HandoverRequested}
		if diff := cmp.Diff(want, l.HandoverByID(id)); diff != "" || l.Record != offered.Record {
			t.Fatalf("record %+v, request (-want +got):\n%s", l.Record, diff)
		}
		if _, found := offered.Handover(); found {
			t.Fatal("the original was changed")
		}
	}
}

func TestHandoverWireFormat(t *testing.T) {
	l := lockFrom(t)(offeredLock(t, &coordinationv1.Lease{}).WithHandover(true, lock.Handover{
		HandoverRequest: lock.HandoverRequest{To: "b", Exclude: []string{"c"}, Patience: time.Second},
		ID:              "x", From: "a_1", Transitions: 4, State: lock.HandoverAnswered, Successor: "b_2",
	}))
	want := map[string]string{
		"kubectl-leader.io/handover-offer.v1": `{"holder":"a_1","transitions":4}`,
		"kubectl-leader.io/handover.v1": `{"to":"b","exclude":["c"],"patienceNanoseconds":1000000000,` +
			`"id":"x","from":"a_1","transitions":4,"state":"Answered","successor":"b_2"}`,
	}
	if diff := cmp.Diff(want, l.Object.GetAnnotations()); diff != "" {
		t.Error(diff)
	}
	for _, damaged := range []string{"", "null", "{", `{"id":7}`} {
		l.Object.GetAnnotations()["kubectl-leader.io/handover.v1"] = damaged
		if h, found := l.Handover(); found {
			t.Errorf("%q was read as %+v", damaged, h)
		}
	}
}

func TestHandoverRefusals(t *testing.T) {
	offered := offeredLock(t, &coordinationv1.Lease{})
	for _, bad := range []lock.HandoverRequest{{}, {Patience: time.Hour}, {Patience: time.Second, To: "b", Exclude: []string{"b"}}} {
		if _, _, err := offered.RequestHandover(bad); err == nil {
			t.Errorf("%+v was accepted", bad)
		}
	}
	good := lock.HandoverRequest{Patience: time.Second}
	if _, _, err := (lock.Lock{}).RequestHandover(good); !errors.Is(err, lock.ErrNotOffered) {
		t.Errorf("the zero lock: %v", err)
	}

	obj, id, err := offered.RequestHandover(good)
	requested := lockFrom(t)(obj, err)
	if _, _, err := requested.RequestHandover(good); !errors.Is(err, lock.ErrHandoverUnderWay) {
		t.Errorf("a second request: %v", err)
	}
	if _, err := requested.WithdrawHandover("another"); err == nil {
		t.Error("somebody else's request was withdrawn")
	}
	withdrawn := lockFrom(t)(requested.WithdrawHandover(id))
	if _, _, err := withdrawn.RequestHandover(good); err != nil || withdrawn.HandoverByID(id).State != lock.HandoverWithdrawn {
		t.Errorf("after a withdrawal: %+v, %v", withdrawn.HandoverByID(id), err)
	}

	h := requested.HandoverByID(id)
	h.State, h.Successor = lock.HandoverAccepted, "b_2"
	if _, err := lockFrom(t)(requested.WithHandover(true, h)).WithdrawHandover(id); !errors.Is(err, lock.ErrHandoverUnderWay) {
		t.Errorf("withdrawing an accepted request: %v", err)
	}
}
