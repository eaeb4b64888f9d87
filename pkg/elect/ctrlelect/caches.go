package ctrlelect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
)

// caches knows the informers that run before the term: those of warm-up, indexes and
// webhooks. They may lack the last leader's writes. Any later one starts with a
// consistent list.
type caches struct {
	// timeout bounds the wait for them. A kind whose list has ended in an internal error
	// for brokenAfter is not waited for: the term has lasted, so the fault is that kind's own.
	// Throttling and outages pass, and may have left the cache stale, so they are waited out.
	timeout, brokenAfter time.Duration

	mu        sync.Mutex
	informers []*informer
	// leading is set once the term has begun.
	leading bool
}

// track has a cache make its informers through c.
func (c *caches) track(options *cache.Options) {
	next := options.NewInformer
	if next == nil {
		next = toolscache.NewSharedIndexInformer
	}
	options.NewInformer = func(lw toolscache.ListerWatcher, example runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
		i := &informer{source: toolscache.ToListerWatcherWithContext(lw), kind: fmt.Sprintf("%T", example)}
		if kind := example.GetObjectKind().GroupVersionKind().Kind; kind != "" {
			i.kind = kind
		}
		i.SharedIndexInformer = next(&toolscache.ListWatch{ListWithContextFunc: i.list, WatchFuncWithContext: i.watch}, example, resync, indexers)
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.leading {
			i.awaitedUntil = time.Now().Add(time.Second)
		} else {
			c.informers = append(slices.DeleteFunc(c.informers, (*informer).IsStopped), i)
		}
		return i
	}
}

// catchUp returns once every informer has all that was written before the call.
func (c *caches) catchUp(ctx context.Context) error {
	c.mu.Lock()
	informers := c.informers
	c.informers, c.leading = nil, true
	c.mu.Unlock()

	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	errs := make([]error, len(informers))
	var all sync.WaitGroup
	for n, i := range informers {
		all.Go(func() {
			if !i.catchUp(ctx, time.Now().Add(c.brokenAfter)) {
				errs[n] = fmt.Errorf("ctrlelect: the cache of %s has not caught up with the API server within %s", i.kind, c.timeout)
			}
		})
	}
	all.Wait()
	return errors.Join(errs...)
}

// catchUp compares the store with a consistent list, since an informer cannot tell how
// far behind it is. It reports false if ctx ends first.
func (i *informer) catchUp(ctx context.Context, broken time.Time) bool {
	logger := logr.FromContextOrDiscard(ctx).WithValues("kind", i.kind)
	var behind []string
	for ctx.Err() == nil && !i.IsStopped() {
		listed, err := i.listVersions(ctx)
		switch {
		case apierrors.IsNotFound(err), apierrors.IsForbidden(err), apierrors.IsInternalError(err) && time.Now().After(broken):
			logger.Error(err, "Leading with a cache that cannot be filled") // As a stock manager would.
			return true
		case err != nil:
			logger.Error(err, "Cannot check yet that the cache has caught up")
			pause(ctx)
			continue
		case behind == nil:
			behind = slices.AppendSeq(i.GetStore().ListKeys(), maps.Keys(listed.objects))
		}
		// An object may be deleted between the list and the comparison. The next list settles that.
		err = wait.PollUntilContextTimeout(ctx, 5*time.Millisecond, retryPause, true, func(context.Context) (bool, error) {
			behind = slices.DeleteFunc(behind, func(key string) bool { return listed.reachedBy(i.GetStore(), key) })
			return len(behind) == 0, nil
		})
		if err == nil {
			return true
		}
		logger.Info("Waiting for the cache to catch up before leading", "example", behind[0])
	}
	return i.IsStopped()
}

// versions are the resourceVersions of a list, and of its objects by their keys.
type versions struct {
	list    string
	objects map[string]string
}

func (i *informer) listVersions(ctx context.Context) (versions, error) {
	v := versions{objects: map[string]string{}}
	// In pages, so that a large cache is not in memory twice.
	for options := (metav1.ListOptions{Limit: 500}); ; {
		page, err := i.source.ListWithContext(ctx, options)
		if err != nil {
			return v, err
		}
		list, err := meta.ListAccessor(page)
		if err != nil {
			return v, err
		}
		err = meta.EachListItem(page, func(item runtime.Object) error {
			obj, err := meta.Accessor(item)
			if err == nil {
				v.objects[toolscache.MetaObjectToName(obj).String()] = obj.GetResourceVersion()
			}
			return err
		})
		v.list, options.Continue = list.GetResourceVersion(), list.GetContinue()
		if err != nil || options.Continue == "" {
			return v, err
		}
	}
}

// reachedBy reports whether the store has an object as it was listed, or newer.
func (v versions) reachedBy(store toolscache.Store, key string) bool {
	want, listed := v.objects[key]
	item, cached, _ := store.GetByKey(key) // An informer's store does not fail.
	if !cached {
		return !listed
	}
	obj, err := meta.Accessor(item)
	if err != nil || obj.GetResourceVersion() == "" {
		return listed // A transform has removed the version.
	}
	if !listed {
		return isNewer(obj.GetResourceVersion(), v.list)
	}
	return obj.GetResourceVersion() == want || isNewer(obj.GetResourceVersion(), want)
}

func isNewer(version, than string) bool {
	order, err := resourceversion.CompareResourceVersion(version, than)
	return err == nil && order > 0
}
