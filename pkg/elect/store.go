package elect

import (
	"context"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// store is one object of a lock. Its errors name the object.
type store interface {
	fmt.Stringer
	// blank returns the object with nothing but its namespace and name.
	blank() lock.Object
	// get returns nil, and no error, if the object does not exist.
	get(ctx context.Context) (lock.Object, error)
	// put creates obj if it has no resourceVersion, and else swaps it in.
	put(ctx context.Context, obj lock.Object) (lock.Object, error)
	// withTimeout returns the same store with another timeout for each request.
	withTimeout(time.Duration) store
	Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error)
}

func (c *client) store(kind lock.Kind) store {
	meta := metav1.ObjectMeta{Namespace: c.key.Namespace, Name: c.key.Name}
	switch kind {
	case lock.ConfigMap:
		return typedStore[*corev1.ConfigMap]{c.core.ConfigMaps(meta.Namespace), c, kind, &corev1.ConfigMap{ObjectMeta: meta}}
	case lock.Endpoints:
		//nolint:staticcheck // Deprecated, but old electors still lock it.
		return typedStore[*corev1.Endpoints]{c.core.Endpoints(meta.Namespace), c, kind, &corev1.Endpoints{ObjectMeta: meta}}
	default:
		return typedStore[*coordinationv1.Lease]{c.coordination.Leases(meta.Namespace), c, kind, &coordinationv1.Lease{ObjectMeta: meta}}
	}
}

type resource[T lock.Object] interface {
	Get(context.Context, string, metav1.GetOptions) (T, error)
	Create(context.Context, T, metav1.CreateOptions) (T, error)
	Update(context.Context, T, metav1.UpdateOptions) (T, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

type typedStore[T lock.Object] struct {
	resource[T]
	client *client
	kind   lock.Kind
	empty  T
}

func (s typedStore[T]) String() string     { return fmt.Sprintf("%s %s", s.kind, s.client.key) }
func (s typedStore[T]) blank() lock.Object { return s.empty }

func (s typedStore[T]) withTimeout(timeout time.Duration) store {
	s.client = s.client.withTimeout(timeout)
	return s
}

func (s typedStore[T]) get(ctx context.Context) (lock.Object, error) {
	ctx, cancel := s.client.requestContext(ctx)
	defer cancel()
	obj, err := s.Get(ctx, s.client.key.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("get %s: %w", s, err)
	}
	return obj, nil
}

func (s typedStore[T]) put(ctx context.Context, obj lock.Object) (lock.Object, error) {
	typed, ok := obj.(T)
	if !ok {
		return nil, fmt.Errorf("write %s: got a %T", s, obj)
	}
	ctx, cancel := s.client.requestContext(ctx)
	defer cancel()
	var err error
	if obj.GetResourceVersion() == "" {
		typed, err = s.Create(ctx, typed, metav1.CreateOptions{})
	} else {
		typed, err = s.Update(ctx, typed, metav1.UpdateOptions{})
	}
	if err != nil {
		return nil, fmt.Errorf("write %s: %w", s, err)
	}
	return typed, nil
}
