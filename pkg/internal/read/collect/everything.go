package collect

import (
	"context"
	"fmt"
	"slices"

	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// readEverything reads what could explain the state of the elections. What only
// explains a failure is read only for the locks that nobody renews.
func (s *reader) readEverything(ctx context.Context) {
	if s.q.Namespace == "" { // The locks of every namespace have been read.
		s.follow(ctx, s.webhooks)
	} else {
		s.follow(ctx, atOnce(neighbours, s.webhooks), atOnce(emptyConfigMaps, intendedLocks), movedLocks)
	}
	s.readManagedTime(ctx)
	s.confirm(ctx, s.answer().All)
	s.follow(ctx, strayWorkloads)
	s.review(ctx, accessesOf(s.known()))
	s.follow(ctx, atOnce(roles, namespaceLabels, webhookServices), webhookBackends)
}

// neighbours needs the other locks and pods of the namespaces in play: the workload may
// lead through another lock, and another workload may want this one.
func neighbours(k known) []need {
	namespaces := sets.New(k.Question.Namespace)
	for _, e := range k.Elections {
		namespaces.Insert(e.Namespace)
	}
	for _, w := range contenders(k) {
		namespaces.Insert(w.Namespace)
	}
	return append(otherLocks(sets.List(namespaces)...), lists(snapshot.Pods, sets.List(namespaces)...)...)
}

// emptyConfigMaps needs the ConfigMaps that the user takes for locks, though they have no record.
// Had this failed, reading the locks would have too.
func emptyConfigMaps(k known) (needs []need) {
	for _, missing := range k.Missing {
		if ref := missing.Ref; ref.WorkloadKind == "" && (ref.LockKind == "" || ref.LockKind == lock.ConfigMap) {
			needs = append(needs, lockData(snapshot.Key{Namespace: k.Question.Namespace, Name: ref.Name}).ifPossible())
		}
	}
	return needs
}

// intendedLocks follows flags that put a workload's lock in another namespace.
func intendedLocks(k known) (needs []need) {
	for _, w := range k.Workloads().WorkloadsOf(k.Question.Refs, k.Question.Namespace) {
		for _, intent := range k.Workloads().IntentsOf(w) {
			if len(validation.IsDNS1123Label(intent.Lock.Namespace)) == 0 && !intent.HasKubeconfig {
				needs = append(needs, otherLocks(intent.Lock.Namespace)...)
			}
		}
	}
	return needs
}

// movedLocks looks in all namespaces for a component of the control plane whose usual lock
// is vacant. Without the right to, doctor says that it could not.
func movedLocks(k known) (needs []need) {
	for _, v := range k.Vacancies() {
		if l := v.Primary(); l != nil && l.Product().Essential && len(v.Pods) == 0 {
			for _, n := range otherLocks("") {
				needs = append(needs, n.where("metadata.name", l.Name()))
			}
		}
	}
	return needs
}

// strayWorkloads needs all pods if a vacant lock that leads to no workload is in a
// namespace where others keep their locks.
func strayWorkloads(k known) []need {
	stray := func(v *election.Vacancy) bool {
		return v.Workload.IsZero() && v.Lock.Namespace == metav1.NamespaceSystem
	}
	if k.Snapshot.Covers(snapshot.Pods, "") || !slices.ContainsFunc(k.Vacancies(), stray) {
		return nil
	}
	return lists(snapshot.Pods, "")
}

func (s *reader) webhooks(known) []need {
	if s.audits { // None of its rules is about them.
		return nil
	}
	return []need{list(snapshot.ValidatingWebhooks, ""), list(snapshot.MutatingWebhooks, "")}
}

// namespaceLabels needs what webhooks select namespaces by.
func namespaceLabels(k known) (needs []need) {
	if len(k.Snapshot.Webhooks) == 0 {
		return nil
	}
	namespaces := sets.New[string]()
	for key := range k.Snapshot.Locks {
		namespaces.Insert(key.Namespace)
	}
	for _, v := range k.Vacancies() {
		namespaces.Insert(v.Lock.Namespace)
	}
	for namespace := range namespaces {
		needs = append(needs, object(snapshot.Namespaces, snapshot.Key{Name: namespace}).metadataOnly())
	}
	return needs
}

// webhookServices needs the Services of webhooks, if some lock is vacant.
func webhookServices(k known) (needs []need) {
	for _, hooks := range k.Snapshot.Webhooks {
		for _, hook := range hooks {
			if hook.Service.Name != "" && len(k.Vacancies()) > 0 {
				needs = append(needs, object(snapshot.Services, hook.Service))
			}
		}
	}
	return needs
}

// webhookBackends needs pods too, since addresses outlive their pods when the controller
// manager is what has no leader.
func webhookBackends(k known) (needs []need) {
	for _, service := range webhookServices(k) {
		if k.Snapshot.Services[service.key()] != nil || !k.Snapshot.Has(service.shows) {
			ofService := labels.Set{discoveryv1.LabelServiceName: service.name}.String()
			needs = append(needs, list(snapshot.EndpointSlices, service.Namespace).consistent().labelled(ofService), list(snapshot.Pods, service.Namespace))
		}
	}
	return needs
}

// CheckNamespace fails if the server says that a namespace does not exist. Its lists
// are merely empty then.
func CheckNamespace(ctx context.Context, client *cluster.Client, namespace string) error {
	if _, _, err := client.Get(ctx, cluster.Query{Resource: snapshot.Namespaces, Brief: true}, namespace); apierrors.IsNotFound(err) {
		return fmt.Errorf("namespace %q not found; list the namespaces with: kubectl get namespaces", namespace)
	}
	return nil
}
