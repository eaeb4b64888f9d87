package elect

import (
	"context"
	"fmt"
	"slices"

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
	// Auto is the first step of a migration from any older lock. It chooses once,
	// before it first campaigns: a ConfigMap, a Lease if the server has Leases, and
	// an Endpoints lock of the same name if one exists. It leaves alone a ConfigMap
	// that is no lock, unless there are no Leases.
	//
	// It creates a missing ConfigMap, because that is also missing between two
	// leaders for life, and only holding it keeps the next one out. Without the
	// rights for that, or the right to get all three, [Elector.Run] fails.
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
		switch {
		case kind == lock.ConfigMap && shape == protocol.Absent:
			if err := c.mayWriteConfigMap(ctx); err != nil {
				return nil, err
			}
			kinds = append(kinds, kind)
		case shape != protocol.Absent && shape != protocol.Unused, kind == lock.ConfigMap && !leases:
			kinds = append(kinds, kind)
		}
	}
	if leases {
		kinds = append(kinds, lock.Lease)
	}
	return kinds, nil
}

// mayWriteConfigMap asks by dry runs, so that a replica that could never lead
// fails at once. Other errors are left to the election, which retries.
func (c *client) mayWriteConfigMap(ctx context.Context) error {
	ctx, cancel := c.requestContext(ctx)
	defer cancel()
	s, dryRun := c.store(lock.ConfigMap), []string{metav1.DryRunAll}
	_, err := s.api.Create(ctx, s.blank, metav1.CreateOptions{DryRun: dryRun})
	if !apierrors.IsForbidden(err) {
		_, err = s.api.Update(ctx, s.blank, metav1.UpdateOptions{DryRun: dryRun})
	}
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("only the ConfigMap keeps a leader for life out: allow its creation and update, "+
			"or set Lock to Lease if every replica holds the Lease: %w", err)
	}
	return nil
}

func (c *client) servesLeases(ctx context.Context) (bool, error) {
	ctx, cancel := c.requestContext(ctx)
	defer cancel()
	var list metav1.APIResourceList
	err := c.coordination.RESTClient().Get().AbsPath("/apis", coordinationv1.SchemeGroupVersion.String()).Do(ctx).Into(&list)
	if err != nil && !apierrors.IsNotFound(err) {
		return false, fmt.Errorf("discover %s: %w", coordinationv1.SchemeGroupVersion, err)
	}
	return slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == "leases" }), nil
}
