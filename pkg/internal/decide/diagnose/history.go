package diagnose

import (
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// formerLeader is a holder that an Event announced.
type formerLeader struct {
	election.Holder
	event *snapshot.Event
}

// formerLeaders returns them oldest first. The present leader may be among them.
func (p *pass) formerLeaders(e *election.Election) []formerLeader {
	var leaders []formerLeader
	for _, event := range p.PodIndex.Events(e) {
		as := e.Primary().Lock
		if as.Holder, as.HolderUID, as.HolderHost = event.Elected(), "", ""; as.Holder != "" {
			leaders = append(leaders, formerLeader{p.PodIndex.Resolve(as), event})
		}
	}
	return leaders
}
