package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"k8s.io/utils/ptr"
)

// PodOptions say what runs in a pod.
type PodOptions struct {
	// Program stands for the pod's first container. It is required.
	Program Program
	// Config is how the program reaches the cluster. The default is the admin's.
	Config *rest.Config
	// RestartDelay passes between an exit and the next run. The default is 1s.
	RestartDelay time.Duration
}

// Pod is a Pod object with a running [Program], looked after as a kubelet
// would: the program is restarted when it exits, the object's status follows,
// and deleting or evicting the object terminates the program.
type Pod struct {
	Namespace, Name, Node string

	cluster *Cluster
	client  corev1client.PodInterface
	object  *corev1.Pod // as created
	options PodOptions
	stop    context.CancelFunc
	done    chan struct{} // closed when nothing of the pod runs any more

	logRequests atomic.Int64

	mu         sync.Mutex
	container  *Container // the latest
	lastExited *Container // serves the previous log
	restarts   int
	failure    error // the last one that the program returned by itself
	deleted    bool
}

// RunPod creates the Pod object, marks it Running and Ready, and starts its
// program. The object must name a node; see [Cluster.EnsureNode].
func (c *Cluster) RunPod(ctx context.Context, object *corev1.Pod, options PodOptions) (*Pod, error) {
	if c.life.Err() != nil {
		return nil, errStopped
	}
	if options.Program == nil || object.Spec.NodeName == "" {
		return nil, fmt.Errorf("pod %s/%s needs both a program and a node", object.Namespace, object.Name)
	}
	options.Config = cmp.Or(options.Config, c.Config)
	options.RestartDelay = cmp.Or(options.RestartDelay, time.Second)

	client := c.Client.CoreV1().Pods(object.Namespace)
	created, err := client.Create(ctx, object, metav1.CreateOptions{})
	if err != nil {
		return nil, fmt.Errorf("create pod %s/%s: %w", object.Namespace, object.Name, err)
	}
	status := newPodStatus(client, created)
	if err := status.write(ctx); err != nil {
		return nil, fmt.Errorf("mark pod %s/%s as running: %w", created.Namespace, created.Name, err)
	}

	life, stop := context.WithCancel(c.life)
	p := &Pod{
		Namespace: created.Namespace, Name: created.Name, Node: created.Spec.NodeName,
		cluster: c, client: client, object: created, options: options,
		stop: stop, done: make(chan struct{}),
		container: c.startContainer(life, created, options),
	}
	c.kubelet.add(p)
	c.running.Go(func() {
		defer close(p.done)
		var tasks sync.WaitGroup
		tasks.Go(func() { p.restartOnExit(life, status) })
		tasks.Go(func() { status.publish(life) })
		tasks.Go(func() { p.obeyDeletion(life) })
		tasks.Wait()
	})
	return p, nil
}

// Kill crashes the program, which cannot clean up, and returns once it has
// ended. It will be restarted.
func (p *Pod) Kill() { p.latest().kill() }

// Terminate asks the program to exit, kills it after the pod's grace period,
// and returns once it has ended. It will be restarted.
func (p *Pod) Terminate() {
	p.latest().terminate(seconds(p.object.Spec.TerminationGracePeriodSeconds))
}

// Stop crashes the program for good and leaves the object as it is, so that the
// cluster sees a pod that is Ready and does nothing. From then on, nobody
// completes a graceful deletion of the object.
func (p *Pod) Stop() {
	p.stop()
	<-p.done
}

// Delete deletes the object gracefully, and waits until the program has ended
// and the object is gone, finalizers aside.
func (p *Pod) Delete(ctx context.Context) error {
	if err := p.client.Delete(ctx, p.Name, metav1.DeleteOptions{}); err != nil {
		return fmt.Errorf("delete pod %s/%s: %w", p.Namespace, p.Name, err)
	}
	select {
	case <-p.done:
		return p.remove(ctx) // in case the pod had been stopped
	case <-ctx.Done():
		return fmt.Errorf("wait for pod %s/%s to end: %w", p.Namespace, p.Name, context.Cause(ctx))
	}
}

