package elect

import (
	"context"
	"fmt"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect/internal/protocol"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// LockKind says which objects hold the lock. The values are those of
// --leader-elect-resource-lock.
//
// Two replicas exclude each other only if they share an object. So migrate
// through the dual lock, one completed rollout a step, in either direction:
// ConfigMap, ConfigMapAndLease, Lease.
type LockKind string

// The kinds of lock. A dual lock leads only while it holds both objects.
const (
	Lease             LockKind = "leases"
	ConfigMap         LockKind = "configmaps"
	Endpoints         LockKind = "endpoints"
	ConfigMapAndLease LockKind = "configmapsleases"
	EndpointsAndLease LockKind = "endpointsleases"
	// Auto chooses once, before it first campaigns: a Lease if the server has
	// Leases and else a ConfigMap, together with any ConfigMap or Endpoints lock
	// of the same name that exists. Only "not found" means absent, so Auto needs
	// the right to get all three.
	//
	// Auto never looks again. It waits for a leader for life whose ConfigMap it
	// finds, but that ConfigMap is absent between two such leaders: migrate from
	// leader for life through an explicit ConfigMapAndLease.
	Auto LockKind = "auto"
)

// objects returns the kinds of object to write, in order, or none for Auto.
func (k LockKind) objects() ([]lock.Kind, error) {
	switch k {
	case Lease, "":
		return []lock.Kind{lock.Lease}, nil
	case ConfigMap:
		return []lock.Kind{lock.ConfigMap}, nil
	case Endpoints:
		return []lock.Kind{lock.Endpoints}, nil
	case ConfigMapAndLease:
		return []lock.Kind{lock.ConfigMap, lock.Lease}, nil
	case EndpointsAndLease:
		return []lock.Kind{lock.Endpoints, lock.Lease}, nil
	case Auto:
		return nil, nil
	}
	return nil, fmt.Errorf("Lock is %q: it must be %s, %s, %s, %s, %s or %s", //nolint:staticcheck // The name of a field.
		string(k), Lease, ConfigMap, Endpoints, ConfigMapAndLease, EndpointsAndLease, Auto)
}

// stores returns the objects that make up a lock of the given kind.
func (c *client) stores(ctx context.Context, kind LockKind) ([]store, error) {
	kinds, err := kind.objects()
	if kind == Auto {
		if kinds, err = c.choose(ctx); err != nil {
			err = fmt.Errorf("choose the kind of lock for %s: %w", c.key, err)
		}
	}
	var stores []store
	for _, kind := range kinds {
		stores = append(stores, c.store(kind))
	}
	return stores, err
}

func (c *client) choose(ctx context.Context) ([]lock.Kind, error) {
	leases, err := c.servesLeases(ctx)
	if err != nil {
		return nil, err
	}
	var kinds []lock.Kind
	for _, kind := range []lock.Kind{lock.ConfigMap, lock.Endpoints} {
		obj, err := c.store(kind).get(ctx)
		if err != nil {
			return nil, err
		}
		shape := protocol.Classify(obj).Status
		if shape != protocol.Absent && shape != protocol.Unused || kind == lock.ConfigMap && !leases {
			kinds = append(kinds, kind)
		}
	}
	if leases {
		kinds = append(kinds, lock.Lease)
	}
	return kinds, nil
}

func (c *client) servesLeases(ctx context.Context) (bool, error) {
	ctx, cancel := c.requestContext(ctx)
	defer cancel()
	var list metav1.APIResourceList
	err := c.coordination.RESTClient().Get().AbsPath("/apis", coordinationv1.SchemeGroupVersion.String()).Do(ctx).Into(&list)
	if err != nil && !apierrors.IsNotFound(err) {
		return false, fmt.Errorf("discover %s: %w", coordinationv1.SchemeGroupVersion, err)
	}
	for _, resource := range list.APIResources {
		if resource.Name == "leases" {
			return true, nil
		}
	}
	return false, nil
}
