package election

import (
	"fmt"
	"slices"
	"strings"
)

// RefuseHeartbeats fails if a name turned out to be a heartbeat's.
func (a *Answer) RefuseHeartbeats() error {
	for _, e := range a.Elections {
		if e.State == Heartbeat {
			return fmt.Errorf("%s is not an election (%s); ls --all shows such Leases", e.Key, e.Primary().Purpose)
		}
	}
	return nil
}

// Single returns the election that the one Ref of the question stands for, which must not
// be missing. Several will do if one pod leads them all.
func (a *Answer) Single() (*Election, error) {
	first := a.Elections[0]
	if !slices.ContainsFunc(a.Elections[1:], func(e *Election) bool {
		return first.WhyNoPodLeads() != "" || e.WhyNoPodLeads() != "" || e.Leader().PodKey != first.Leader().PodKey
	}) {
		return first, nil
	}
	var matches []string
	for _, e := range a.Elections {
		leader := string(e.State)
		if e.Leader() != nil {
			leader = e.Leader().Name()
		}
		matches = append(matches, fmt.Sprintf("%s (%s)", e.Key, leader))
	}
	return nil, fmt.Errorf("%s matches elections that no one pod leads: %s; name one, with its namespace in -n", a.Question.Refs[0], strings.Join(matches, ", "))
}

// WhyNoPodLeads says why no one pod can be named as the leader, or returns "".
func (e *Election) WhyNoPodLeads() string {
	h := e.Leader()
	switch {
	case e.State == SplitBrain, e.State == Disputed:
		var holders []string
		for _, l := range e.Live() {
			holders = append(holders, e.HolderName(l))
		}
		return fmt.Sprintf("its state is %s, between %s", e.State, strings.Join(slices.Compact(holders), " and "))
	case e.HolderEnded():
		return "no leader is known: " + e.Primary().HolderNote()
	case h == nil:
		return strings.Join(append([]string{"no leader is known: its state is " + string(e.State)}, e.Caveats()...), "; ")
	case h.Match == Ambiguous:
		return fmt.Sprintf("its holder, %s, is ambiguous: %s", h.Identity, h.Evidence)
	case h.Pod == nil:
		return fmt.Sprintf("its holder, %s, is unresolved: %s", h.Identity, h.Evidence)
	}
	return ""
}

// HolderName returns the shortest name that tells the holder of l from the
// election's other holders: its pod's, if that will do. It is empty if there is none.
func (e *Election) HolderName(l *Lock) string {
	switch h := l.Who; {
	case h.Match == Placeholder:
		return "<yield>"
	case slices.ContainsFunc(e.Locks, func(other *Lock) bool { return other.Holder != l.Holder && other.Who.Name() == h.Name() }):
		return l.Holder
	case h.PodKey.Name != "" && h.PodKey.Namespace != e.Namespace:
		return h.PodKey.String()
	default:
		return h.Name()
	}
}

// NamesLike returns the names that have an election, and the same type as like.
func (a *Answer) NamesLike(like Ref) (names []string) {
	for _, e := range a.Elections {
		switch like.WorkloadKind {
		case "":
			if like.LockKind == "" || e.LockOf(like.LockKind) != nil {
				names = append(names, e.Name)
			}
		case KindPod:
			for _, l := range e.Locks {
				standbys, _ := a.PodIndex.Standbys(e, l)
				for _, h := range append(standbys, l.Who) {
					if h.Pod != nil && h.Pod.Namespace == e.Namespace {
						names = append(names, h.Pod.Name)
					}
				}
			}
		default:
			for _, w := range a.PodIndex.Workloads(e) {
				if w.Kind == like.WorkloadKind && w.Namespace == e.Namespace {
					names = append(names, w.Name)
				}
			}
		}
	}
	return names
}
