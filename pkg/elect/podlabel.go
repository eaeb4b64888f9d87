package elect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/klog/v2"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// The values of the label, as JSON.
const (
	labelAbsent  = `null`
	labelPending = `"pending"`
	labelLeader  = `"true"`
)

// labeller keeps the label of [Options.LabelPod] on the leader's pod, and off all others.
//
// No two pods ever have the value "true", even if a deposed leader's request lands late.
// A leader marks its pod as pending, lists the pods that have the label with any value,
// checks that its term is still valid, removes the label from the others, and only then
// turns its mark into "true". Every write is a compare-and-swap. So the mark of an earlier
// leader is either in the list, and its removal fails that leader's last write, or was made
// after this term began, and that leader's check fails.
type labeller struct {
	elector *Elector
	pods    coreclient.PodInterface
	key     string
	// uid tells this pod from a later one of the same name. It is empty until the pod is read.
	uid types.UID
}

// RemoveLabel removes the label of [Options.LabelPod] that an earlier container has left on
// this pod. [Elector.Run] does that first, so only a program that becomes ready before it
// calls Run needs this. It fails only for what retrying cannot fix, such as a missing right.
func (e *Elector) RemoveLabel(ctx context.Context) error {
	if !e.options.LabelPod || e.client == nil {
		return nil
	}
	return e.newLabeller().prepare(ctx)
}

func (e *Elector) newLabeller() *labeller {
	here, _ := locate(serviceAccountNamespace, "", e.options.Pod) // The lock may be in another namespace.
	return &labeller{elector: e, pods: e.client.core.Pods(cmp.Or(here.namespace, e.options.Namespace)), key: lock.LeaderLabel(e.options.Name)}
}

func (l *labeller) prepare(ctx context.Context) error {
	err := cmp.Or(l.remove(ctx), l.tryRights(ctx))
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		return invalid(fmt.Errorf("LabelPod is set, so POD_NAME must name this pod, "+
			"and it needs the rights to get, list, watch and patch pods: %w", err))
	}
	return nil
}

// startLabelling keeps the label right until stop is called.
func (e *Elector) startLabelling(ctx context.Context) (stop func(), err error) {
	if !e.options.LabelPod {
		return func() {}, nil
	}
	l := e.newLabeller()
	if err := l.prepare(ctx); err != nil {
		return nil, err
	}

	ctx = context.WithoutCancel(ctx)
	running, cancel := context.WithCancel(ctx)
	var loop sync.WaitGroup
	loop.Go(func() { l.run(running) })
	return func() {
		cancel()
		loop.Wait()
		l.logFailure(ctx, l.remove(ctx)) // If this fails, the next leader removes it.
	}, nil
}

func (l *labeller) tryRights(ctx context.Context) error {
	ctx, cancel := l.elector.client.sideContext(ctx)
	defer cancel()
	_, err := l.pods.Patch(ctx, l.elector.options.Pod, types.MergePatchType, []byte("{}"), metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
	if err == nil {
		_, err = l.pods.List(ctx, metav1.ListOptions{LabelSelector: l.key})
	}
	return err
}

func (l *labeller) run(ctx context.Context) {
	for ctx.Err() == nil {
		t, promotion := l.elector.current()
		if t != nil {
			l.keep(t)
		}
		var retry <-chan time.Time
		if err := l.remove(ctx); err != nil {
			l.logFailure(ctx, err)
			retry = time.After(l.elector.options.timings().RetryPeriod)
		}
		select {
		case <-ctx.Done():
		case <-promotion:
		case <-retry:
		}
	}
}

// keep claims the label, and again whenever a pod that has it changes, until the work
// is told to stop.
func (l *labeller) keep(t *term) {
	retryPeriod := l.elector.options.timings().RetryPeriod
	watchLabelled := func(ctx context.Context, _ metav1.ListOptions) (watch.Interface, error) {
		return l.pods.Watch(ctx, metav1.ListOptions{LabelSelector: l.key})
	}
	changed := newBell()
	go changed.watcher(watchLabelled, "", "pods with the label "+l.key, retryPeriod).run(t.ctx)

	for !t.stopping() {
		err := l.claim(t)
		pause := forbiddenPause
		if err != nil {
			l.logFailure(t.ctx, err)
			pause = retryPeriod / 4
		}
		changed.wait(t.ctx, pause)
		sleep(t.ctx, labelPause) // Whoever fights over the label must not cause a busy loop.
	}
}

const labelPause = 100 * time.Millisecond

func (l *labeller) claim(t *term) error {
	ctx, cancel := l.elector.client.sideContext(t.ctx)
	defer cancel()
	self, err := l.self(ctx)
	if err == nil && self.Labels[l.key] != "true" {
		self, err = l.set(ctx, self, labelPending)
	}
	if err != nil {
		return err
	}
	labelled, err := l.pods.List(ctx, metav1.ListOptions{LabelSelector: l.key})
	if err != nil || !t.valid() {
		return err
	}
	for _, pod := range labelled.Items {
		if pod.UID == self.UID {
			continue
		}
		// A conflict may be the last leader removing it, or that leader's last write.
		if _, err := l.set(ctx, &pod, labelAbsent); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	if self.Labels[l.key] != "true" {
		_, err = l.set(ctx, self, labelLeader)
	}
	return err
}

// remove takes the label off this replica's pod.
func (l *labeller) remove(ctx context.Context) error {
	ctx, cancel := l.elector.client.sideContext(ctx)
	defer cancel()
	for {
		self, err := l.self(ctx)
		if err == nil && metav1.HasLabel(self.ObjectMeta, l.key) {
			_, err = l.set(ctx, self, labelAbsent)
		}
		if !apierrors.IsConflict(err) {
			return err
		}
	}
}

func (l *labeller) self(ctx context.Context) (*corev1.Pod, error) {
	pod, err := l.pods.Get(ctx, l.elector.options.Pod, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	l.uid = cmp.Or(l.uid, pod.UID)
	if pod.UID != l.uid {
		return nil, errPodReplaced
	}
	return pod, nil
}

// set changes the label, if the pod is still as it was read.
func (l *labeller) set(ctx context.Context, pod *corev1.Pod, value string) (*corev1.Pod, error) {
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q,"labels":{%q:%s}}}`, pod.ResourceVersion, l.key, value)
	return l.pods.Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{})
}

func (l *labeller) logFailure(ctx context.Context, err error) {
	if err != nil && !apierrors.IsConflict(err) && !errors.Is(err, context.Canceled) {
		klog.FromContext(ctx).Error(err, "Could not update the leader's label", "label", l.key)
	}
}
