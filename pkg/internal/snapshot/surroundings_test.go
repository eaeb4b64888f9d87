package snapshot_test

import (
	"encoding/json"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

func admissionRule(operation admissionv1.OperationType, group, version, resource string, scope admissionv1.ScopeType) []admissionv1.RuleWithOperations {
	return []admissionv1.RuleWithOperations{{
		Operations: []admissionv1.OperationType{operation},
		Rule:       admissionv1.Rule{APIGroups: []string{group}, APIVersions: []string{version}, Resources: []string{resource}, Scope: &scope},
	}}
}

func TestWebhookInterceptsRenewal(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		rules []admissionv1.RuleWithOperations
		want  bool
	}{
		"by name":          {admissionRule("UPDATE", "coordination.k8s.io", "v1", "leases", "Namespaced"), true},
		"wildcards":        {admissionRule("*", "*", "*", "*", "*"), true},
		"any subresource":  {admissionRule("*", "*", "*", "*/*", "*"), true},
		"one subresource":  {admissionRule("*", "*", "*", "*/status", "*"), false},
		"cluster scope":    {admissionRule("*", "*", "*", "*", "Cluster"), false},
		"core group":       {admissionRule("*", "", "*", "*", "*"), false},
		"another version":  {admissionRule("*", "*", "v2", "*", "*"), false},
		"only at creation": {admissionRule("CREATE", "*", "*", "*", "*"), false},
	} {
		if got := (&snapshot.Webhook{Rules: test.rules}).Intercepts(admissionv1.Update, lock.Lease); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestRoleAllows(t *testing.T) {
	t.Parallel()
	role := snapshot.Role{Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{"*"}, Resources: []string{"leases"}, Verbs: []string{"*"}, ResourceNames: []string{"cart"}},
		{APIGroups: []string{""}, Resources: []string{"*"}, Verbs: []string{"get"}},
	}}
	for _, test := range []struct {
		verb string
		kind lock.Kind
		name string
		want bool
	}{
		{"update", lock.Lease, "cart", true},
		{"get", lock.Lease, "other", false},
		{"create", lock.Lease, "", false},
		{"get", lock.ConfigMap, "other", true},
		{"update", lock.ConfigMap, "cart", false},
	} {
		if got := role.Allows(snapshot.Access{Verb: test.verb, Lock: snapshot.LockKey{Kind: test.kind, Key: snapshot.Key{Name: test.name}}}); got != test.want {
			t.Errorf("%+v: got %t", test, got)
		}
	}
}

func TestSurroundingsKeepNoSecrets(t *testing.T) {
	t.Parallel()
	meta := metav1.ObjectMeta{Name: "kept", Annotations: map[string]string{"note": "SECRET"}}
	objects := []snapshot.Object{
		&admissionv1.MutatingWebhookConfiguration{ObjectMeta: meta, Webhooks: []admissionv1.MutatingWebhook{{
			Rules:           admissionRule("*", "*", "*", "*", "*"),
			ClientConfig:    admissionv1.WebhookClientConfig{URL: ptr.To("https://127.0.0.1/SECRET"), CABundle: []byte("SECRET")},
			MatchConditions: []admissionv1.MatchCondition{{Name: "exempt", Expression: "SECRET"}},
		}}},
		&rbacv1.ClusterRoleBinding{ObjectMeta: meta, Subjects: []rbacv1.Subject{{Kind: "User", Name: "SECRET"}, {Kind: "ServiceAccount", Name: "cart"}}},
		&rbacv1.ClusterRole{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"secrets"}, ResourceNames: []string{"SECRET"}}}},
		&corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "SECRET"}},
		&corev1.Namespace{ObjectMeta: meta},
		&corev1.ConfigMap{ObjectMeta: meta},
		&corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{Containers: []corev1.Container{{Args: []string{"--leader-elect", "--kubeconfig", "SECRET"}}}}},
	}
	snap := snapshot.New()
	for _, obj := range objects {
		snap.Add(obj, snapshot.Origin{})
	}
	saved, err := json.Marshal(snap.Objects())
	if text := string(saved); err != nil || strings.Count(text, `"kept"`) != len(objects) || strings.Contains(text, "SECRET") || strings.Contains(text, "caBundle") {
		t.Errorf("%v: %s", err, text)
	}
}
