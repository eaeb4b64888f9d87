package report

import (
	"cmp"
	"slices"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// NotChecked is something that could not be read, and what that leaves unknown.
type NotChecked struct {
	// Context is present if several were read.
	Context  string            `json:"context,omitempty"`
	Resource snapshot.Resource `json:"resource"`
	// Namespace is empty for all.
	Namespace   string `json:"namespace,omitempty"`
	Reason      string `json:"reason"`
	Consequence string `json:"consequence"`
}

// UnreadContext explains a cluster of which nothing could be read.
func UnreadContext(name string, err error) NotChecked {
	return NotChecked{Context: name, Resource: snapshot.Leases, Reason: err.Error(), Consequence: "nothing is known of this context"}
}

// Gaps explains gaps, in a fixed order.
func Gaps(gaps []snapshot.Gap) []NotChecked {
	var list []NotChecked
	for _, g := range gaps {
		list = append(list, NotChecked{Resource: g.Resource, Namespace: g.Namespace, Reason: g.Reason, Consequence: consequence(g.Resource)})
		if g.Resource == snapshot.Leases && g.Reason == "forbidden" {
			list[len(list)-1].Consequence += "; " + snapshot.LeaseRoleAdvice
		}
	}
	slices.SortFunc(list, func(a, b NotChecked) int {
		return cmp.Or(cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Namespace, b.Namespace))
	})
	return list
}

func consequence(r snapshot.Resource) string {
	switch r {
	case snapshot.Leases:
		return "elections may be missing"
	case snapshot.ConfigMaps, snapshot.Endpoints:
		return "split brain could not be checked, and locks of that kind are missing"
	case snapshot.Pods:
		return "holders could not be checked against those pods"
	case snapshot.Nodes:
		return "zones and the health of nodes are not known"
	case snapshot.LeaseCandidates:
		return "the standbys of coordinated elections are only inferred"
	case snapshot.PodLogs:
		return "why a leader stopped, or a replica cannot lead, may not be known"
	case snapshot.Events:
		return "the history of the locks is not known"
	}
	return "what depends on them could not be checked"
}
