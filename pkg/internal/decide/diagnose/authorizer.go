package diagnose

import (
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// authorizer answers from the server's reviews, or else from RBAC objects.
type authorizer struct {
	*pass
	// bindings has those of each user and group.
	bindings map[string][]*snapshot.Binding
}

func newAuthorizer(p *pass) authorizer {
	a := authorizer{p, map[string][]*snapshot.Binding{}}
	for _, b := range p.Snapshot.Bindings {
		for _, name := range b.Names() {
			a.bindings[name] = append(a.bindings[name], b)
		}
	}
	return a
}

// bindingsOf returns those that bind an account, in any namespace.
func (a authorizer) bindingsOf(account snapshot.Key) (bindings []*snapshot.Binding) {
	for _, name := range append(snapshot.GroupsOf(account), snapshot.UserOf(account)) {
		bindings = append(bindings, a.bindings[name]...)
	}
	slices.SortFunc(bindings, func(x, y *snapshot.Binding) int { return election.CompareKeys(x.Key, y.Key) })
	return slices.Compact(bindings)
}

// allows reports whether access is known to be allowed.
func (a authorizer) allows(access snapshot.Access) bool {
	if allowed, reviewed := a.Snapshot.Allowed[access]; reviewed {
		return allowed
	}
	return slices.ContainsFunc(a.bindingsOf(access.Account), func(b *snapshot.Binding) bool {
		role := a.Snapshot.Roles[b.Role]
		return role != nil && (b.Namespace == "" || b.Namespace == access.Lock.Namespace) && role.Allows(access)
	})
}

// denied returns the accesses that are known to be denied, and the evidence for the last.
func (a authorizer) denied(accesses []snapshot.Access) (denied []snapshot.Access, basis string) {
	for _, access := range accesses {
		if why := a.denies(access); why != "" {
			denied, basis = append(denied, access), why
		}
	}
	return denied, basis
}

// allowsPatch reports whether access is an update that is known to be allowed as a patch.
func (a authorizer) allowsPatch(access snapshot.Access) bool {
	patch := access
	patch.Verb = snapshot.VerbPatch
	return access.Verb == snapshot.VerbUpdate && a.allows(patch)
}

// denies returns the evidence that access is denied, or "" if it is allowed or that
// is not known.
func (a authorizer) denies(access snapshot.Access) string {
	if a.allows(access) {
		return ""
	}
	if _, reviewed := a.Snapshot.Allowed[access]; reviewed {
		return "the API server denied it, in a SubjectAccessReview"
	}
	namespace := access.Lock.Namespace
	// otherRights give rights on locks, but not this one.
	var otherRights []*snapshot.Binding
	var unread *snapshot.Binding
	for _, b := range a.bindingsOf(access.Account) {
		applies := b.Namespace == "" || b.Namespace == namespace
		switch role := a.Snapshot.Roles[b.Role]; {
		case role == nil && applies && a.mayExist(b.Role):
			unread = b
		case role == nil:
		case applies && len(role.Rules) > 0 || role.Allows(access):
			otherRights = append(otherRights, b)
		}
	}
	if unread == nil {
		return a.noneGrants(namespace, otherRights)
	}
	if roles := resourceOfRole(unread.Role); a.need(roles, unread.Role.Namespace) {
		a.leaveOpen("ServiceAccount %s is bound to %s %s, whose rules are not known", access.Account, roles.GroupVersionKind().Kind, unread.Role.Name)
	}
	return ""
}

func resourceOfRole(role snapshot.Key) snapshot.Resource {
	if role.Namespace == "" {
		return snapshot.ClusterRoles
	}
	return snapshot.Roles
}

// mayExist is about a role that was not read. Manifests have all roles but Kubernetes' own.
func (a authorizer) mayExist(role snapshot.Key) bool {
	roles := resourceOfRole(role)
	if a.onlyTemplates && a.Snapshot.Extent(roles, role.Namespace) == snapshot.Whole {
		return strings.HasPrefix(role.Name, "system:")
	}
	return role.Namespace == "" || !a.Snapshot.Covers(roles, role.Namespace)
}

// noneGrants returns "" if too few bindings were read for that to be a denial.
func (a authorizer) noneGrants(namespace string, otherRights []*snapshot.Binding) string {
	local, global := a.need(snapshot.RoleBindings, namespace), a.need(snapshot.ClusterRoleBindings, "")
	basis := "no RoleBinding there and no ClusterRoleBinding grants it; authorizers other than RBAC were not asked"
	if !local || !global {
		// Files count if they list both kinds of binding and something of the lock's
		// namespace, or the very binding that was meant to grant the lock.
		both := global && a.Snapshot.Dumped(snapshot.RoleBindings) &&
			slices.ContainsFunc(snapshot.Resources(), func(r snapshot.Resource) bool {
				return a.Snapshot.Covered[snapshot.Scope{Resource: r, Namespace: namespace}] > snapshot.Unread
			})
		meant := a.Snapshot.Unlabelled && slices.ContainsFunc(otherRights, func(b *snapshot.Binding) bool {
			return b.Namespace != "" && a.Snapshot.Covers(snapshot.RoleBindings, b.Namespace)
		})
		if !both && !meant {
			return ""
		}
		basis = "no binding in the files grants it, though one that is not in them could"
	}
	if len(otherRights) > 0 {
		basis += "; it has other permissions on locks, through " + strings.Join(lines(otherRights, bindingName), ", ")
	}
	return basis
}

func bindingName(b *snapshot.Binding) string {
	if b.Namespace == "" {
		return "clusterrolebinding/" + b.Name
	}
	return "rolebinding/" + b.Name + " in " + b.Namespace
}
