package history

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Changes returns t as a watch would have written it, in order and with Stopped last.
func (t *Timeline) Changes() (changes []Change) {
	for lane := range t.Lanes() {
		own := t.changesOf(lane)
		for i := range own {
			own[i].Context, own[i].Election = lane.Context, snapshot.Key{Namespace: lane.Namespace, Name: lane.Title()}
		}
		changes = append(changes, own...)
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return a.Time.Compare(b.Time) })
	changes = append(changes, Change{Time: t.End, Type: Stopped, Message: "the evidence ends here"})
	for i := range changes {
		changes[i].Time = changes[i].Time.UTC().Truncate(time.Millisecond)
	}
	return changes
}

func (t *Timeline) changesOf(lane Lane) (changes []Change) {
	spans, ends := lane.Spans, map[int64]bool{}
	for _, term := range lane.Terms {
		if term.End == nil || !t.overlaps(term.End.At, term.End.At) {
			continue
		}
		// What the state is after the end, which for a term of one instant is after that.
		at, then := snapshot.Latest(term.End.At, term.First.Add(instant)), Span{Leaders: UnknownLeaders}
		if i := sort.Search(len(spans), func(i int) bool { return spans[i].End.After(at) }); i < len(spans) && !spans[i].Start.After(at) {
			then = spans[i]
		}
		c := then.change()
		c.Time, c.Type, c.Cause, c.Sources, c.Message = at, Ended, term.End.Cause, term.End.Sources, term.Name()+" "+term.Outcome()
		c.From, c.FromPod, c.Inferred = term.Identity, term.PodKey.Name, c.Inferred || term.Inferred
		changes, ends[at.UnixNano()] = append(changes, c), true
	}

	var former *Term
	gaps := lane.Gaps
	for i, s := range spans {
		c := s.change()
		switch {
		case i == 0 && s.Start.Equal(t.Start) && (len(s.Terms) == 0 || s.Terms[0].First.Before(s.Start)):
			c.Type = Observed
		case s.Leaders == OneLeader && i > 0 && slices.Contains(spans[i-1].Terms, s.Terms[0]):
			c.Type, c.Message = Resolved, "only "+c.Message+" now"
		case s.Leaders == OneLeader:
			c.Missed = !s.Terms[0].Began || !s.Terms[0].First.Equal(s.Start)
		case len(s.Terms) == 1 && s.Terms[0].Began && s.Terms[0].First.Equal(s.Start): // Beside one that may not have stopped.
			c.Type, c.State, c.To, c.ToPod = Elected, election.Held, s.Terms[0].Identity, s.Terms[0].PodKey.Name
		}
		for ; len(gaps) > 0 && !gaps[0].End.After(s.Start); gaps = gaps[1:] {
			if gaps[0].End.Equal(s.Start) && !gaps[0].Open {
				c.LeaderlessSeconds = Seconds(gaps[0].Length().Most)
			}
		}
		if former != nil && c.Type != Resolved {
			c.From, c.FromPod = former.Identity, former.PodKey.Name
		}
		if len(s.Terms) > 0 {
			former = s.Terms[0]
		}
		if c.Type != Ended && c.Type != Unknown || !ends[s.Start.UnixNano()] {
			changes = append(changes, c)
		}
	}
	if end := spans[len(spans)-1].End; t.End.Sub(end) > slack && !ends[end.UnixNano()] {
		changes = append(changes, Span{Start: end, Leaders: UnknownLeaders}.change())
	}
	return changes
}

// change returns the one with which s begins, as far as s alone tells.
func (s Span) change() Change {
	c := Change{Time: s.Start, Type: Unknown, State: election.Unknown, Leaders: s.Leaders, Sources: s.sources()}
	switch {
	case s.Leaders == OneLeader:
		leader := s.Terms[0]
		c.Type, c.State, c.To, c.ToPod, c.Message = Elected, election.Held, leader.Identity, leader.PodKey.Name, leader.Name()+" leads"
	case s.Leaders == TwoLeaders:
		c.Type, c.State, c.Message = SplitBrain, election.SplitBrain, "two leaders: "+s.Terms[0].Name()+" and "+s.Terms[1].Name()
		for _, t := range s.Terms[:min(len(s.Terms), mostHolders)] {
			c.Holders, c.HolderPods = append(c.Holders, t.Identity), append(c.HolderPods, t.PodKey.Name)
		}
	case s.Leaders == NoLeader && election.State(s.Why).Vacant():
		c.Type, c.State, c.Message = s.Why, election.State(s.Why), "no leader"
	case s.Leaders == NoLeader:
		c.Type, c.Inferred, c.Message = Ended, s.Why == BetweenTerms, "no leader"
	case len(s.Maybe) > 0:
		c.Message = s.Maybe[0].Name() + " may or may not lead"
		if len(s.Terms) > 0 {
			c.Message += ", beside " + s.Terms[0].Name()
		}
	default:
		c.Message = cmp.Or(map[Reason]string{Blind: "the watch could not see who leads"}[s.Why], "nothing shows who leads")
	}
	return c
}
