package dump

import (
	"errors"
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

var errIncidental = errors.New("the snapshot covers other elections, and has too little data about this one; to list those that it covers, run ls without NAME")

// Ask answers q as a cluster would, and says what limits the answer. The files were
// read whole, so the Depth of q only decides which gaps are worth a word.
func (d *Dump) Ask(q election.Question) (answer *election.Answer, warnings []string, err error) {
	answer = election.Ask(d.Snapshot, q)
	found, named := len(answer.Elections), len(q.Refs) > 0
	answer.Elections = slices.DeleteFunc(answer.Elections, d.onlyIncidental)
	switch {
	case named && len(answer.Elections) < found:
		return nil, nil, errIncidental
	case len(d.OnlyOf) > 0 && (!named || len(answer.Missing) > 0):
		warnings = append(warnings, "the snapshot was taken only of "+strings.Join(d.OnlyOf, ", "))
	}
	if d.Snapshot.Dumped(snapshot.Pods) && slices.ContainsFunc(answer.Elections, hasVanishedHolder) {
		warnings = append(warnings, "a holder counts as gone if the files have other pods of its namespace but not its own; that is wrong if they were filtered, or dumped at another time")
	}
	answer.Gaps = slices.DeleteFunc(slices.Clone(answer.Gaps), func(g snapshot.Gap) bool {
		elsewhere := q.Namespace != "" && g.Namespace != "" && g.Namespace != q.Namespace
		return q.Depth < depthThatReads(g.Resource) || elsewhere && depthThatReads(g.Resource) == election.DepthLocks && !named
	})
	return answer, warnings, nil
}

func (d *Dump) onlyIncidental(e *election.Election) bool {
	return !slices.ContainsFunc(e.Locks, func(l *election.Lock) bool { return !d.Incidental.Has(l.Key()) })
}

func hasVanishedHolder(e *election.Election) bool {
	return slices.ContainsFunc(e.Live(), func(l *election.Lock) bool { return l.Who.Match == election.Vanished })
}

// depthThatReads returns the least depth at which a cluster would have reported a
// gap in r.
func depthThatReads(r snapshot.Resource) election.Depth {
	switch r {
	case snapshot.Leases, snapshot.ConfigMaps, snapshot.Endpoints, snapshot.Namespaces:
		return election.DepthLocks
	case snapshot.Pods, snapshot.Nodes:
		return election.DepthNames
	case snapshot.LeaseCandidates:
		return election.DepthDetails
	case snapshot.Events:
		return election.DepthHistory
	case snapshot.PodLogs:
		return election.DepthLogs
	default:
		return election.DepthEverything
	}
}
