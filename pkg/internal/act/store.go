package act

import (
	"context"
	"encoding/json"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/steer"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// store is one lock on an API server. Its errors are those of the API. The
// simulation has its own.
type store interface {
	// read returns a Lock without an Object if there is none.
	read(ctx context.Context) (lock.Lock, error)
	// follow sends what read would return, at once and after each change, until ctx
	// ends. It outlasts errors, and may repeat itself.
	follow(ctx context.Context, changes chan<- lock.Lock)
	// replace writes after, provided that the object is still exactly as in was.
	replace(ctx context.Context, was lock.Lock, after lock.Object) (lock.Lock, error)
	// patchHolder writes the holder, duration, renew time and steer of after, provided that
	// the UID and the holder are still those in was. Only canPatchHolder stores have it.
	patchHolder(ctx context.Context, was lock.Lock, after lock.Object) (lock.Lock, error)
	// patchSteerAway removes the steer that was has, provided that it is unchanged. Only
	// canPatchHolder stores have it.
	patchSteerAway(ctx context.Context, was lock.Lock, after lock.Object) (lock.Lock, error)
	canPatchHolder() bool
}

type clusterStore struct {
	cluster.LockWriter
	role string
}

func (s *clusterStore) decode(obj lock.Object) lock.Lock {
	for _, l := range lock.Decode(obj) {
		if l.Role == s.role {
			return l
		}
	}
	return lock.Lock{Object: obj, Kind: s.Key.Kind, Role: s.role} // The record was removed.
}

func (s *clusterStore) read(ctx context.Context) (lock.Lock, error) {
	obj, err := s.Get(ctx)
	if apierrors.IsNotFound(err) {
		return lock.Lock{}, nil
	}
	return s.answer(obj, err)
}

func (s *clusterStore) follow(ctx context.Context, changes chan<- lock.Lock) {
	s.Client.Follow(ctx, cluster.Query{Resource: snapshot.ResourceOf(s.Key.Kind), Namespace: s.Key.Namespace}, s.Key.Name, func(obj snapshot.Object) {
		var l lock.Lock
		if obj != nil {
			l = s.decode(obj)
		}
		select {
		case changes <- l:
		case <-ctx.Done():
		}
	})
}

func (s *clusterStore) replace(ctx context.Context, was lock.Lock, after lock.Object) (lock.Lock, error) {
	return s.answer(s.Swap(ctx, was.Object, after))
}

func (s *clusterStore) answer(obj lock.Object, err error) (lock.Lock, error) {
	if err != nil {
		return lock.Lock{}, err
	}
	return s.decode(obj), nil
}

func (s *clusterStore) canPatchHolder() bool { return s.Patches && s.Key.Kind == lock.Lease }

func (s *clusterStore) patchHolder(ctx context.Context, was lock.Lock, after lock.Object) (lock.Lock, error) {
	lease, isLease := after.(*coordinationv1.Lease)
	if !isLease {
		return lock.Lock{}, apierrors.NewBadRequest("only a Lease can be patched with a test of its holder")
	}
	return s.patch(ctx, append([]operation{
		{"test", "/metadata/uid", lease.UID},
		{"test", "/spec/holderIdentity", was.Holder},
		{"add", "/spec/holderIdentity", lease.Spec.HolderIdentity},
		{"add", "/spec/leaseDurationSeconds", lease.Spec.LeaseDurationSeconds},
		{"add", "/spec/renewTime", lease.Spec.RenewTime},
	}, steerOperations(was.Object.GetAnnotations(), lease.Annotations)...))
}

func (s *clusterStore) patchSteerAway(ctx context.Context, was lock.Lock, _ lock.Object) (lock.Lock, error) {
	operations := []operation{{"test", "/metadata/uid", was.Object.GetUID()}}
	for _, key := range steer.Keys() {
		operations = append(operations, operation{"test", annotationPath(key), was.Object.GetAnnotations()[key]}, operation{"remove", annotationPath(key), nil})
	}
	return s.patch(ctx, operations)
}

func (s *clusterStore) patch(ctx context.Context, operations []operation) (lock.Lock, error) {
	patch, err := json.Marshal(operations)
	if err != nil {
		return lock.Lock{}, apierrors.NewBadRequest(err.Error())
	}
	return s.answer(s.JSONPatch(ctx, patch))
}

const annotationsPath = "/metadata/annotations"

func annotationPath(key string) string {
	return annotationsPath + "/" + strings.ReplaceAll(key, "/", "~1")
}

// operation is one step of a JSON Patch.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

// steerOperations replaces the steer in before with that in after, if any, and leaves
// other annotations alone.
func steerOperations(before, after map[string]string) (operations []operation) {
	if len(before) == 0 && len(after) > 0 {
		return []operation{{"test", annotationsPath, nil}, {"add", annotationsPath, after}}
	}
	for _, key := range steer.Keys() {
		at := annotationPath(key)
		if value, wanted := after[key]; wanted {
			operations = append(operations, operation{"add", at, value})
		} else if _, left := before[key]; left {
			operations = append(operations, operation{"remove", at, nil})
		}
	}
	return operations
}
