package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/shell"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// LeftOut has the leaders that a command about an area does not cover, so that an empty
// result does not read as "nothing leads there".
type LeftOut struct {
	Area Area
	// Unplaced has the elections whose leader may or may not be in the area.
	Unplaced []snapshot.Key
	// Elsewhere has those of other namespaces whose leader is in it.
	Elsewhere []snapshot.Key
	// Unread, if set, is why other namespaces could not be read.
	Unread string
	// PartlyRead is set if they were read with gaps.
	PartlyRead bool

	// hidden is set if there is a leader that only a failed read keeps from being placed.
	// That is not so for one that has no pod, as on a managed control plane.
	hidden bool
}

// Unplaced returns what the elections of an answer leave open.
func (a Area) Unplaced(answer *election.Answer) LeftOut {
	unread := func(r snapshot.Resource) bool {
		return slices.ContainsFunc(answer.Gaps, func(g snapshot.Gap) bool { return g.Resource == r })
	}
	left := LeftOut{Area: a, hidden: !a.IsZero() && unread(snapshot.Leases)}
	for _, e := range answer.Elections {
		if !a.MayHave(e) {
			continue
		}
		h := e.Primary().Who
		inArea := a.Has(h) || slices.ContainsFunc(h.Pods, func(p *snapshot.Pod) bool { return slices.Contains(a.Nodes, p.Node) })
		left.Unplaced = append(left.Unplaced, e.Key)
		left.hidden = left.hidden || inArea || unread(snapshot.Pods) || len(a.Zones) > 0 && unread(snapshot.Nodes)
	}
	return left
}

// Outside returns what a command in one namespace leaves out, from an answer about all.
func (a Area) Outside(namespace string, all *election.Answer) LeftOut {
	left := LeftOut{Area: a, PartlyRead: len(all.Gaps) > 0, hidden: a.Unplaced(all).hidden}
	for _, e := range all.Elections {
		if e.Namespace != namespace && len(a.Leaders(e)) > 0 {
			left.Elsewhere = append(left.Elsewhere, e.Key)
		}
	}
	return left
}

// Err fails unless the area is known to have no other leaders, so that a drain does not follow.
func (l LeftOut) Err() error {
	switch {
	case len(l.Elsewhere) > 0:
		return fmt.Errorf("%s still has leaders of other namespaces; give -A to move them too", l.Area)
	case l.hidden, l.Unread != "":
		return fmt.Errorf("%s may still have leaders; see the warnings above", l.Area)
	}
	return nil
}

// Warnings puts l in words. command is the one that left it out.
func (l LeftOut) Warnings(kubectl shell.Kubectl, command string) (warnings []string) {
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	everywhere := func(command string) string {
		return kubectl.Line("", append([]string{"leader", command, "-A"}, l.Area.Flags()...)...)
	}
	if n := len(l.Unplaced); n > 0 {
		ls := kubectl.Line("", "leader", "ls", "-A", "-o", "wide")
		warn("could not tell whether the leader is in %s for %d of the elections, such as %s; see: %s", l.Area, n, l.Unplaced[0], ls)
	}
	if len(l.Elsewhere) > 0 {
		var names []string
		for _, key := range l.Elsewhere {
			names = append(names, key.String())
		}
		warn("in other namespaces, %s still has the leader of: %s. To include those: %s", l.Area, strings.Join(names, ", "), everywhere(command))
	}
	if l.Unread != "" {
		warn("other namespaces could not be checked (%s), and may have leaders in %s", l.Unread, l.Area)
	}
	if l.PartlyRead {
		warn("other namespaces could not be checked in full, and may have more leaders in %s. For details: %s", l.Area, everywhere("ls"))
	}
	return warnings
}
