package snapshot

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Role is a Role or, without a namespace, a ClusterRole. It has only the rules
// that concern a kind of lock.
type Role struct {
	Key
	Rules []rbacv1.PolicyRule
}

// Allows reports whether a rule grants the access, as the RBAC authorizer decides
// it. If the name of an existing lock is not known, any name will do.
func (r *Role) Allows(a Access) bool {
	return slices.ContainsFunc(r.Rules, func(rule rbacv1.PolicyRule) bool {
		// A request to create carries no name, so a rule with names never allows it.
		named := len(rule.ResourceNames) == 0 || a.Verb != VerbCreate && (a.Lock.Name == "" || slices.Contains(rule.ResourceNames, a.Lock.Name))
		return concerns(rule, a.Lock.Kind) && listed(rule.Verbs, a.Verb) && named
	})
}

func concerns(rule rbacv1.PolicyRule, kind lock.Kind) bool {
	resource := ResourceOf(kind)
	return listed(rule.APIGroups, resource.GroupVersionKind().Group) && listed(rule.Resources, string(resource))
}

// Binding is a RoleBinding or, without a namespace, a ClusterRoleBinding. It has
// only the subjects that a ServiceAccount can be, and so names no person.
type Binding struct {
	Key
	Role     Key
	Subjects []rbacv1.Subject
}

// Names returns the subjects as UserOf and GroupsOf name them.
func (b *Binding) Names() (names []string) {
	for _, s := range b.Subjects {
		if s.Kind == rbacv1.ServiceAccountKind {
			s.Name = UserOf(Key{Namespace: cmp.Or(s.Namespace, b.Namespace), Name: s.Name})
		}
		names = append(names, s.Name)
	}
	return names
}

// addRole drops an aggregated role that has no rules yet, as in a manifest: what
// it will grant is not known.
func (s *Snapshot) addRole(key Key, rules []rbacv1.PolicyRule, aggregated bool) {
	if aggregated && len(rules) == 0 {
		return
	}
	s.Roles[key] = &Role{Key: key, Rules: RulesOnLocks(rules)}
}

// RulesOnLocks returns the rules that concern a kind of lock.
func RulesOnLocks(rules []rbacv1.PolicyRule) []rbacv1.PolicyRule {
	return slices.DeleteFunc(slices.Clone(rules), func(rule rbacv1.PolicyRule) bool {
		return !slices.ContainsFunc(LockKinds(), func(kind lock.Kind) bool { return concerns(rule, kind) })
	})
}

func (s *Snapshot) addBinding(key Key, role rbacv1.RoleRef, subjects []rbacv1.Subject) {
	b := &Binding{Key: key, Role: Key{Name: role.Name}, Subjects: slices.DeleteFunc(slices.Clone(subjects), func(s rbacv1.Subject) bool {
		return s.Kind != rbacv1.ServiceAccountKind && s.Name != authenticatedGroup && !strings.HasPrefix(s.Name, "system:serviceaccount")
	})}
	if role.Kind == "Role" {
		b.Role.Namespace = key.Namespace
	}
	if len(b.Subjects) > 0 {
		s.Bindings[key] = b
	}
}

func (r *Role) object() (Resource, Object) {
	if r.Namespace == "" {
		return ClusterRoles, &rbacv1.ClusterRole{ObjectMeta: named(r.Key), Rules: r.Rules}
	}
	return Roles, &rbacv1.Role{ObjectMeta: named(r.Key), Rules: r.Rules}
}

func (b *Binding) object() (Resource, Object) {
	role := rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: b.Role.Name}
	if b.Role.Namespace == "" {
		role.Kind = "ClusterRole"
	}
	if b.Namespace == "" {
		return ClusterRoleBindings, &rbacv1.ClusterRoleBinding{ObjectMeta: named(b.Key), RoleRef: role, Subjects: b.Subjects}
	}
	return RoleBindings, &rbacv1.RoleBinding{ObjectMeta: named(b.Key), RoleRef: role, Subjects: b.Subjects}
}
