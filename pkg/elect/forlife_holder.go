package elect

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// clearIfDead frees a lock whose owner will never free it. A lock whose owner is
// gone is left to the garbage collector.
func (c *lifeCandidate) clearIfDead(ctx context.Context, held lock.Object, owner metav1.OwnerReference) error {
	c.follow(ctx, owner.Name)
	holder, err := c.pod(ctx, owner.Name)
	if apierrors.IsNotFound(err) || err == nil && holder.UID != owner.UID {
		return nil
	} else if err != nil {
		return err
	}

	if !finished(holder) {
		if !c.TakeFromUnreachableNode {
			return nil
		}
		if lost, err := c.unreachable(ctx, holder.Spec.NodeName); err != nil || !lost {
			return err
		}
		// So that its kubelet, should it come back, stops the old leader. That
		// deletion cannot finish meanwhile, so the lock has to go as well.
		if err := c.delete(ctx, c.client.core.Pods(c.Namespace).Delete, holder); apierrors.IsConflict(err) {
			return nil
		} else if err != nil {
			return fmt.Errorf("delete the unreachable leader %s: %w", holder.Name, err)
		}
	}
	klog.FromContext(ctx).Info("Clearing the lock of a leader that is finished or unreachable", "lock", c.client.key.String(), "pod", holder.Name)
	return c.deleteLock(ctx, held)
}

// clearIfExpired removes the lock of a renewing elector, which has no owner for
// the garbage collector to follow, once no time is left of its term.
func (c *lifeCandidate) clearIfExpired(ctx context.Context, old lock.Object, left time.Duration) error {
	logger := klog.FromContext(ctx).WithValues("lock", c.client.key.String())
	if cm, ok := old.(*corev1.ConfigMap); ok && len(cm.Data)+len(cm.BinaryData) > 0 {
		logger.Info("Waiting for a ConfigMap that holds both another elector's lock and data; only its removal frees the lock")
		return nil
	}
	if c.expiry != nil {
		c.expiry.Stop()
	} else if left > 0 {
		logger.Info("Waiting for another elector's lock to be released or to expire")
	}
	if left > 0 {
		c.expiry = time.AfterFunc(left, c.changed.ring)
		return nil
	}
	logger.Info("Removing another elector's lock, which is released or has expired")
	return c.deleteLock(ctx, old)
}

func (c *lifeCandidate) deleteLock(ctx context.Context, held lock.Object) error {
	if err := c.delete(ctx, c.client.core.ConfigMaps(c.Namespace).Delete, held); err != nil && !apierrors.IsConflict(err) {
		return fmt.Errorf("delete %s: %w", c.store, err)
	}
	return nil
}

// finished reports whether a pod will never run again. Eviction ends as Failed.
func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
}

func (c *lifeCandidate) unreachable(ctx context.Context, name string) (bool, error) {
	if name == "" {
		return false, nil
	}
	ctx, cancel := c.client.requestContext(ctx)
	defer cancel()
	node, err := c.client.core.Nodes().Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return true, nil
	} else if err != nil {
		return false, fmt.Errorf("get the leader's node, for TakeFromUnreachableNode: %w", err)
	}
	return slices.ContainsFunc(node.Status.Conditions, func(condition corev1.NodeCondition) bool {
		return condition.Type == corev1.NodeReady && condition.Status != corev1.ConditionTrue
	}), nil
}

// delete removes exactly the version of obj that was checked, if it is still there.
func (c *lifeCandidate) delete(ctx context.Context, call func(context.Context, string, metav1.DeleteOptions) error, obj metav1.Object) error {
	ctx, cancel := c.client.requestContext(ctx)
	defer cancel()
	err := call(ctx, obj.GetName(), metav1.DeleteOptions{
		Preconditions: &metav1.Preconditions{UID: ptr.To(obj.GetUID()), ResourceVersion: ptr.To(obj.GetResourceVersion())},
	})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func (c *lifeCandidate) pod(ctx context.Context, name string) (*corev1.Pod, error) {
	ctx, cancel := c.client.requestContext(ctx)
	defer cancel()
	return c.client.core.Pods(c.Namespace).Get(ctx, name, metav1.GetOptions{})
}

// follow moves the watch on the holder's pod to the named one.
func (c *lifeCandidate) follow(ctx context.Context, pod string) {
	if pod == c.followed {
		return
	}
	klog.FromContext(ctx).Info("Waiting for the leader for life", "lock", c.client.key.String(), "pod", pod)
	c.unfollow()
	ctx, c.unfollow = context.WithCancel(ctx)
	c.followed = pod
	go c.changed.watcher(c.client.core.Pods(c.Namespace).Watch, pod, "Pod "+c.Namespace+"/"+pod, c.MinBackoff).run(ctx)
}
