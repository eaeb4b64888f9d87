package diagnose

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// mostListed bounds the things of one kind that a finding spells out.
const mostListed = 5

func moment(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// ago returns such as "3m ago (2026-03-10T12:00:00Z)".
func ago(now, t time.Time) string {
	return fmt.Sprintf("%s ago (%s)", election.Span(max(now.Sub(t), 0)), moment(t))
}

// lockLine says who holds a lock, and when it was last written.
func lockLine(l *election.Lock) string {
	switch {
	case l.Holder == "" && l.Renewed.IsZero():
		return fmt.Sprintf("%s has no holder", l.Key())
	case l.Holder == "":
		return fmt.Sprintf("%s has no holder: it was released %s", l.Key(), ago(l.Now, l.Renewed))
	case !l.Expires():
		return fmt.Sprintf("%s is held by %s, and never expires", l.Key(), holderName(l.Who))
	case l.Renewed.IsZero():
		return fmt.Sprintf("%s names %s", l.Key(), holderName(l.Who))
	}
	return fmt.Sprintf("%s was last renewed %s, with a lease duration of %s, by %s", l.Key(), ago(l.Now, l.Renewed), election.Span(l.Length()), holderName(l.Who))
}

func holderName(h election.Holder) string {
	switch h.Match {
	case election.Resolved:
		return "pod " + h.Name()
	case election.Vanished:
		return "pod " + h.Name() + ", which is gone"
	case election.Unresolved:
		return h.Identity + ", which matches no pod"
	}
	return h.Identity
}

// podLine says where a pod runs, what, and in what state.
func podLine(pod *snapshot.Pod, l *election.Lock) string {
	status, facts := election.ElectorStatus(pod, l), []string{}
	state := cmp.Or(status.Waiting, pod.Reason, string(pod.Phase), "of unknown phase")
	if pod.Terminating() {
		state = "Terminating"
	}
	if pod.Running() && pod.Unready {
		facts = append(facts, "not ready")
	}
	if status.Restarts > 0 {
		facts = append(facts, fmt.Sprintf("restart count %d", status.Restarts))
	}
	if pod.Node != "" {
		facts = append(facts, "on node "+pod.Node)
	}
	if image := election.Elector(pod, l).Image; image != "" {
		facts = append(facts, "image "+image)
	}
	return fmt.Sprintf("pod %s is %s", pod.Name, strings.Join(append([]string{state}, facts...), ", "))
}

// lines describes the first few items, and counts the rest.
func lines[T any](items []T, describe func(T) string) []string {
	var texts []string
	for i, item := range items {
		if i == mostListed {
			return append(texts, fmt.Sprintf("and %d more", len(items)-i))
		}
		texts = append(texts, describe(item))
	}
	return texts
}

func nodeLine(node *snapshot.Node, now time.Time) string {
	text := fmt.Sprintf("node %s has the condition Ready=%s", node.Name, node.Ready)
	if !node.ReadySince.IsZero() {
		text += ", since " + ago(now, node.ReadySince)
	}
	return text
}

func podLines(pods []*snapshot.Pod, l *election.Lock) []string {
	return lines(pods, func(pod *snapshot.Pod) string { return podLine(pod, l) })
}

func (p *pass) standbyLines(e *election.Election, l *election.Lock) []string {
	standbys, _ := p.PodIndex.Standbys(e, l)
	return lines(standbys, func(h election.Holder) string { return "pod " + h.Name() + " is a standby" })
}
