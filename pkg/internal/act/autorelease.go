package act

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// AutoReleaser releases each Lease whose holder is proven to have ended.
//
// Its watches only say where to look. Each release rests on reads that are made for it,
// and on a status that stays true, so a watch that lags or breaks can only lose a release.
type AutoReleaser struct {
	Client *cluster.Client
	// Namespace is that of the Leases; empty for all.
	Namespace string
	// Keep chooses among them.
	Keep func(lock.Lock) bool
	// DryRun writes nothing. With OnServer too, the server checks each write.
	DryRun, OnServer bool

	// The callbacks are made one at a time.

	OnDecision func(plan.Decision)
	// OnWatch is called with nil when the watches are open, and with the cause when they are lost.
	OnWatch func(error)

	podNamespace, user string
	patches            bool
	queue              workqueue.TypedRateLimitingInterface[snapshot.Key]

	mu sync.Mutex
	holders
}

// releasesAtOnce suits a drain, which ends many leaders in the same second.
const releasesAtOnce = 8

// Run returns when ctx ends, or if it cannot start for a cause that waiting does not fix.
func (r *AutoReleaser) Run(ctx context.Context) error {
	r.queue = workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[snapshot.Key](10*time.Millisecond, time.Second))
	var workers sync.WaitGroup
	defer workers.Wait()
	defer r.queue.ShutDown()
	for range releasesAtOnce {
		workers.Go(func() {
			for key, done := r.queue.Get(); !done; key, done = r.queue.Get() {
				r.work(ctx, key)
				r.queue.Done(key)
			}
		})
	}
	return r.keepWatching(ctx)
}

// work tries again after a failed request, for about as long as a usual lease lasts.
func (r *AutoReleaser) work(ctx context.Context, key snapshot.Key) {
	const mostTries = 16
	r.mu.Lock()
	h := r.byLease[key]
	if h == nil || h.seen == nil {
		r.mu.Unlock()
		return
	}
	seen, optedOut := h.seen, h.optedOut
	r.mu.Unlock()

	d := r.decide(ctx, key, seen, optedOut)
	if d.Step == plan.StepFailed && !permanent(d.Err) && r.queue.NumRequeues(key) < mostTries {
		r.queue.AddRateLimited(key)
		return
	}
	r.queue.Forget(key)
	if errors.Is(d.Err, plan.ErrHolderRuns) {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if text := fmt.Sprint(d.Step, d.Err); text != h.told || d.Step == plan.StepReleased {
		h.told, d.At, d.Election = text, r.Client.Now(), key
		r.OnDecision(d)
	}
}

func (r *AutoReleaser) decide(ctx context.Context, key snapshot.Key, seen *snapshot.Pod, optedOut bool) plan.Decision {
	ctx, cancel := context.WithTimeout(ctx, longestWrite)
	defer cancel()
	around, err := r.surroundings(ctx, key, seen)
	if err != nil {
		return plan.Decision{Step: plan.StepFailed, Err: err}
	}
	around.OptedOut = optedOut
	s := &clusterStore{LockWriter: cluster.LockWriter{Client: r.Client, Key: snapshot.LockKey{Kind: lock.Lease, Key: key}, Patches: r.patches, DryRun: r.DryRun}}
	lease, d := proveEnd(ctx, s, clusterPod{r.Client, seen}, seen, around)
	switch {
	case d.Step != plan.StepDryRun:
		return d
	case !r.Keep(lease):
		return plan.Decision{Step: plan.StepLeft, Err: plan.ErrHolderRuns}
	case r.DryRun && !r.OnServer:
		return d
	}
	if d.Err = releaseVersion(ctx, s, lease); d.Err != nil {
		d.Step = plan.StepFailed
	} else if !r.DryRun {
		ctx, cancel := finishing(ctx)
		defer cancel()
		d.Step, d.Err = plan.StepReleased, createEvent(ctx, r.Client, lease, corev1.Event{
			Type: corev1.EventTypeNormal, Reason: snapshot.ReasonRelease, Message: snapshot.ReleaseMessage(r.user, d.Holder, d.End.At, d.End.How),
		})
	}
	return d
}

// proveEnd reads a Lease, and then its holder's pod. The decision is StepDryRun if that
// version may be released.
func proveEnd(ctx context.Context, s store, status podStatus, seen *snapshot.Pod, around plan.Surroundings) (lock.Lock, plan.Decision) {
	lease, err := s.read(ctx)
	if err != nil {
		return lease, plan.Decision{Step: plan.StepFailed, Err: err}
	} else if lease.Holder == "" {
		return lease, plan.Decision{Step: plan.StepLeft, Err: plan.ErrHolderRuns}
	}
	d := plan.Decision{Holder: lease.Holder, Step: plan.StepDryRun}
	report, err := witness(ctx, status, lease, seen)
	if err != nil {
		d.Step, d.Err = plan.StepFailed, err
	} else if d.End, d.Err = plan.AutoRelease(lease, report, around); d.Err != nil {
		d.Step = plan.StepLeft
	}
	return lease, d
}

// releaseVersion fails with a conflict if the Lease has changed since it was read.
func releaseVersion(ctx context.Context, s store, lease lock.Lock) error {
	after, err := lease.Rewrite(plan.Released(lease.Record))
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	_, err = s.replace(ctx, lease, after)
	return err
}

// surroundings does without the older kinds of lock if they are forbidden. The Lease's own
// holder has ended either way.
func (r *AutoReleaser) surroundings(ctx context.Context, key snapshot.Key, pod *snapshot.Pod) (around plan.Surroundings, err error) {
	for _, resource := range []snapshot.Resource{snapshot.ConfigMaps, snapshot.Endpoints} {
		obj, _, err := r.Client.Get(ctx, cluster.Query{Resource: resource, Namespace: key.Namespace}, key.Name)
		if err == nil {
			around.Locks = append(around.Locks, lock.Decode(obj)...)
		} else if !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
			return around, err
		}
	}
	if pod.HostNetwork {
		q := cluster.Query{Resource: snapshot.Pods, Namespace: r.podNamespace, Fields: "spec.nodeName=" + pod.Node, Cached: true}
		_, err = r.Client.List(ctx, q, func(obj snapshot.Object, _ snapshot.Origin) { around.Pods = append(around.Pods, podOf(obj)) })
	}
	return around, err
}
