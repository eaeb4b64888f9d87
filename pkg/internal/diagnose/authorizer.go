package diagnose

import (
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// authorizer answers from the server's reviews, or else from RBAC objects.
type authorizer struct {
	*pass
	// bindings has, for each account asked about, those that bind it anywhere.
	bindings map[snapshot.Key][]*snapshot.Binding
}

func newAuthorizer(p *pass) authorizer { return authorizer{p, map[snapshot.Key][]*snapshot.Binding{}} }

func (a authorizer) bindingsOf(account snapshot.Key) []*snapshot.Binding {
	bindings, known := a.bindings[account]
	if !known {
		for _, b := range a.Snapshot.Bindings {
			if b.Binds(account) {
				bindings = append(bindings, b)
			}
		}
		slices.SortFunc(bindings, func(x, y *snapshot.Binding) int { return election.CompareKeys(x.Key, y.Key) })
		a.bindings[account] = bindings
	}
	return bindings
}

// denies returns the evidence that access is denied, or "" if it is allowed or that
// is not known.
func (a authorizer) denies(access snapshot.Access) string {
	if allowed, reviewed := a.Snapshot.Allowed[access]; reviewed {
		if allowed {
			return ""
		}
		return "the API server says so, in a SubjectAccessReview"
	}
	namespace := access.Lock.Namespace
	var nearMisses []string
	var unread *snapshot.Binding
	for _, b := range a.bindingsOf(access.Account) {
		applies := b.Namespace == "" || b.Namespace == namespace
		switch role := a.Snapshot.Roles[b.Role]; {
		case role == nil && applies && (b.Role.Namespace == "" || !a.Snapshot.Covers(snapshot.Roles, namespace)):
			unread = b
		case role == nil:
		case applies && role.Allows(access):
			return ""
		case len(role.Rules) > 0:
			nearMisses = append(nearMisses, bindingName(b))
		}
	}
	if unread != nil {
		if unread.Role.Namespace != "" {
			a.lack(snapshot.Roles, namespace)
		} else if a.need(snapshot.ClusterRoles, "") {
			a.leaveOpen(Subject{Key: access.Account, WorkloadKind: "ServiceAccount"}, "it is bound to ClusterRole %s, whose rules are not known", unread.Role.Name)
		}
		return ""
	}

	local, global := a.need(snapshot.RoleBindings, namespace), a.need(snapshot.ClusterRoleBindings, "")
	basis := "no RoleBinding there and no ClusterRoleBinding grants it; authorizers other than RBAC were not asked"
	if !local || !global {
		// Whoever saved the binding that gives the account its locks has most likely
		// saved all that matter. A cluster's refusal to list says no such thing.
		if len(nearMisses) == 0 || a.live() || a.Snapshot.Clock == snapshot.SnapshotClock {
			return ""
		}
		basis = "no binding in the files grants it, though one that is not in them could"
	}
	if len(nearMisses) > 0 {
		basis += "; its rights on locks come from " + strings.Join(lines(nearMisses, func(name string) string { return name }), ", ")
	}
	return basis
}

func bindingName(b *snapshot.Binding) string {
	if b.Namespace == "" {
		return "clusterrolebinding/" + b.Name
	}
	return "rolebinding/" + b.Name + " in " + b.Namespace
}
