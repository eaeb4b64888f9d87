package product

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// libraries are the election clients that differ from client-go.
func libraries() []Product {
	return []Product{{
		Name:    "the Python client",
		matches: []match{{format: lock.FormatPython}},
		Library: true, WorksOnAfterLoss: true,
	}, {
		Name: "Spring Cloud Kubernetes", matches: []match{{format: lock.FormatSpring}}, Library: true, NeedsReady: true,
	}, {
		Name: "the fabric8 client", matches: []match{{format: lock.FormatFabric8}, {managers: []string{"fabric8-kubernetes-client", "fabric8"}}}, Library: true, Patches: true,
		TakesRelease: true,
	}, {
		Name: "the Java client", matches: []match{{managers: []string{"Kubernetes Java Client"}}}, Library: true, IgnoresRelease: true,
	}, {
		Name: "a generated client", matches: []match{{managers: []string{"OpenAPI-Generator", "Swagger-Codegen"}}}, Library: true,
	}, {
		Name: "kubert", matches: []match{{managers: []string{"kubert"}}}, Library: true, Patches: true,
		GivesUpWhenDenied: true, // Its task ends after three retries.
	}, {
		Name: "kube-leader-election", Library: true, Patches: true,
		matches: []match{{when: func(l lock.Lock) bool { return l.Holder != "" && l.Manager == l.Holder }}},
		// It returns the error to the program, which may exit.
		GivesUpWhenDenied: true,
	}, {
		// Such as kube-coordinate. An apply is a patch.
		Name: "a client that uses server-side apply", Library: true, Patches: true,
		matches: []match{{when: func(l lock.Lock) bool {
			return l.Manager != "" && slices.ContainsFunc(l.Object.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool {
				return e.Manager == l.Manager && e.Operation == metav1.ManagedFieldsOperationApply
			})
		}}},
	}}
}
