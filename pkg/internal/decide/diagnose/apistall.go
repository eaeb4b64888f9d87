package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

const (
	stallLeaders = 3
	stallWindow  = time.Minute
)

// stallCauses returns those that a stalled API server gives, the most telling first. A
// client's rate limiter reports a request that has no time left as its own.
func stallCauses() []electorlog.Cause {
	return []electorlog.Cause{electorlog.Etcd, electorlog.Unreachable, electorlog.Timeout, electorlog.ClientThrottled}
}

func checkAPIStall(p *pass) {
	losses := slices.DeleteFunc(p.losses(p.All, func(end history.End) bool {
		return end.Lost && (end.Cause == "" || slices.Contains(stallCauses(), end.Cause)) || exitedAsLeader(end)
	}), func(l loss) bool { return l.At.IsZero() || l.age > history.Lately })
	slices.SortStableFunc(losses, func(a, b loss) int { return b.At.Compare(a.At) })

	// A stall begins with a minute that has enough losses, and takes in those next to it.
	var stalls [][]loss
	for first, end := 0, 0; first < len(losses); first++ {
		for end < len(losses) && losses[first].At.Sub(losses[end].At) <= stallWindow {
			end++
		}
		if p.isStall(losses[first:end]) {
			for end < len(losses) && losses[end-1].At.Sub(losses[end].At) <= stallWindow {
				end++
			}
			stalls, first = append(stalls, losses[first:end]), end-1
		}
	}
	asked := sets.New(p.elections...)
	if slices.ContainsFunc(slices.Concat(stalls...), func(l loss) bool { return l.election == nil || asked.Has(l.election) }) {
		p.report(p.stallFinding(stalls))
	}
}

// isStall needs two nodes among the leaders, unless their errors are etcd's own.
func (p *pass) isStall(losses []loss) bool {
	programs, nodes, etcd := sets.New[Subject](), sets.New[string](), 0
	for _, l := range losses {
		program := Subject{Key: l.key}
		if pod := p.Snapshot.Pods[l.Pod]; pod != nil {
			w, _ := p.PodIndex.WorkloadOf(pod)
			program = workloadSubject(cmp.Or(w, snapshot.WorkloadRef{Kind: election.KindPod, Namespace: pod.Namespace, Name: pod.Name}))
		}
		if programs.Insert(program); l.Node != "" {
			nodes.Insert(l.Node)
		}
		if l.Cause == electorlog.Etcd {
			etcd++
		}
		if len(programs) >= stallLeaders && (len(nodes) > 1 || etcd >= stallLeaders) {
			return true
		}
	}
	if len(programs) >= stallLeaders && len(nodes) == 0 {
		p.leaveOpen("several leaders lost their locks within a minute, but the files do not show whether they ran on different nodes")
	}
	return false
}

// stallFinding takes the stalls and their losses latest first.
func (p *pass) stallFinding(stalls [][]loss) Finding {
	last := stalls[0]
	began, ended := last[len(last)-1].At, last[0].At
	f := Finding{
		Subject: Subject{Cluster: true},
		Message: fmt.Sprintf("%d leaders lost their locks within %s, from %s on. The API server or etcd probably stalled.", len(last), election.Span(max(ended.Sub(began), time.Second)), moment(began)),
		Evidence: lines(last, func(l loss) string {
			text := fmt.Sprintf("%s at %s", Subject{Key: l.key}, moment(l.At))
			if l.Pod.Name != "" {
				text += ", pod " + l.Pod.Name
			}
			if l.Node != "" {
				text += ", on node " + l.Node
			}
			return text
		}),
		Advice:   "The controllers are not at fault. Check the API server and etcd at that time: restarts, etcd's leader changes and disk latency, and slow admission webhooks. If a provider manages them, contact the provider:",
		Commands: []string{p.readyz(), p.Kubectl.Line("", "leader", "timeline", "-A")},
		explains: []Code{LostLease, Flapping},
	}
	for _, cause := range stallCauses() {
		if i := slices.IndexFunc(last, func(l loss) bool { return l.Cause == cause }); i >= 0 && f.Cause == "" && cause != electorlog.ClientThrottled {
			f.Cause, f.Evidence = cause, append(f.Evidence, last[i].Evidence[0])
		}
	}
	f.Evidence = append(f.Evidence, lines(stalls[1:], func(stall []loss) string {
		return fmt.Sprintf("the same happened to %d leaders at %s", len(stall), moment(stall[len(stall)-1].At))
	})...)
	for _, l := range slices.Concat(stalls...) {
		// A later end with a cause of its own is not explained.
		if l.election == nil || !slices.ContainsFunc(p.endsOf(l.election), func(end history.End) bool { return end.Cause != "" && end.At.Sub(l.At) > stallWindow }) {
			f.affects = append(f.affects, Subject{Key: l.key})
		}
	}
	return f
}
