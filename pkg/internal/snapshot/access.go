package snapshot

import (
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The verbs that an elector uses on its lock.
const (
	VerbGet    = "get"
	VerbCreate = "create"
	VerbUpdate = "update"
	VerbPatch  = "patch"
)

const (
	accountPrefix      = "system:serviceaccount:"
	authenticatedGroup = "system:authenticated"
)

// Access is a request that a ServiceAccount makes on a lock.
type Access struct {
	Account Key
	Verb    string
	// Lock has no name if Verb is VerbCreate, or if the name is not known.
	Lock LockKey
}

// UserOf returns the name under which a ServiceAccount is authorized.
func UserOf(account Key) string { return accountPrefix + account.Namespace + ":" + account.Name }

// GroupsOf returns the groups of a ServiceAccount.
func GroupsOf(account Key) []string {
	return []string{"system:serviceaccounts", "system:serviceaccounts:" + account.Namespace, authenticatedGroup}
}

// Review returns the question whether a is allowed.
func (a Access) Review() *authorizationv1.SubjectAccessReview {
	resource := ResourceOf(a.Lock.Kind)
	gvk := resource.GroupVersionKind()
	return &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: UserOf(a.Account), Groups: GroupsOf(a.Account),
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: a.Verb, Group: gvk.Group, Version: gvk.Version, Resource: string(resource), Namespace: a.Lock.Namespace, Name: a.Lock.Name,
		},
	}}
}

func (s *Snapshot) addReview(in *authorizationv1.SubjectAccessReview) {
	account, isAccount := strings.CutPrefix(in.Spec.User, accountPrefix)
	asked := in.Spec.ResourceAttributes
	if !isAccount || asked == nil {
		return
	}
	namespace, name, _ := strings.Cut(account, ":")
	kind := Resource(asked.Resource).LockKind()
	s.Allowed[Access{Key{Namespace: namespace, Name: name}, asked.Verb, LockKey{kind, Key{Namespace: asked.Namespace, Name: asked.Name}}}] = in.Status.Allowed
}

// object gives the review a name, which the server's have not, so that several
// can be told apart in a file.
func (a Access) object(allowed bool) *authorizationv1.SubjectAccessReview {
	review := a.Review()
	review.ObjectMeta = metav1.ObjectMeta{Name: strings.Join([]string{a.Account.Namespace, a.Account.Name, a.Verb, string(a.Lock.Kind), a.Lock.Namespace, a.Lock.Name}, ":")}
	review.Status.Allowed = allowed
	return review
}
