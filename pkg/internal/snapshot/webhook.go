package snapshot

import (
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// WebhookConfig names a ValidatingWebhookConfiguration or a
// MutatingWebhookConfiguration.
type WebhookConfig struct {
	Resource Resource
	Name     string
}

// String returns c as kubectl takes it.
func (c WebhookConfig) String() string {
	return strings.TrimSuffix(string(c.Resource), "s") + "/" + c.Name
}

// Webhook is an admission webhook with a rule that matches writes to some kind of
// lock. It has no URL, certificate or expression, any of which may hold a secret.
type Webhook struct {
	Config                            WebhookConfig
	Name                              string
	Rules                             []admissionv1.RuleWithOperations
	NamespaceSelector, ObjectSelector *metav1.LabelSelector
	// Conditions has its matchConditions, with only their names.
	Conditions    []admissionv1.MatchCondition
	FailurePolicy admissionv1.FailurePolicyType
	Timeout       time.Duration
	// Service is zero if the webhook is called by URL.
	Service Key
}

// Intercepts reports whether a rule matches an operation on a kind of lock, as the
// API server decides it.
func (w *Webhook) Intercepts(operation admissionv1.OperationType, kind lock.Kind) bool {
	resource := ResourceOf(kind)
	gvk := resource.GroupVersionKind()
	return slices.ContainsFunc(w.Rules, func(r admissionv1.RuleWithOperations) bool {
		return ptr.Deref(r.Scope, admissionv1.AllScopes) != admissionv1.ClusterScope &&
			listed(r.Operations, operation) && listed(r.APIGroups, gvk.Group) && listed(r.APIVersions, gvk.Version) &&
			slices.ContainsFunc(r.Resources, func(pattern string) bool {
				name, subresource, _ := strings.Cut(pattern, "/")
				return (name == "*" || name == string(resource)) && (subresource == "*" || subresource == "")
			})
	})
}

// listed reports whether list has value, or the wildcard.
func listed[T ~string](list []T, value T) bool {
	return slices.Contains(list, value) || slices.Contains(list, "*")
}

func (s *Snapshot) addMutating(in *admissionv1.MutatingWebhookConfiguration) {
	var hooks []admissionv1.ValidatingWebhook
	for _, h := range in.Webhooks {
		hooks = append(hooks, admissionv1.ValidatingWebhook{
			Name: h.Name, ClientConfig: h.ClientConfig, Rules: h.Rules, FailurePolicy: h.FailurePolicy, TimeoutSeconds: h.TimeoutSeconds,
			NamespaceSelector: h.NamespaceSelector, ObjectSelector: h.ObjectSelector, MatchConditions: h.MatchConditions,
		})
	}
	s.addWebhooks(WebhookConfig{MutatingWebhooks, in.Name}, hooks)
}

// addWebhooks applies the API's defaults, which a manifest may leave out.
func (s *Snapshot) addWebhooks(config WebhookConfig, hooks []admissionv1.ValidatingWebhook) {
	delete(s.Webhooks, config)
	for _, h := range hooks {
		w := &Webhook{
			Config: config, Name: h.Name, Rules: h.Rules, NamespaceSelector: h.NamespaceSelector, ObjectSelector: h.ObjectSelector,
			FailurePolicy: ptr.Deref(h.FailurePolicy, admissionv1.Fail), Timeout: time.Duration(ptr.Deref(h.TimeoutSeconds, 10)) * time.Second,
		}
		if service := h.ClientConfig.Service; service != nil {
			w.Service = Key{Namespace: service.Namespace, Name: service.Name}
		}
		for _, c := range h.MatchConditions {
			w.Conditions = append(w.Conditions, admissionv1.MatchCondition{Name: c.Name})
		}
		if slices.ContainsFunc(LockKinds(), func(kind lock.Kind) bool {
			return w.Intercepts(admissionv1.Update, kind) || w.Intercepts(admissionv1.Create, kind)
		}) {
			s.Webhooks[config] = append(s.Webhooks[config], w)
		}
	}
}

func (c WebhookConfig) object(hooks []*Webhook) Object {
	meta := metav1.ObjectMeta{Name: c.Name}
	validating, mutating := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: meta}, &admissionv1.MutatingWebhookConfiguration{ObjectMeta: meta}
	for _, w := range hooks {
		var client admissionv1.WebhookClientConfig
		if w.Service.Name != "" {
			client.Service = &admissionv1.ServiceReference{Namespace: w.Service.Namespace, Name: w.Service.Name}
		}
		timeout := ptr.To(int32(w.Timeout.Seconds()))
		validating.Webhooks = append(validating.Webhooks, admissionv1.ValidatingWebhook{
			Name: w.Name, ClientConfig: client, Rules: w.Rules, FailurePolicy: &w.FailurePolicy, TimeoutSeconds: timeout,
			NamespaceSelector: w.NamespaceSelector, ObjectSelector: w.ObjectSelector, MatchConditions: w.Conditions,
		})
		mutating.Webhooks = append(mutating.Webhooks, admissionv1.MutatingWebhook{
			Name: w.Name, ClientConfig: client, Rules: w.Rules, FailurePolicy: &w.FailurePolicy, TimeoutSeconds: timeout,
			NamespaceSelector: w.NamespaceSelector, ObjectSelector: w.ObjectSelector, MatchConditions: w.Conditions,
		})
	}
	if c.Resource == MutatingWebhooks {
		return mutating
	}
	return validating
}
