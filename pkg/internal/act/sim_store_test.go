package act

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/steer"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// simServer is an API server that has one lock.
type simServer struct {
	mu       sync.Mutex
	current  lock.Lock
	version  int
	watchers []chan simEvent
	// blockedAt is when it first had a placeholder.
	blockedAt time.Time
}

type simEvent struct {
	lock.Lock
	at time.Time
}

func newSimServer(kind lock.Kind, first lock.Record) *simServer {
	meta := metav1.ObjectMeta{Namespace: "shop", Name: "cart", UID: "1"}
	var obj lock.Object = &coordinationv1.Lease{ObjectMeta: meta}
	if kind == lock.ConfigMap {
		obj = &corev1.ConfigMap{ObjectMeta: meta}
	}
	s := &simServer{}
	s.commit(must(lock.Init(obj, first)))
	return s
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s *simServer) commit(obj lock.Object) {
	s.version++
	obj.SetResourceVersion(strconv.Itoa(s.version))
	s.current = lock.Decode(obj)[0]
	s.current.Stamp = time.Now().Truncate(time.Second)
	if s.blockedAt.IsZero() && lock.IsPlaceholder(s.current.Holder) {
		s.blockedAt = time.Now()
	}
	for _, w := range s.watchers {
		w <- simEvent{s.current, time.Now()}
	}
}

func (s *simServer) get() lock.Lock {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current
}

func (s *simServer) blocked() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.blockedAt
}

func (s *simServer) vacant() bool {
	holder := s.get().Holder
	return holder == "" || lock.IsPlaceholder(holder)
}

// change writes what edit returns, unless that fails. As on the real server, a write that
// changes nothing is not stored.
func (s *simServer) change(edit func(lock.Lock) (lock.Object, error)) (lock.Lock, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	obj, err := edit(s.current)
	if err != nil {
		return lock.Lock{}, err
	}
	if lock.Decode(obj)[0].Record != s.current.Record || !maps.Equal(obj.GetAnnotations(), s.current.Object.GetAnnotations()) {
		s.commit(obj)
	}
	return s.current, nil
}

func conflict() error {
	return apierrors.NewConflict(schema.GroupResource{}, "cart", errors.New("changed"))
}

// swap writes after if the lock is still as in was, and the steering policy allows it.
func (s *simServer) swap(was lock.Lock, after lock.Object) (lock.Lock, error) {
	return s.change(func(now lock.Lock) (lock.Object, error) {
		holder := lock.Decode(after)[0].Holder
		switch chosen, live := steer.Live(now, time.Now()); {
		case now.Object.GetResourceVersion() != was.Object.GetResourceVersion():
			return nil, conflict()
		case live && holder != "" && !lock.IsPlaceholder(holder) && !chosen.To.Admits(holder):
			return nil, apierrors.NewForbidden(schema.GroupResource{}, "cart", errors.New("steered"))
		}
		return after.DeepCopyObject().(lock.Object), nil
	})
}

// link is one party's network. Each has its own random numbers, so that a history
// does not depend on how goroutines are scheduled.
type link struct {
	random *rand.Rand
	delay  time.Duration // one way, give or take a fifth
}

func (l link) oneWay() time.Duration {
	return l.delay*4/5 + time.Duration(l.random.Int64N(int64(l.delay*2/5)+1))
}

func (l link) travel() { time.Sleep(l.oneWay()) }

// simStore is the tool's view of the server.
type simStore struct {
	*simServer
	requests, watch link
	// loss is the chance that a write is lost, and again that its answer is.
	loss float64
	// kill is called after writesLeft writes have been made.
	writesLeft atomic.Int64
	kill       func()
}

func (s *simStore) read(ctx context.Context) (lock.Lock, error) {
	time.Sleep(s.requests.delay)
	defer time.Sleep(s.requests.delay)
	return s.get(), ctx.Err()
}

func (s *simStore) follow(ctx context.Context, changes chan<- lock.Lock) {
	s.watch.travel()
	events := make(chan simEvent, 1<<12)
	s.mu.Lock()
	s.watchers = append(s.watchers, events)
	events <- simEvent{s.current, time.Now()}
	s.mu.Unlock()
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-events:
			time.Sleep(time.Until(event.at.Add(s.watch.oneWay())))
			select {
			case changes <- event.Lock:
			case <-ctx.Done():
			}
		}
	}
}

func (s *simStore) send(ctx context.Context, write func() (lock.Lock, error)) (lock.Lock, error) {
	// A write may be left behind while the next begins, so its outcome is drawn first.
	s.mu.Lock()
	random := s.requests.random
	there, back := s.requests.oneWay(), s.requests.oneWay()
	lost, unanswered, hangs := random.Float64() < s.loss, random.Float64() < s.loss, random.IntN(2) == 0
	s.mu.Unlock()
	fail := func() (lock.Lock, error) {
		if hangs {
			<-ctx.Done()
		}
		return lock.Lock{}, errors.New("connection lost")
	}
	if lost || ctx.Err() != nil {
		return fail()
	}
	time.Sleep(there)
	written, err := write()
	if err == nil && s.writesLeft.Add(-1) == 0 {
		s.kill()
	}
	if time.Sleep(back); unanswered {
		return fail()
	}
	return written, err
}

func (s *simStore) replace(ctx context.Context, was lock.Lock, after lock.Object) (lock.Lock, error) {
	return s.send(ctx, func() (lock.Lock, error) { return s.swap(was, after) })
}

func (s *simStore) patchSteerAway(ctx context.Context, _ lock.Lock, _ lock.Object) (lock.Lock, error) {
	return s.send(ctx, func() (lock.Lock, error) {
		return s.change(func(now lock.Lock) (lock.Object, error) {
			obj := now.Object.DeepCopyObject().(lock.Object)
			steer.Remove(obj)
			return obj, nil
		})
	})
}

func (s *simStore) canPatchHolder() bool { return s.get().Kind == lock.Lease }

func (s *simStore) patchHolder(ctx context.Context, was lock.Lock, after lock.Object) (lock.Lock, error) {
	to := lock.Decode(after)[0]
	return s.send(ctx, func() (lock.Lock, error) {
		return s.change(func(now lock.Lock) (lock.Object, error) {
			if now.Holder != was.Holder {
				return nil, conflict()
			}
			r := now.Record
			r.Holder, r.Duration, r.RenewTime = to.Holder, to.Duration, to.RenewTime
			obj := must(now.Rewrite(r))
			obj.SetAnnotations(maps.Clone(after.GetAnnotations()))
			return obj, nil
		})
	})
}