// Done is closed when the pod has been stopped or deleted, and its program has
// ended.
func (p *Pod) Done() <-chan struct{} { return p.done }

// Restarts returns how often the program has been started again.
func (p *Pod) Restarts() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.restarts
}

func (p *Pod) latest() *Container {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.container
}

func (p *Pod) restartOnExit(ctx context.Context, status *podStatus) {
	for {
		container := p.latest()
		<-container.exited
		if ctx.Err() != nil {
			return
		}
		p.noteExit(container)
		status.exited(container.exit)
		if !sleep(ctx, p.options.RestartDelay) || !p.restart(ctx) {
			return
		}
		status.restarted()
	}
}

func (p *Pod) noteExit(container *Container) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lastExited = container
	if e := container.exit; e.err != nil && !e.killed {
		p.failure = e.err
	}
}

// restart reports false if the pod is being deleted.
func (p *Pod) restart(ctx context.Context) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.deleted {
		return false
	}
	p.container = p.cluster.startContainer(ctx, p.object, p.options)
	p.restarts++
	return true
}

// obeyDeletion waits for the object to be deleted, ends the program, and
// confirms that to the API server, which only then removes the object.
func (p *Pod) obeyDeletion(ctx context.Context) {
	grace, err := p.awaitDeletion(ctx)
	if err != nil {
		return // only ever because the pod was stopped
	}
	defer p.stop()
	p.mu.Lock()
	p.deleted = true
	p.mu.Unlock()
	p.latest().terminate(grace)
	_ = retry(ctx, p.remove) // if the server stays away, the object stays Terminating
}

// awaitDeletion returns the deletion's grace period. It outlasts restarts of
// the API server.
func (p *Pod) awaitDeletion(ctx context.Context) (grace time.Duration, err error) {
	source := cache.NewListWatchFromClient(p.cluster.Client.CoreV1().RESTClient(), "pods", p.Namespace,
		fields.OneTermEqualSelector(metav1.ObjectNameField, p.Name))
	goneAlready := func(store cache.Store) (bool, error) { return len(store.ListKeys()) == 0, nil }
	_, err = watchtools.UntilWithSync(ctx, source, &corev1.Pod{}, goneAlready, func(event watch.Event) (bool, error) {
		pod, ok := event.Object.(*corev1.Pod)
		if !ok {
			return false, nil
		}
		if event.Type == watch.Deleted || pod.UID != p.object.UID {
			return true, nil
		}
		grace = seconds(pod.DeletionGracePeriodSeconds)
		return pod.DeletionTimestamp != nil, nil
	})
	return grace, errors.Join(err, ctx.Err())
}

// remove deletes the object at once, unless another has taken its name.
func (p *Pod) remove(ctx context.Context) error {
	err := p.client.Delete(ctx, p.Name, metav1.DeleteOptions{
		GracePeriodSeconds: ptr.To(int64(0)),
		Preconditions:      metav1.NewUIDPreconditions(string(p.object.UID)),
	})
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return fmt.Errorf("remove pod %s/%s: %w", p.Namespace, p.Name, err)
	}
	return nil
}

func seconds(n *int64) time.Duration {
	if n == nil {
		return 0
	}
	return time.Duration(*n) * time.Second
}

// Pods are the replicas of something.
type Pods []*Pod

// Named returns the pod of that name, or nil.
func (pods Pods) Named(name string) *Pod {
	for _, pod := range pods {
		if pod.Name == name {
			return pod
		}
	}
	return nil
}

// Stop stops all pods at once, as [Pod.Stop] does.
func (pods Pods) Stop() {
	for _, pod := range pods {
		pod.stop()
	}
	for _, pod := range pods {
		<-pod.done
	}
}

// DescribeExits returns a line for each pod whose program has failed, to append
// to an error that a crash loop may explain.
func (pods Pods) DescribeExits() string {
	var text strings.Builder
	for _, pod := range pods {
		pod.mu.Lock()
		if pod.failure != nil {
			fmt.Fprintf(&text, "\npod %s last exited with: %v", pod.Name, pod.failure)
		}
		pod.mu.Unlock()
	}
	return text.String()
}
