package product

import (
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

func istio() []Product {
	return []Product{{
		Name: "Istio", Program: "istiod", image: "pilot", ElectsByDefault: true, DefaultRetry: 7500 * time.Millisecond,
		matches: []match{
			{when: func(l lock.Lock) bool { return l.HolderKey != "" }},
			{names: []string{
				"istio-leader", "istio-namespace-controller-election", "istio-analyze-leader", "istio-serviceexport-controller-election",
				"istio-node-untaint", "istio-ip-autoallocate", "istio-status-leader", "istio-gateway-deployment*", "istio-gateway-status-leader*",
			}},
		},
		IdentityPrefix: "unknown-", // without POD_NAME
		Sharded:        true,
		Rejoins:        true,
		RevisionLabel:  "istio.io/rev",
		complete: func(p *Product, l lock.Lock) {
			name := l.Object.GetName()
			p.Remote = strings.HasPrefix(l.HolderKey, "^")
			p.Common = name == "istio-leader" || name == "istio-namespace-controller-election"
			// These are named after a revision, and stay when that is removed.
			p.OnDemand = strings.HasPrefix(name, "istio-gateway-") && l.Holder == ""
		},
	}}
}
