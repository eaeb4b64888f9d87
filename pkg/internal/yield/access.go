package yield

import (
	"context"
	"fmt"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// storeFor returns a store that writes in a way that the user may, or a *Refusal.
func (r *Runner) storeFor(ctx context.Context, p *Plan) (*clusterStore, error) {
	key, resource := p.Lock.Key(), snapshot.ResourceOf(p.Lock.Kind)
	onLock := func(verb string) bool {
		return r.may(ctx, authorizationv1.ResourceAttributes{
			Verb: verb, Group: resource.GroupVersionKind().Group, Resource: string(resource), Namespace: key.Namespace, Name: key.Name,
		})
	}
	forbidden := func(what string) error {
		return &Refusal{Election: p.Election, Reason: fmt.Sprintf("permission is missing: you may not %s. Ask for it, or use --as or another --context", what)}
	}

	s := &clusterStore{client: r.Client, key: key, role: p.Lock.Role}
	if !onLock("get") {
		return nil, forbidden(fmt.Sprintf("get %s in namespace %s", key, key.Namespace))
	}
	if p.Method == Evict {
		pod := p.Leader().PodKey
		if !r.may(ctx, authorizationv1.ResourceAttributes{Verb: "create", Resource: "pods", Subresource: "eviction", Namespace: pod.Namespace, Name: pod.Name}) {
			return nil, forbidden("create pods/eviction in namespace " + pod.Namespace)
		}
		return s, nil
	}
	if s.mayPatch = onLock("patch"); !s.mayPatch && !onLock("update") {
		return nil, forbidden(fmt.Sprintf("patch or update %s in namespace %s", key, key.Namespace))
	}
	return s, nil
}

// may says yes if the question cannot be asked. The first write then fails
// harmlessly, if it is not allowed.
func (r *Runner) may(ctx context.Context, access authorizationv1.ResourceAttributes) bool {
	review, err := r.Client.Typed.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx,
		&authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &access}}, metav1.CreateOptions{})
	return err != nil || review.Status.Allowed
}
