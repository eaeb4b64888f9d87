package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/failover"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// auditRBACDenied asks, of workloads that do not run yet, whether they could take their locks.
func auditRBACDenied(p *pass) {
	a := newAuthorizer(p)
	var unknown []*snapshot.Workload
	for _, w := range failover.Templates(p.Answer) {
		electors, off := failover.Electors(w)
		if len(electors) == 0 && off == "" {
			unknown = append(unknown, w)
		}
		for _, e := range electors {
			if a.checkElector(w, e) {
				break // Its containers share one ServiceAccount.
			}
		}
	}
	if len(unknown) > 0 {
		p.leaveOpen("nothing shows whether these elect a leader: %s", strings.Join(lines(unknown, (*snapshot.Workload).String), ", "))
	}
}

// checkElector reports a denial, and returns whether it did.
func (a authorizer) checkElector(w *snapshot.Workload, e failover.Elector) bool {
	subject, account := workloadSubject(w.WorkloadRef), snapshot.Key{Namespace: w.Namespace, Name: cmp.Or(w.ServiceAccount, "default")}
	if e.HasKubeconfig {
		a.leaveOpen("%s has a kubeconfig, so it may not act as its ServiceAccount", subject)
		return false
	}
	denied, basis := a.denied(a.accessesOf(account, e))
	if len(denied) == 0 {
		return false
	}
	if other := a.possibleNamespace(e, denied); other != "" {
		a.leaveOpen("%s is allowed to lead only if its lock is in namespace %s", subject, other)
		return false
	}

	f := Finding{Subject: subject, Evidence: slices.Concat([]string{basis}, a.missingRoles(account))}
	f.Message = "Nobody can lead: " + denialText(denied)
	f.Advice = "Add a Role and a RoleBinding to the manifests. These commands print them:"
	f.Commands = a.grant(denied, []string{snapshot.VerbUpdate}, "--dry-run=client", "-o", "yaml")
	switch {
	case !e.Certain:
		f.Severity, f.Message = Warning, "Nobody can lead, if the election is switched on: "+denialText(denied)
	case len(denied) == 1 && a.allowsPatch(denied[0]):
		f.Severity, f.Message = Warning, "Nobody can lead, unless the program renews with patch, which client-go does not: "+denialText(denied)
	}
	a.report(f)
	return true
}

// accessesOf returns the requests that it takes to lead. Only a flag is trusted for the lock's
// name, since a product's default may change.
func (a authorizer) accessesOf(account snapshot.Key, e failover.Elector) (accesses []snapshot.Access) {
	kinds, key := e.Kinds, e.Lock
	if len(kinds) == 0 {
		kinds = []lock.Kind{lock.Lease}
	}
	if _, named := e.Flag(product.LockName); !named {
		key.Name = ""
	}
	for _, kind := range kinds {
		existing := snapshot.LockKey{Kind: kind, Key: key}
		accesses = append(accesses,
			snapshot.Access{Account: account, Verb: snapshot.VerbGet, Lock: existing},
			snapshot.Access{Account: account, Verb: snapshot.VerbUpdate, Lock: existing})
		if !a.mayBeAmongLocks(existing) {
			existing.Name = ""
			accesses = append(accesses, snapshot.Access{Account: account, Verb: snapshot.VerbCreate, Lock: existing})
		}
	}
	return accesses
}

// mayBeAmongLocks reports whether the files may create the lock, so that its elector need not.
func (a authorizer) mayBeAmongLocks(key snapshot.LockKey) bool {
	for other := range a.Snapshot.Locks {
		if other.Kind == key.Kind && other.Namespace == key.Namespace && cmp.Or(key.Name, other.Name) == other.Name {
			return true
		}
	}
	return false
}

// possibleNamespace returns another namespace in which the lock may be, and where what was denied
// is allowed. Many programs use kube-system by default, and a variable may name any.
func (a authorizer) possibleNamespace(e failover.Elector, denied []snapshot.Access) string {
	value, stated := e.Flag(product.LockNamespace)
	anywhere := strings.Contains(value, "$") && !strings.Contains(value, "POD")
	for _, b := range a.bindingsOf(denied[0].Account) {
		stillDenied := slices.ContainsFunc(denied, func(access snapshot.Access) bool {
			access.Lock.Namespace = b.Namespace
			return !a.allows(access)
		})
		if !stillDenied && (anywhere || !stated && b.Namespace == metav1.NamespaceSystem) {
			return b.Namespace
		}
	}
	return ""
}

func (a authorizer) missingRoles(account snapshot.Key) []string {
	dangling := slices.DeleteFunc(a.bindingsOf(account), func(b *snapshot.Binding) bool { return a.Snapshot.Roles[b.Role] != nil })
	return lines(dangling, func(b *snapshot.Binding) string {
		return fmt.Sprintf("%s binds the role %s, which is not in the files", bindingName(b), b.Role.Name)
	})
}
