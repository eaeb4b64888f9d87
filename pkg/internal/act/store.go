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
	canPatchHolder() bool
}

type clusterStore struct {
	cluster.LockWriter
	role string
}

func (s *clusterStore) query() cluster.Query {
	return cluster.Query{Resource: snapshot.ResourceOf(s.Key.Kind), Namespace: s.Key.Namespace}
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
	obj, _, err := s.Client.Get(ctx, s.query(), s.Key.Name)
	switch {
	case apierrors.IsNotFound(err):
		return lock.Lock{}, nil
	case err != nil:
		return lock.Lock{}, err
	}
	return s.decode(obj), nil
}

func (s *clusterStore) follow(ctx context.Context, changes chan<- lock.Lock) {
	s.Client.Follow(ctx, s.query(), s.Key.Name, func(obj snapshot.Object) {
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
	return s.written(s.Swap(ctx, was.Object, after))
}

func (s *clusterStore) written(obj lock.Object, err error) (lock.Lock, error) {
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
	patch, err := json.Marshal(append([]operation{
		{"test", "/metadata/uid", lease.UID},
		{"test", "/spec/holderIdentity", was.Holder},
		{"add", "/spec/holderIdentity", lease.Spec.HolderIdentity},
		{"add", "/spec/leaseDurationSeconds", lease.Spec.LeaseDurationSeconds},
		{"add", "/spec/renewTime", lease.Spec.RenewTime},
	}, steerOperations(was.Object.GetAnnotations(), lease.Annotations)...))
	if err != nil {
		return lock.Lock{}, apierrors.NewBadRequest(err.Error())
	}
	return s.written(s.JSONPatch(ctx, patch))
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
	const path = "/metadata/annotations"
	if len(before) == 0 && len(after) > 0 {
		return []operation{{"test", path, nil}, {"add", path, after}}
	}
	for _, key := range steer.Keys() {
		at := path + "/" + strings.ReplaceAll(key, "/", "~1")
		if value, wanted := after[key]; wanted {
			operations = append(operations, operation{"add", at, value})
		} else if _, left := before[key]; left {
			operations = append(operations, operation{"remove", at, nil})
		}
	}
	return operations
}
