package history

import (
	"maps"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Since returns the changes as a watch that began at start would have written them:
// one Observed for each election stands for all that came before.
func Since(changes []Change, start time.Time) (kept []Change) {
	first := slices.IndexFunc(changes, func(c Change) bool { return !c.Time.Before(start) })
	if first < 0 {
		return nil
	}
	states := map[snapshot.Key]Change{}
	var notices []Change
	for _, c := range changes[:first] {
		switch c.Type {
		case Stopped:
			states, notices = map[snapshot.Key]Change{}, nil
		case Blind, Unreadable:
			notices = append(notices, c)
		case Sighted:
			notices = slices.DeleteFunc(notices, func(notice Change) bool { return notice.Type == Blind })
		case Deleted:
			delete(states, c.Election)
		case Renewed:
		default:
			if _, again := states[c.Election]; again && c.Type == Observed { // The last watch was killed.
				states, notices = map[snapshot.Key]Change{}, nil
			}
			states[c.Election] = c
		}
	}
	if changes[first].Type == Observed {
		return changes[first:]
	}
	for _, key := range slices.SortedFunc(maps.Keys(states), election.CompareKeys) {
		kept = append(kept, states[key].asObserved())
	}
	kept = append(kept, notices...)
	for i := range kept {
		kept[i].Time = start
	}
	return append(kept, changes[first:]...)
}

// asObserved keeps of a change the state that it led to.
func (c Change) asObserved() Change {
	was := c
	c.Type, c.Missed, c.Cause, c.LeaderlessSeconds = Observed, false, "", nil
	if phase, _ := phaseOf(was); c.State == "" && phase != PhaseLed {
		c.State = election.State(was.Type)
	}
	if c.Message += ", at " + was.Time.UTC().Format(time.RFC3339); c.To != "" {
		c.From, c.FromPod = "", ""
		c.Message = Pods{c.To: c.ToPod}.Name(c.To) + " leads"
	}
	return c
}

// Eventful returns a time from which a chart of rebuilt changes shows all that happened,
// and at least the last hour. An acquire time alone does not count: it may be months old.
func Eventful(changes []Change) time.Time {
	end := changes[len(changes)-1].Time
	start := end.Add(-time.Hour)
	for _, c := range changes {
		if c.Type != Elected && c.Type != Unknown || !slices.Equal(c.Sources, []Source{FromLock}) {
			return snapshot.Earliest(start, c.Time.Add(-end.Sub(c.Time)/20).Truncate(time.Second))
		}
	}
	return start
}
