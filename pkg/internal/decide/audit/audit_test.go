package audit_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/audit"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/diagnose"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/failover"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/dump"
)

func run(t *testing.T, text, namespace string) audit.Result {
	t.Helper()
	d, err := dump.Read(t.Context(), dump.Input{Paths: []string{"-"}, Stdin: strings.NewReader(text), Manifests: true, Namespace: namespace})
	if err != nil {
		t.Fatal(err)
	}
	return audit.Run(election.Ask(d.Snapshot, election.Question{}), failover.Seen{}, diagnose.Options{}, time.Minute)
}

// chart returns a healthy one with some replacements, each of which must have an effect.
func chart(t *testing.T, edits ...string) string {
	t.Helper()
	content, err := os.ReadFile("../../../../testdata/cases/audit-healthy.yaml")
	if err != nil {
		t.Fatal(err)
	}
	text := string(content)
	for edit := range slices.Chunk(edits, 2) {
		if !strings.Contains(text, edit[0]) {
			t.Fatalf("the chart has no %q", edit[0])
		}
		text = strings.ReplaceAll(text, edit[0], edit[1])
	}
	return text
}

func TestManifests(t *testing.T) {
	t.Parallel()
	const (
		flag, image, verbs = "--leader-elect", "registry.example.net/cart:v1.2.0", "verbs: [get, create, update]"
		role, ref          = "cart-election, namespace: shop", "kind: Role, name: cart-election"
		subjects           = "subjects: [{kind: ServiceAccount, name: cart, namespace: shop}]"
		denied             = "error rbac-denied"
	)
	add := func(object string) []string { return []string{subjects, subjects + "\n---\n" + object} }
	byName := []string{verbs + "}", "verbs: [get, update], resourceNames: [cart]}\n- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}"}
	aggregated := func(label string) []string {
		return append(add(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: all}, aggregationRule: {clusterRoleSelectors: [{matchLabels: {part: cart}}]}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: part, labels: {part: `+label+`}}, rules: [{apiGroups: ["*"], resources: [leases], verbs: ["*"]}]}`),
			ref, "kind: ClusterRole, name: all")
	}
	for name, test := range map[string]struct {
		edits           []string
		namespace, want string
		// open is part of what must be said not to be checked.
		open string
	}{
		"healthy":                        {},
		"no update":                      {edits: []string{verbs, "verbs: [get, create]"}, want: denied},
		"patch for update":               {edits: []string{verbs, "verbs: [get, create, patch]"}, want: "warning rbac-denied"},
		"create by name":                 {edits: []string{verbs, verbs + ", resourceNames: [cart]"}, want: denied},
		"the chart makes the Lease":      {edits: append(add("{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: cart, namespace: shop}}"), verbs, "verbs: [get, update]")},
		"rights on an unnamed lock":      {edits: byName},
		"rights on the named lock":       {edits: append([]string{flag, flag + ", --leader-election-id=cart"}, byName...)},
		"rights on another lock":         {edits: append([]string{flag, flag + ", --leader-election-id=mail"}, byName...), want: denied},
		"role in another namespace":      {edits: []string{role, "cart-election, namespace: other"}, want: denied},
		"lock in another namespace":      {edits: []string{flag, flag + ", --leader-election-namespace=other"}, want: denied},
		"role in kube-system":            {edits: []string{role, "cart-election, namespace: kube-system"}, open: "only if its lock is in namespace kube-system"},
		"namespace from a variable":      {edits: []string{role, "cart-election, namespace: other", flag, flag + ", --leader-election-namespace=$(LOCKS)"}, open: "namespace other"},
		"missing role":                   {edits: []string{ref, "kind: Role, name: other"}, want: denied},
		"missing cluster role":           {edits: []string{ref, "kind: ClusterRole, name: other"}, want: denied},
		"built-in role with Leases":      {edits: []string{ref, "kind: ClusterRole, name: cluster-admin"}},
		"built-in role without Leases":   {edits: []string{ref, "kind: ClusterRole, name: view"}, want: denied},
		"built-in role that is unknown":  {edits: []string{ref, `kind: ClusterRole, name: "system:kube-scheduler"`}, open: "whose rules are not known"},
		"aggregated role":                {edits: aggregated("cart")},
		"aggregated role without Leases": {edits: aggregated("mail"), want: denied},
		"role that cannot be decoded":    {edits: []string{verbs, "verbs: 3"}, open: "cannot be decoded"},
		"objects from a cluster":         {edits: []string{verbs, "verbs: [get]", "{name: cart-election,", "{resourceVersion: '7', name: cart-election,", ref, "kind: ClusterRole, name: other"}, open: "not in the files"},
		"other credentials":              {edits: []string{verbs, "verbs: [get]", flag, flag + ", --kubeconfig=/etc/config"}, open: "has a kubeconfig"},
		"election may be off":            {edits: []string{verbs, "verbs: [get]", flag, "--leader-election-id=cart"}, want: "warning rbac-denied"},
		"namespace from the binding":     {edits: []string{"metadata: {name: cart, namespace: shop}", "metadata: {name: cart}"}},
		"installed elsewhere":            {edits: []string{"metadata: {name: cart, namespace: shop}", "metadata: {name: cart}"}, namespace: "other", want: denied},
		"elects without a flag":          {edits: []string{verbs, "verbs: [get]", flag, "", image, "argoproj/argo-rollouts:v1"}, want: denied},
		"elects only with a flag":        {edits: []string{flag, "", image, "stakater/reloader:v1"}, want: "info election-disabled"},
		"needs no leader":                {edits: []string{flag, "", image, "openpolicyagent/gatekeeper:v3"}},
		"switched off, without rights":   {edits: []string{verbs, "verbs: [get]", flag, flag + "=false", "replicas: 2", "replicas: 1"}},
		"scaled to zero":                 {edits: []string{"replicas: 2", "replicas: 0"}},
		"long lease":                     {edits: []string{flag, flag + ", --leader-elect-lease-duration=10m"}, want: "warning slow-failover"},
		"short lease, default deadline":  {edits: []string{flag, flag + ", --leader-elect-lease-duration=8s"}, open: "usual renew deadline"},
		"one lock for two programs": {want: "warning shared-lock", edits: append(add(`apiVersion: apps/v1
kind: Deployment
metadata: {name: mail, namespace: shop}
spec: {replicas: 2, template: {spec: {serviceAccountName: cart, containers: [{name: mail, args: [--leader-elect]}]}}}`), flag, flag+", --leader-election-id=lock")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := run(t, chart(t, test.edits...), test.namespace)
			var got []string
			for _, row := range result.Rows {
				for _, f := range row.Findings {
					got = append(got, fmt.Sprint(f.Severity, " ", f.Code))
				}
			}
			var open string
			for _, u := range result.Unchecked {
				open += u.Reason.String() + "\n"
			}
			if strings.Join(got, ", ") != test.want || !strings.Contains(open, test.open) || result.Err() != nil {
				t.Errorf("got %q and %v, want %q; not checked: %s", got, result.Err(), test.want, open)
			}
		})
	}
}

func TestNothingToCheckIsAnError(t *testing.T) {
	t.Parallel()
	for _, text := range []string{chart(t, "--leader-elect", "--verbose"), chart(t, "kind: Deployment", "kind: Rollout")} {
		if result := run(t, text, ""); result.Err() == nil {
			t.Errorf("no error for the rows %v", result.Rows)
		}
	}
}

func TestMergeKeepsApartWhatDiffers(t *testing.T) {
	t.Parallel()
	results := []audit.Result{run(t, chart(t), ""), run(t, chart(t, "replicas: 2", "replicas: 1"), ""), run(t, chart(t), "")}
	for i, name := range []string{"a", "b", "c"} {
		results[i].Context = name
	}
	var got []string
	for _, row := range audit.Merge(results) {
		got = append(got, strings.Join(row.Contexts, ","))
	}
	if want := []string{"b", "a,c"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAWorkloadThatCannotLeadHasNoEstimate(t *testing.T) {
	t.Parallel()
	row := run(t, chart(t, "--leader-elect", "--leader-elect, --leader-elect-lease-duration=10s, --leader-elect-renew-deadline=15s"), "").Rows[0]
	if row.Worst() != diagnose.Error || row.Drain.Kind != "" || row.NodeLoss.Kind != "" {
		t.Errorf("got %s and %s, with %v", row.Drain, row.NodeLoss, row.Findings)
	}
}
