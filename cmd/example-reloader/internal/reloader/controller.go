// Package reloader rolls Deployments when a ConfigMap or Secret that they use
// changes.
//
// It keeps no state in memory that a successor would miss. Each Deployment
// carries the digests that its pods were started with, and a new leader compares
// them all.
package reloader

import (
	"context"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
)

// Controller has caches that every replica keeps warm, and work for the leader.
type Controller struct {
	client                           kubernetes.Interface
	key                              key
	factory                          informers.SharedInformerFactory
	deployments, configMaps, secrets cache.SharedIndexInformer
}

// newController returns a controller for one namespace, or for all if that is empty.
func newController(client kubernetes.Interface, namespace string, k key) (*Controller, error) {
	factory := informers.NewSharedInformerFactoryWithOptions(client, 0, informers.WithNamespace(namespace), informers.WithTransform(summarize))
	c := &Controller{
		client: client, key: k, factory: factory,
		deployments: factory.Apps().V1().Deployments().Informer(),
		configMaps:  factory.Core().V1().ConfigMaps().Informer(),
		secrets:     factory.Core().V1().Secrets().Informer(),
	}
	if err := c.deployments.AddIndexers(cache.Indexers{bySource: indexBySource}); err != nil {
		return nil, fmt.Errorf("index Deployments: %w", err)
	}
	return c, nil
}

// Warm fills the caches, which then follow the cluster until ctx ends. It
// reports false if ctx ends first.
func (c *Controller) Warm(ctx context.Context) bool {
	c.factory.Start(ctx.Done())
	return cache.WaitForCacheSync(ctx.Done(), c.deployments.HasSynced, c.configMaps.HasSynced, c.secrets.HasSynced)
}

// Lead rolls Deployments until ctx ends. It may be called again for a new term.
func (c *Controller) Lead(ctx context.Context) error {
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[string]())
	defer queue.ShutDown()
	defer context.AfterFunc(ctx, queue.ShutDown)()

	enqueue := func(obj any) {
		for _, name := range c.affectedBy(obj) {
			queue.Add(name)
		}
	}
	for _, informer := range []cache.SharedIndexInformer{c.deployments, c.configMaps, c.secrets} {
		// A new handler is first told of every object, so a term begins by
		// comparing everything.
		handler, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: enqueue, UpdateFunc: func(_, obj any) { enqueue(obj) }})
		if err != nil && ctx.Err() == nil {
			return fmt.Errorf("follow the cache: %w", err)
		} else if err == nil {
			defer informer.RemoveEventHandler(handler) //nolint:errcheck // Fails only for another informer's handler.
		}
	}

	for {
		name, shutDown := queue.Get()
		if shutDown || ctx.Err() != nil {
			return nil
		}
		if err := c.reconcile(ctx, name); err != nil {
			if !apierrors.IsConflict(err) && ctx.Err() == nil {
				klog.FromContext(ctx).Error(err, "Could not reconcile", "deployment", name)
			}
			queue.AddRateLimited(name)
		} else {
			queue.Forget(name)
		}
		queue.Done(name)
	}
}

// affectedBy returns the Deployments to look at when obj changes, as NAMESPACE/NAME.
func (c *Controller) affectedBy(obj any) (names []string) {
	switch o := obj.(type) {
	case *appsv1.Deployment:
		names = []string{cache.MetaObjectToName(o).String()}
	case *summary:
		names, _ = c.deployments.GetIndexer().IndexKeys(bySource, indexKey(o.Namespace, o.source)) // The index exists.
	}
	return names
}

func (c *Controller) reconcile(ctx context.Context, name string) error {
	obj, _, err := c.deployments.GetStore().GetByKey(name)
	d, found := obj.(*appsv1.Deployment)
	if found && needsScrubbing(d) {
		_, err = c.client.AppsV1().Deployments(d.Namespace).Patch(ctx, d.Name, types.MergePatchType, []byte(scrubPatch), metav1.PatchOptions{})
		return err
	}
	if !found || !optedIn(d) || d.DeletionTimestamp != nil {
		return err
	}

	// The cache may be behind what the last leader recorded, and would then roll
	// a change back. So it only says when to look.
	var p plan
	for _, read := range []func(context.Context, string, source) (digest, error){c.cached, c.live} {
		current := digests{}
		for _, s := range sourcesOf(&d.Spec.Template.Spec) {
			if current[s], err = read(ctx, d.Namespace, s); err != nil {
				return fmt.Errorf("read %s: %w", s, err)
			}
		}
		if p = planFor(d, current, c.key); p.record == nil {
			return nil
		}
	}

	patch, err := p.patch(d, c.key)
	if err == nil {
		_, err = c.client.AppsV1().Deployments(d.Namespace).Patch(ctx, d.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	}
	if err == nil && len(p.changed) > 0 {
		klog.FromContext(ctx).Info("Rolled", "deployment", name, "changed", p.changed)
	}
	return err
}

func (c *Controller) cached(_ context.Context, namespace string, s source) (digest, error) {
	informer := c.secrets
	if strings.HasPrefix(string(s), configMapPrefix) {
		informer = c.configMaps
	}
	obj, _, err := informer.GetStore().GetByKey(namespace + "/" + s.name())
	if found, ok := obj.(*summary); ok {
		return found.digest, nil
	}
	return absent, err
}

func (c *Controller) live(ctx context.Context, namespace string, s source) (digest, error) {
	var obj any
	var err error
	if strings.HasPrefix(string(s), configMapPrefix) {
		obj, err = c.client.CoreV1().ConfigMaps(namespace).Get(ctx, s.name(), metav1.GetOptions{})
	} else {
		obj, err = c.client.CoreV1().Secrets(namespace).Get(ctx, s.name(), metav1.GetOptions{})
	}
	if err == nil {
		obj, err = summarize(obj)
	}
	if found, ok := obj.(*summary); ok {
		return found.digest, nil
	}
	if apierrors.IsNotFound(err) {
		err = nil
	}
	return absent, err
}
