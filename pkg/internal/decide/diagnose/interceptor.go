package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// interceptor is a webhook with its selectors parsed.
type interceptor struct {
	*snapshot.Webhook
	pass                *pass
	namespaces, objects labels.Selector
}

func newInterceptor(p *pass, hook *snapshot.Webhook) interceptor {
	parse := func(in *metav1.LabelSelector) labels.Selector {
		selector, err := metav1.LabelSelectorAsSelector(cmp.Or(in, &metav1.LabelSelector{}))
		if err != nil {
			p.leaveOpen("webhook %s has a selector that is not valid: %v", hook.Name, err)
			return labels.Nothing()
		}
		return selector
	}
	return interceptor{hook, p, parse(hook.NamespaceSelector), parse(hook.ObjectSelector)}
}

// renews reports whether the webhook sees the renewals of e.
func (i interceptor) renews(e *election.Election) bool {
	return slices.ContainsFunc(e.Locks, func(l *election.Lock) bool {
		return l.Expires() && !e.Stale(l) && i.Intercepts(admissionv1.Update, l.Kind) && i.selects(e.Namespace, l.Object.GetLabels())
	})
}

func (i interceptor) blocks(v *election.Vacancy) bool {
	if v.Election != nil {
		return i.renews(v.Election)
	}
	return i.Intercepts(admissionv1.Create, v.Kinds[0]) && i.selects(v.Lock.Namespace, nil)
}

func (i interceptor) selects(namespace string, object labels.Set) bool {
	if !i.objects.Matches(object) {
		return false
	}
	known, read := i.pass.Snapshot.NamespaceLabels[namespace]
	if !read && i.readsLabels() {
		i.pass.lack(snapshot.Namespaces, "")
	}
	if !i.namespaces.Matches(labels.Merge(known, labels.Set{corev1.LabelMetadataName: namespace})) {
		return false
	}
	if len(i.Conditions) > 0 {
		i.pass.leaveOpen("webhook %s has matchConditions, which are not evaluated", i.Name)
	}
	return len(i.Conditions) == 0
}

// readsLabels reports whether it takes more than a namespace's name to select it.
func (i interceptor) readsLabels() bool {
	requirements, _ := i.namespaces.Requirements()
	return slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return r.Key() != corev1.LabelMetadataName })
}

func (i interceptor) evidence(namespace string) []string {
	evidence := []string{fmt.Sprintf("the rules and selectors of %s match it, with failurePolicy %s and a timeout of %s", i.Config, i.FailurePolicy, election.Span(i.Timeout))}
	if _, read := i.pass.Snapshot.NamespaceLabels[namespace]; !read && i.readsLabels() {
		evidence = append(evidence, "the labels of namespace "+namespace+" are not known, and might exempt it")
	}
	return evidence
}
