package product

import (
	"regexp"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// controllers are ordinary ones, with their own names, flags or defaults.
func controllers() []Product {
	bucket := regexp.MustCompile(`(^|[.-])\d+-of-\d+$`)
	return []Product{{
		Name: "Knative", // Tekton too.
		matches: []match{{when: func(l lock.Lock) bool {
			return strings.Contains(l.Object.GetName(), "-of-") && bucket.MatchString(l.Object.GetName())
		}}},
		Sharded:      true,
		Rejoins:      true,
		DefaultRetry: 10 * time.Second,
	}, {
		Name: "Argo Rollouts", image: "argoproj/argo-rollouts", ElectsByDefault: true,
	}, {
		Name: "the AWS Load Balancer Controller", image: "aws-load-balancer-controller", ElectsByDefault: true,
	}, {
		Name: "Cluster Autoscaler", image: "cluster-autoscaler", ElectsByDefault: true,
	}, {
		Name: "Karpenter", image: "karpenter/controller", ElectsByDefault: true,
	}, {
		Name: "Gatekeeper", image: "openpolicyagent/gatekeeper", NeedsNoLeader: true,
	}, {
		Name: "Kyverno", matches: named("kyvernopre"), OnDemand: true,
	}, {
		Name: "cert-manager", Program: "cert-manager-controller", DefaultRetry: 15 * time.Second,
		DefaultLock: types.NamespacedName{Namespace: metav1.NamespaceSystem, Name: "cert-manager-controller"},
		identity:    "*-external-cert-manager-controller",
	}, {
		Name: "cert-manager's cainjector", Program: "cert-manager-cainjector", DefaultRetry: 15 * time.Second,
		DefaultLock: types.NamespacedName{Namespace: metav1.NamespaceSystem, Name: "cert-manager-cainjector-leader-election"},
	}, {
		Name: "ingress-nginx", image: "ingress-nginx/controller", Rejoins: true, DefaultRetry: 7500 * time.Millisecond,
		matches:     []match{{images: []string{"ingress-nginx/controller"}}},
		DefaultLock: types.NamespacedName{Name: "ingress-controller-leader"},
	}, {
		Name: "Elastic Agent", Program: "elastic-agent", identity: "elastic-agent-leader-*",
	}, {
		Name: "Elastic Beats", Program: "metricbeat", identity: "beats-leader-*", // The host is a node.
	}, {
		Name: "the leader-elector sidecar", Program: "leader-elector",
	}, {
		Name: "Reloader", image: "stakater/reloader",
		matches:    []match{{names: []string{"stakater-reloader-lock"}}, {images: []string{"stakater/reloader"}}},
		EnableFlag: "enable-ha",
		Caveat:     "after Reloader loses the lock, it does not try to lead again until its container restarts",
	}, {
		Name: "Linkerd", matches: named("policy-controller-write"), RenewsBeforeExpiry: time.Second, Rejoins: true, Patches: true,
		GivesUpWhenDenied: true, // It uses kubert.
	}}
}
