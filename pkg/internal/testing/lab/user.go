package lab

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
)

// Grant gives rights in one namespace, or cluster-wide if Namespace is empty.
type Grant struct {
	Namespace string
	Rules     []rbacv1.PolicyRule
}

// User is a ServiceAccount with a token.
type User struct {
	// Namespace and Name are the ServiceAccount's.
	Namespace, Name string
	// Config has no client-side throttling.
	Config *rest.Config
	// Kubeconfig is the path of a file whose context selects Namespace.
	Kubeconfig string
}

// NewUser returns a user with the given rights and no others, once they are in
// effect. The user lives in the first grant's namespace, or else in default.
func (c *Cluster) NewUser(ctx context.Context, grants ...Grant) (*User, error) {
	user := &User{Namespace: metav1.NamespaceDefault, Name: "user-" + rand.String(8)}
	if len(grants) > 0 {
		user.Namespace = cmp.Or(grants[0].Namespace, user.Namespace)
	}
	if err := c.createUser(ctx, user, grants); err != nil {
		return nil, fmt.Errorf("create user %s/%s: %w", user.Namespace, user.Name, err)
	}
	return user, nil
}

func (c *Cluster) createUser(ctx context.Context, user *User, grants []Grant) error {
	accounts := c.Client.CoreV1().ServiceAccounts(user.Namespace)
	if _, err := accounts.Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: user.Name}}, metav1.CreateOptions{}); err != nil {
		return err
	}
	const day = int64(24 * 60 * 60)
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: ptr.To(day)}}
	request, err := accounts.CreateToken(ctx, user.Name, request, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	user.Config = rest.CopyConfig(c.Config)
	user.Config.BearerToken = request.Status.Token
	if user.Kubeconfig, err = c.WriteKubeconfig(user.Config, user.Namespace); err != nil {
		return err
	}

	client, err := kubernetes.NewForConfig(user.Config)
	if err != nil {
		return err
	}
	for i, grant := range grants {
		if err := c.bind(ctx, user, fmt.Sprintf("%s-%d", user.Name, i), grant); err != nil {
			return err
		}
		// The authorizer learns of roles and bindings through a cache.
		if err := retry(ctx, func(ctx context.Context) error { return checkGrant(ctx, client, grant) }); err != nil {
			return err
		}
	}
	return nil
}

// bind creates a role and a binding of the given name.
func (c *Cluster) bind(ctx context.Context, user *User, name string, grant Grant) error {
	rbac, create := c.Client.RbacV1(), metav1.CreateOptions{}
	meta := metav1.ObjectMeta{Name: name}
	subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: user.Namespace, Name: user.Name}}
	if grant.Namespace == "" {
		if _, err := rbac.ClusterRoles().Create(ctx, &rbacv1.ClusterRole{ObjectMeta: meta, Rules: grant.Rules}, create); err != nil {
			return err
		}
		role := rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: name}
		_, err := rbac.ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{ObjectMeta: meta, Subjects: subjects, RoleRef: role}, create)
		return err
	}
	if _, err := rbac.Roles(grant.Namespace).Create(ctx, &rbacv1.Role{ObjectMeta: meta, Rules: grant.Rules}, create); err != nil {
		return err
	}
	role := rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: name}
	_, err := rbac.RoleBindings(grant.Namespace).Create(ctx, &rbacv1.RoleBinding{ObjectMeta: meta, Subjects: subjects, RoleRef: role}, create)
	return err
}

// checkGrant tries one case of every rule, since the user may have some of the
// rights anyway.
func checkGrant(ctx context.Context, client kubernetes.Interface, grant Grant) error {
	for _, rule := range grant.Rules {
		review := &authorizationv1.SelfSubjectAccessReview{Spec: firstCase(grant.Namespace, rule)}
		review, err := client.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
		if err != nil {
			return err
		}
		if !review.Status.Allowed {
			return fmt.Errorf("%s is not in effect", &rule)
		}
	}
	return nil
}

// firstCase returns a request that a valid rule allows.
func firstCase(namespace string, rule rbacv1.PolicyRule) authorizationv1.SelfSubjectAccessReviewSpec {
	if len(rule.NonResourceURLs) > 0 {
		return authorizationv1.SelfSubjectAccessReviewSpec{
			NonResourceAttributes: &authorizationv1.NonResourceAttributes{Verb: rule.Verbs[0], Path: rule.NonResourceURLs[0]},
		}
	}
	attributes := &authorizationv1.ResourceAttributes{Namespace: namespace, Verb: rule.Verbs[0], Group: rule.APIGroups[0]}
	attributes.Resource, attributes.Subresource, _ = strings.Cut(rule.Resources[0], "/")
	if len(rule.ResourceNames) > 0 {
		attributes.Name = rule.ResourceNames[0]
	}
	return authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: attributes}
}
