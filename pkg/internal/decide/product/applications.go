package product

import (
	"cmp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// applications keep more than a controller behind their locks.
func applications() []Product {
	return []Product{{
		Name:    "heartbeat",
		matches: []match{{format: lock.FormatHeartbeat}},
		Instead: "act on what owns it: drain the node, or restart the pod",
		complete: func(p *Product, l lock.Lock) {
			p.Name = l.Purpose
			p.Untouchable = "it is not an election (" + l.Purpose + "), and after a write its owner may be treated as failed"
		},
	}, {
		Name:        "Patroni",
		matches:     []match{{format: lock.FormatPatroni}},
		Untouchable: "taking Patroni's lock stops the primary at once, and can lose commits",
		Instead:     "use Patroni's own switchover",
		complete: func(p *Product, l lock.Lock) {
			scope := cmp.Or(l.Object.GetLabels()["cluster-name"], strings.TrimSuffix(l.Object.GetName(), "-leader"))
			p.InsteadArgs = []string{"exec", "-it", "pod/" + cmp.Or(l.Holder, "POD"), "--", "patronictl", "switchover", scope}
		},
	}, {
		Name: "CloudNativePG",
		matches: []match{
			{owner: schema.GroupKind{Group: "postgresql.cnpg.io", Kind: "Cluster"}},
			{images: []string{"cloudnative-pg/postgresql", "cloudnative-pg/postgis"}},
		},
		Untouchable: "this is the lock of a CloudNativePG primary, and PostgreSQL shuts down when it loses it",
		Instead:     "promote a replica with CloudNativePG's plugin",
		complete: func(p *Product, l lock.Lock) {
			p.InsteadArgs = []string{"cnpg", "promote", l.Object.GetName(), "INSTANCE"} // The Lease has its Cluster's name.
		},
	}, {
		Name:        "Flink",
		matches:     []match{{format: lock.FormatFlink}},
		Patches:     true,
		Untouchable: "Flink keeps its recovery pointers in this ConfigMap, and losing the lock restarts its jobs",
		Instead:     "delete the leading JobManager's pod",
	}, {
		Name:            "Pekko",
		matches:         []match{{format: lock.FormatPekko}},
		OnDemand:        true,
		DefaultDuration: 120 * time.Second,
		Untouchable:     "any write makes Pekko's next heartbeat fail, and its split-brain resolver and singletons depend on this lease",
		Instead:         "make the member leave its cluster, by deleting its pod or through Pekko Management",
	}}
}

// ClusterLabels returns the labels that tell apart the clusters of an application
// whose pods have no owner. Patroni's is the only one known.
func ClusterLabels() []string { return []string{"cluster-name"} }
