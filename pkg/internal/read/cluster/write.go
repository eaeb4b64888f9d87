package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"net/http/httptrace"
	"sync/atomic"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	authorizationv1 "k8s.io/api/authorization/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// FieldManager names this tool in managedFields and Events.
const FieldManager = "kubectl-leader"

// May reports whether the user may do something to an object, or to its
// subresource. It says yes if the question cannot be asked: what is not allowed
// then fails harmlessly.
func (c *Client) May(ctx context.Context, verb string, r snapshot.Resource, subresource string, key snapshot.Key) bool {
	review, err := c.Typed.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
		Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: verb, Group: r.GroupVersionKind().Group, Resource: string(r), Subresource: subresource, Namespace: key.Namespace, Name: key.Name,
		}},
	}, metav1.CreateOptions{})
	return err != nil || review.Status.Allowed
}

// LockWriter writes one lock's object. Every write has preconditions, none can
// create the object, and none is retried: when to write is for the caller to decide.
type LockWriter struct {
	Client *Client
	Key    snapshot.LockKey
	// Patches chooses a patch, which keeps fields that this client does not know,
	// over an update.
	Patches bool
	DryRun  bool
}

// Authorize sets Patches by what the user may do, and reports whether Swap is
// allowed at all.
func (w *LockWriter) Authorize(ctx context.Context) bool {
	w.Patches = w.May(ctx, "patch")
	return w.Patches || w.May(ctx, "update")
}

// May reports whether the user may do something to the object.
func (w *LockWriter) May(ctx context.Context, verb string) bool {
	return w.Client.May(ctx, verb, snapshot.ResourceOf(w.Key.Kind), "", w.Key.Key)
}

// Get reads the object.
func (w *LockWriter) Get(ctx context.Context) (lock.Object, error) {
	obj, _, err := w.Client.Get(ctx, Query{Resource: snapshot.ResourceOf(w.Key.Kind), Namespace: w.Key.Namespace}, w.Key.Name)
	return obj, err
}

// Swap turns before into after, provided that the UID and resourceVersion on the
// server are still those in after.
func (w *LockWriter) Swap(ctx context.Context, before, after lock.Object) (lock.Object, error) {
	if !w.Patches {
		return w.send(ctx, w.rest().Put().Body(after))
	}
	// Diffed against an object without them, those two are part of the patch.
	before, _ = before.DeepCopyObject().(lock.Object)
	before.SetUID("")
	before.SetResourceVersion("")
	beforeJSON, beforeErr := json.Marshal(before)
	afterJSON, afterErr := json.Marshal(after)
	patch, err := jsonpatch.CreateMergePatch(beforeJSON, afterJSON)
	if err := errors.Join(beforeErr, afterErr, err); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return w.send(ctx, w.rest().Patch(types.MergePatchType).Body(patch))
}

// Annotate sets one annotation of obj. Only an update has preconditions, so this is for
// dry runs.
func (w *LockWriter) Annotate(ctx context.Context, obj lock.Object, key, value string) error {
	after, _ := obj.DeepCopyObject().(lock.Object)
	after.SetAnnotations(labels.Merge(obj.GetAnnotations(), labels.Set{key: value}))
	if w.Patches {
		after.SetResourceVersion("")
	}
	_, err := w.Swap(ctx, obj, after)
	return err
}

// JSONPatch applies a patch, which has to carry its own preconditions.
func (w *LockWriter) JSONPatch(ctx context.Context, patch []byte) (lock.Object, error) {
	return w.send(ctx, w.rest().Patch(types.JSONPatchType).Body(patch))
}

// Delete deletes obj, provided that its UID and resourceVersion still hold.
func (w *LockWriter) Delete(ctx context.Context, obj lock.Object) error {
	options := &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: ptr.To(obj.GetUID()), ResourceVersion: ptr.To(obj.GetResourceVersion())}}
	if w.DryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	return w.address(w.rest().Delete().Body(options)).Do(ctx).Error()
}

func (w *LockWriter) rest() rest.Interface {
	if w.Key.Kind == lock.Lease {
		return w.Client.Typed.CoordinationV1().RESTClient()
	}
	return w.Client.Typed.CoreV1().RESTClient()
}

func (w *LockWriter) address(request *rest.Request) *rest.Request {
	return request.Namespace(w.Key.Namespace).Resource(string(snapshot.ResourceOf(w.Key.Kind))).Name(w.Key.Name).MaxRetries(0)
}

func (w *LockWriter) send(ctx context.Context, request *rest.Request) (lock.Object, error) {
	if w.DryRun {
		request.Param("dryRun", metav1.DryRunAll)
	}
	answer, err := do(ctx, w.address(request).Param("fieldManager", FieldManager))
	if err != nil {
		return nil, err
	}
	result, err := answer.Get()
	if err != nil {
		return nil, err
	}
	written, ok := result.(lock.Object)
	if !ok {
		return nil, errors.New("the answer to a write was not the object")
	}
	return written, nil
}

// Evict evicts pod, and no later one of the same name.
func (c *Client) Evict(ctx context.Context, pod *snapshot.Pod, dryRun bool) error {
	eviction := &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &pod.UID}},
	}
	if dryRun {
		eviction.DeleteOptions.DryRun = []string{metav1.DryRunAll}
	}
	// Without retries: a budget's refusal comes with a Retry-After, and would be
	// waited on in silence.
	_, err := do(ctx, c.Typed.PolicyV1().RESTClient().Post().AbsPath("/api/v1").Namespace(pod.Namespace).Resource("pods").Name(pod.Name).
		SubResource("eviction").MaxRetries(0).Body(eviction))
	return err
}

// NotSentError is the error of a write that certainly did not reach the server.
type NotSentError struct{ error }

func (e NotSentError) Unwrap() error { return e.error }

// IsLoginFailure reports whether credentials could not be had, or were rejected.
func IsLoginFailure(err error) bool {
	return err != nil && (apierrors.IsUnauthorized(err) || isCredentialFailure(err))
}

// do sends a write. A request that never got a connection was not sent, whatever the
// cause: a credential plugin, DNS, TCP or TLS.
func do(ctx context.Context, request *rest.Request) (rest.Result, error) {
	var connected atomic.Bool
	result := request.Do(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}))
	if err := result.Error(); err != nil && !connected.Load() {
		return result, NotSentError{err}
	}
	return result, result.Error()
}
