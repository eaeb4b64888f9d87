package yield

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/cluster"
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
	// swap writes to, provided that the object is still exactly as in was.
	swap(ctx context.Context, was lock.Lock, to lock.Record) (lock.Lock, error)
	// seize writes to in a Lease, provided that the UID and the holder are still
	// those in was. Only canSeize stores have it.
	seize(ctx context.Context, was lock.Lock, to lock.Record) (lock.Lock, error)
	canSeize() bool
}

// fieldManager names this tool in managedFields.
const fieldManager = "kubectl-leader"

type clusterStore struct {
	client *cluster.Client
	key    snapshot.LockKey
	role   string
	// mayPatch chooses a patch, which keeps fields that this client does not know,
	// over an update.
	mayPatch bool
	dryRun   bool
}

func (s *clusterStore) query() cluster.Query {
	return cluster.Query{Resource: snapshot.ResourceOf(s.key.Kind), Namespace: s.key.Namespace}
}

func (s *clusterStore) decode(obj lock.Object) lock.Lock {
	for _, l := range lock.Decode(obj) {
		if l.Role == s.role {
			return l
		}
	}
	return lock.Lock{Object: obj, Kind: s.key.Kind, Role: s.role} // The record was removed.
}

func (s *clusterStore) read(ctx context.Context) (lock.Lock, error) {
	obj, _, err := s.client.Get(ctx, s.query(), s.key.Name)
	switch {
	case apierrors.IsNotFound(err):
		return lock.Lock{}, nil
	case err != nil:
		return lock.Lock{}, err
	}
	return s.decode(obj), nil
}

// follow begins each watch with a read, and ends one that has been quiet for a
// while. So a watch that is silent or forbidden makes it slower, but not wrong.
func (s *clusterStore) follow(ctx context.Context, changes chan<- lock.Lock) {
	const quiet, pause = 3 * time.Second, 100 * time.Millisecond
	send := func(l lock.Lock) {
		select {
		case changes <- l:
		case <-ctx.Done():
		}
	}
	q := s.query()
	q.Fields = fields.OneTermEqualSelector("metadata.name", s.key.Name).String()
	for mayWatch := true; ctx.Err() == nil; sleep(ctx, pause) {
		current, err := s.read(ctx)
		if err != nil {
			s.client.Reconnect()
			continue
		}
		send(current)
		if current.Object == nil || !mayWatch {
			continue
		}
		watching, stop := context.WithCancel(ctx)
		idle := time.AfterFunc(quiet, stop)
		watch, err := s.client.Watch(watching, q, current.Object.GetResourceVersion())
		if mayWatch = !apierrors.IsForbidden(err); err == nil {
			_ = watch.Each(func(event cluster.Event) { // However it ends, the next round makes up for it.
				if idle.Reset(quiet); event.Deleted {
					send(lock.Lock{})
				} else {
					send(s.decode(event.Object))
				}
			})
		}
		idle.Stop()
		stop()
	}
}

func (s *clusterStore) swap(ctx context.Context, was lock.Lock, to lock.Record) (lock.Lock, error) {
	after, err := was.Rewrite(to)
	if err != nil {
		return lock.Lock{}, apierrors.NewBadRequest(err.Error())
	}
	if !s.mayPatch {
		// The UID in the object keeps an update from creating a deleted lock anew.
		return s.send(ctx, s.rest().Put().Body(after), was)
	}
	// Diffed against an object without them, UID and resourceVersion are part of
	// the patch, and so its preconditions.
	before, _ := was.Rewrite(was.Record)
	before.SetUID("")
	before.SetResourceVersion("")
	beforeJSON, beforeErr := json.Marshal(before)
	afterJSON, afterErr := json.Marshal(after)
	patch, err := jsonpatch.CreateMergePatch(beforeJSON, afterJSON)
	if err := errors.Join(beforeErr, afterErr, err); err != nil {
		return lock.Lock{}, apierrors.NewBadRequest(err.Error())
	}
	return s.send(ctx, s.rest().Patch(types.MergePatchType).Body(patch), was)
}

func (s *clusterStore) canSeize() bool { return s.mayPatch && s.key.Kind == lock.Lease }

func (s *clusterStore) seize(ctx context.Context, was lock.Lock, to lock.Record) (lock.Lock, error) {
	after, err := was.Rewrite(to)
	lease, isLease := after.(*coordinationv1.Lease)
	if err != nil || !isLease {
		return lock.Lock{}, apierrors.NewBadRequest("only a Lease can be patched by its holder")
	}
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	patch, err := json.Marshal([]operation{
		{"test", "/metadata/uid", lease.UID},
		{"test", "/spec/holderIdentity", was.Holder},
		{"add", "/spec/holderIdentity", lease.Spec.HolderIdentity},
		{"add", "/spec/leaseDurationSeconds", lease.Spec.LeaseDurationSeconds},
		{"add", "/spec/renewTime", lease.Spec.RenewTime},
	})
	if err != nil {
		return lock.Lock{}, apierrors.NewBadRequest(err.Error())
	}
	return s.send(ctx, s.rest().Patch(types.JSONPatchType).Body(patch), was)
}

func (s *clusterStore) rest() rest.Interface {
	if s.key.Kind == lock.Lease {
		return s.client.Typed.CoordinationV1().RESTClient()
	}
	return s.client.Typed.CoreV1().RESTClient()
}

// send never lets client-go retry: when to write is for the caller to decide.
func (s *clusterStore) send(ctx context.Context, request *rest.Request, was lock.Lock) (lock.Lock, error) {
	request.Namespace(s.key.Namespace).Resource(string(s.query().Resource)).Name(s.key.Name).MaxRetries(0).Param("fieldManager", fieldManager)
	if s.dryRun {
		request.Param("dryRun", metav1.DryRunAll)
	}
	result, err := request.Do(ctx).Get()
	if err != nil {
		return lock.Lock{}, err
	}
	written, ok := result.(lock.Object)
	if !ok {
		return was, errors.New("the answer to a write was not the object")
	}
	return s.decode(written), nil
}

// sleep returns early if ctx ends.
func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
