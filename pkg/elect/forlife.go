package elect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect/internal/protocol"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// ForLifeOptions configure [Become]. Only Name is required.
type ForLifeOptions struct {
	// Name is the name of the ConfigMap.
	Name string
	// Namespace and Pod name this replica's own pod, and default as in [Options].
	Namespace, Pod string
	// PodUID is the UID of that pod. The default is $POD_UID. Without it, a
	// container that restarts after its StatefulSet pod was force-deleted may take
	// the replacement, which has the same name, for its own pod.
	PodUID types.UID
	// MinBackoff and MaxBackoff bound the jittered, doubling pause between
	// checks that no watch has prompted. The defaults are 1s and 16s.
	MinBackoff, MaxBackoff time.Duration
	// TakeFromUnreachableNode also clears a holder whose node is gone or not
	// Ready. That holder may still be running, so this can give two leaders.
	TakeFromUnreachableNode bool
}

const (
	forLifeRequestTimeout = 10 * time.Second
	backoffJitter         = 0.2
)

var errPodReplaced = errors.New("this replica's pod was deleted and replaced")

// Become blocks until this pod is the leader for life: the owner of a ConfigMap
// that the garbage collector removes with the pod. The lock is operator-lib's.
// There is no renewal to miss, but no failover either until the pod is deleted,
// evicted or finished. A restarted container resumes at once. A ConfigMap that a
// renewing elector has left behind is removed once it is released or has expired,
// unless it also holds data.
//
// The returned context ends with ctx, or with the cause [ErrLost] if the lock is
// removed or replaced. The lock is never released. Only a pod can lead: outside a
// cluster, do not call Become.
//
// Errors that retrying cannot fix, such as a missing permission, are returned.
//
// To go back from a dual lock to operator-lib, or to a release without
// [ForLifeOptions.PodUID], which both wait for ever for a ConfigMap that no pod owns:
//
//  1. Scale the replicas to zero, and wait until their pods are gone. One that still
//     runs creates the ConfigMap again, or works beside the new leader.
//  2. Delete the ConfigMap.
//  3. Roll back, and scale up. The Lease is no longer used, and can be deleted.
func Become(ctx context.Context, config *rest.Config, options ForLifeOptions) (context.Context, error) {
	c, err := newLifeCandidate(config, options)
	if err != nil {
		return nil, err
	}

	ctx, cancel := context.WithCancelCause(ctx)
	go c.changed.watcher(c.store.api.Watch, options.Name, c.store.String(), c.MinBackoff).run(ctx)
	held, err := c.campaign(ctx)
	if err != nil {
		err = fmt.Errorf("elect: become the leader of %s: %w", c.client.key, err)
		cancel(err)
		return nil, err
	}
	klog.FromContext(ctx).Info("Became the leader for life", "lock", c.client.key.String())
	go func() { cancel(c.waitForLoss(ctx, held.GetUID())) }()
	return context.WithValue(ctx, termKey{}, protocol.Version(held)), nil
}

// lifeCandidate reads afresh whenever something may have changed. Watches only
// tell it when, so a broken one costs time and nothing else.
type lifeCandidate struct {
	ForLifeOptions
	client  *client
	store   store
	changed bell

	// oldLock times a ConfigMap that a renewing elector has left behind.
	oldLock protocol.Timer
	expiry  *time.Timer
	// self is this replica's pod, once it has been read.
	self *corev1.Pod
	// followed is the holder's pod that is being watched, until unfollow.
	followed string
	unfollow context.CancelFunc
}

func newLifeCandidate(config *rest.Config, o ForLifeOptions) (*lifeCandidate, error) {
	o.MinBackoff = cmp.Or(o.MinBackoff, time.Second)
	o.MaxBackoff = cmp.Or(o.MaxBackoff, max(o.MinBackoff, 16*time.Second))
	switch {
	case o.MinBackoff < 0:
		return nil, invalid(fmt.Errorf("MinBackoff is %s: it must be above 0", o.MinBackoff))
	case o.MaxBackoff < o.MinBackoff:
		return nil, invalid(fmt.Errorf("MaxBackoff is %s: it must be at least MinBackoff (%s)", o.MaxBackoff, o.MinBackoff))
	}
	e, err := New(config, Options{Name: o.Name, Namespace: o.Namespace, Pod: o.Pod})
	if err != nil {
		return nil, err
	}
	e.client.timeout = forLifeRequestTimeout
	o.Namespace, o.Pod = e.options.Namespace, e.options.Pod
	o.PodUID = cmp.Or(o.PodUID, types.UID(os.Getenv("POD_UID")))
	return &lifeCandidate{
		ForLifeOptions: o, client: e.client, store: e.client.store(lock.ConfigMap),
		changed: newBell(), unfollow: func() {}, oldLock: protocol.Timer{Timings: e.options.timings()},
	}, nil
}

