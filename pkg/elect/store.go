package elect

import (
	"context"
	"fmt"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/gentype"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// store is one object of a lock. Its errors name the object.
type store struct {
	// client is a copy, so that a copy of the store can have another timeout.
	client client
	kind   lock.Kind
	api    *gentype.Client[lock.Object]
	// blank is the object with nothing but its namespace and name.
	blank lock.Object
}

func (c *client) store(kind lock.Kind) store {
	newStore := func(group rest.Interface, resource string, empty func() lock.Object) store {
		// As client-go makes its typed clients.
		api := gentype.NewClient(resource, group, scheme.ParameterCodec, c.key.Namespace, empty, gentype.PrefersProtobuf[lock.Object]())
		blank := empty()
		blank.SetNamespace(c.key.Namespace)
		blank.SetName(c.key.Name)
		return store{client: *c, kind: kind, api: api, blank: blank}
	}
	switch kind {
	case lock.ConfigMap:
		return newStore(c.core.RESTClient(), "configmaps", func() lock.Object { return &corev1.ConfigMap{} })
	case lock.Endpoints:
		//nolint:staticcheck // Deprecated, but old electors still lock it.
		return newStore(c.core.RESTClient(), "endpoints", func() lock.Object { return &corev1.Endpoints{} })
	default:
		return newStore(c.coordination.RESTClient(), "leases", func() lock.Object { return &coordinationv1.Lease{} })
	}
}

func (s store) String() string { return fmt.Sprintf("%s %s", s.kind, s.client.key) }

// get returns nil, and no error, if the object does not exist.
func (s store) get(ctx context.Context) (lock.Object, error) {
	ctx, cancel := s.client.requestContext(ctx)
	defer cancel()
	obj, err := s.api.Get(ctx, s.client.key.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("get %s: %w", s, err)
	}
	return obj, nil
}

// put creates obj if it has no resourceVersion, and else swaps it in.
func (s store) put(ctx context.Context, obj lock.Object) (written lock.Object, err error) {
	ctx, cancel := s.client.requestContext(ctx)
	defer cancel()
	if obj.GetResourceVersion() == "" {
		written, err = s.api.Create(ctx, obj, metav1.CreateOptions{})
	} else {
		written, err = s.api.Update(ctx, obj, metav1.UpdateOptions{})
	}
	if err != nil {
		return nil, fmt.Errorf("write %s: %w", s, err)
	}
	return written, nil
}
