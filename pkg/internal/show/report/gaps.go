package report

import (
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// NotChecked is something that could not be read, and what that leaves unknown.
type NotChecked struct {
	snapshot.Gap
	Consequence string `json:"consequence"`
}

// UnreadContext explains a cluster of which nothing could be read.
func UnreadContext(name string, err error) NotChecked {
	gap := snapshot.Gap{Context: name, Scope: snapshot.Scope{Resource: snapshot.Leases}, Reason: snapshot.Because(err.Error())}
	return NotChecked{Gap: gap, Consequence: "nothing is known of this context"}
}

// Gaps explains gaps, in a fixed order.
func Gaps(gaps []snapshot.Gap) []NotChecked {
	return Each(snapshot.Sorted(gaps), func(g snapshot.Gap) NotChecked {
		entry := NotChecked{Gap: g, Consequence: consequence(g.Resource)}
		if g.Resource == snapshot.Leases && g.Reason == (snapshot.Reason{Kind: snapshot.Forbidden}) {
			entry.Consequence += "; " + snapshot.LeaseRoleAdvice
		}
		return entry
	})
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
