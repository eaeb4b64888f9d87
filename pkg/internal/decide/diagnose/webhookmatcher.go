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

// webhookMatcher is a webhook with its selectors parsed.
type webhookMatcher struct {
	*snapshot.Webhook
	pass                *pass
	namespaces, objects labels.Selector
}

func newWebhookMatcher(p *pass, hook *snapshot.Webhook) webhookMatcher {
	parse := func(in *metav1.LabelSelector) labels.Selector {
		selector, err := metav1.LabelSelectorAsSelector(cmp.Or(in, &metav1.LabelSelector{}))
		if err != nil {
			p.leaveOpen("webhook %s has a selector that is not valid: %v", hook.Name, err)
			return labels.Nothing()
		}
		return selector
	}
	return webhookMatcher{hook, p, parse(hook.NamespaceSelector), parse(hook.ObjectSelector)}
}

// renews reports whether the webhook sees the renewals of e.
func (m webhookMatcher) renews(e *election.Election) bool {
	return slices.ContainsFunc(e.Locks, func(l *election.Lock) bool {
		return l.Expires() && !e.Stale(l) && m.Intercepts(admissionv1.Update, l.Kind) && m.selects(e.Namespace, l.Object.GetLabels())
	})
}

func (m webhookMatcher) blocks(v *election.Vacancy) bool {
	if v.Election != nil {
		return m.renews(v.Election)
	}
	return m.Intercepts(admissionv1.Create, v.Kinds[0]) && m.selects(v.Lock.Namespace, nil)
}

func (m webhookMatcher) selects(namespace string, object labels.Set) bool {
	if !m.objects.Matches(object) {
		return false
	}
	known, read := m.pass.Snapshot.NamespaceLabels[namespace]
	if !read && m.readsLabels() {
		m.pass.lack(snapshot.Namespaces, "")
	}
	if !m.namespaces.Matches(labels.Merge(known, labels.Set{corev1.LabelMetadataName: namespace})) {
		return false
	}
	if len(m.Conditions) > 0 {
		m.pass.leaveOpen("webhook %s has matchConditions, which are not evaluated", m.Name)
	}
	return len(m.Conditions) == 0
}

// readsLabels reports whether it takes more than a namespace's name to select it.
func (m webhookMatcher) readsLabels() bool {
	requirements, _ := m.namespaces.Requirements()
	return slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return r.Key() != corev1.LabelMetadataName })
}

func (m webhookMatcher) evidence(namespace string) []string {
	evidence := []string{fmt.Sprintf("the rules and selectors of %s match it, with failurePolicy %s and a timeout of %s", m.Config, m.FailurePolicy, election.Span(m.Timeout))}
	if _, read := m.pass.Snapshot.NamespaceLabels[namespace]; !read && m.readsLabels() {
		evidence = append(evidence, "the labels of namespace "+namespace+" are not known, and might exempt it")
	}
	return evidence
}