func (c *lifeCandidate) campaign(ctx context.Context) (lock.Object, error) {
	defer func() { c.unfollow() }()
	for backoff := c.MinBackoff; ; backoff = min(2*backoff, c.MaxBackoff) {
		switch held, err := c.attempt(ctx); {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case held != nil:
			return held, nil
		case apierrors.IsForbidden(err), apierrors.IsInvalid(err), apierrors.IsNotFound(err), errors.Is(err, errPodReplaced):
			return nil, err
		case err != nil:
			klog.FromContext(ctx).Error(err, "Request for the lock failed", "lock", c.client.key.String())
		}
		c.changed.wait(ctx, wait.Jitter(backoff, backoffJitter))
	}
}

// attempt returns the lock if this pod owns it, or nil if it has to wait.
func (c *lifeCandidate) attempt(ctx context.Context) (lock.Object, error) {
	if c.self == nil {
		self, err := c.pod(ctx, c.Pod)
		if err != nil {
			return nil, fmt.Errorf("find this replica's pod, which POD_NAME should name: %w", err)
		}
		if c.PodUID != "" && self.UID != c.PodUID {
			return nil, fmt.Errorf("%w: pod %s has UID %s, but PodUID is %s", errPodReplaced, c.Pod, self.UID, c.PodUID)
		}
		c.self = self
	}
	obj, err := c.store.get(ctx)
	switch {
	case err != nil:
		return nil, err
	case obj == nil:
		return c.create(ctx)
	}
	owners := obj.GetOwnerReferences()
	left, expires := c.oldLock.Wait(time.Now(), obj)
	switch {
	case len(owners) == 0 && expires:
		return nil, c.clearIfExpired(ctx, obj, left)
	case len(owners) != 1 || owners[0].Kind != "Pod":
		klog.FromContext(ctx).Info("Waiting for a ConfigMap that no single pod owns; only its removal frees the lock", "lock", c.client.key.String())
		return nil, nil
	case owners[0].UID == c.self.UID && obj.GetDeletionTimestamp() == nil:
		return obj, nil
	}
	return nil, c.clearIfDead(ctx, obj, owners[0])
}

func (c *lifeCandidate) create(ctx context.Context) (lock.Object, error) {
	// A lock owned by a pod that is gone would be collected at once, and a pod
	// that is on its way out was perhaps cleared as a holder a moment ago.
	switch self, err := c.pod(ctx, c.Pod); {
	case err != nil:
		return nil, err
	case self.UID != c.self.UID || self.DeletionTimestamp != nil || finished(self):
		return nil, nil
	}
	created, err := c.store.put(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Namespace: c.Namespace, Name: c.Name,
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: c.self.Name, UID: c.self.UID}},
	}})
	if apierrors.IsAlreadyExists(err) {
		return nil, nil
	}
	return created, err
}

// waitForLoss returns when the lock with that UID is no longer this pod's. A failed
// read proves nothing: the lock does not expire.
func (c *lifeCandidate) waitForLoss(ctx context.Context, uid types.UID) error {
	for ctx.Err() == nil {
		c.changed.wait(ctx, wait.Jitter(c.MaxBackoff, backoffJitter))
		switch obj, err := c.store.get(ctx); {
		case err != nil:
			klog.FromContext(ctx).V(2).Info("Could not check the lock", "err", err)
			time.AfterFunc(c.MinBackoff, c.changed.ring)
		case obj == nil:
			return fmt.Errorf("%w: %s was deleted", ErrLost, c.store)
		case obj.GetUID() != uid, len(obj.GetOwnerReferences()) > 0 && obj.GetOwnerReferences()[0].UID != c.self.UID:
			return fmt.Errorf("%w: %s was replaced", ErrLost, c.store)
		}
	}
	return nil
}
