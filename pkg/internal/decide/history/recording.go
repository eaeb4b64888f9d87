package history

import (
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Recording is the changes of one file. The zero value is empty.
type Recording struct {
	runs []*run
	// current has the last run of each context.
	current map[string]*run
	kept    int
	pods    map[laneKey]Pods
	ends    map[laneKey][]Change
	// rebuilt and inferred are as in Chart.
	rebuilt, inferred bool
}

// Add takes the next change, and reports whether its meaning is known.
func (r *Recording) Add(c Change) (known bool) {
	if r.current == nil {
		r.current, r.pods, r.ends = map[string]*run{}, map[laneKey]Pods{}, map[laneKey][]Change{}
	}
	lane := laneKey{c.Context, c.Election}
	r.notePods(lane, c)
	r.rebuilt, r.inferred = r.rebuilt || len(c.Sources) > 0, r.inferred || c.Inferred && c.To != ""
	if c.Type == Ended || c.Cause != "" {
		r.ends[lane] = append(r.ends[lane], c)
	}

	e, known := eventOf(c)
	current := r.current[c.Context]
	if current == nil || !current.continues(e) {
		current = &run{context: c.Context, start: e.time, end: e.time, events: map[snapshot.Key][]event{}}
		r.runs, r.current[c.Context] = append(r.runs, current), current
	}
	switch {
	case c.Type == Unreadable:
		current.unread = append(current.unread, c.NotChecked...)
	case !known:
		current.extend(e.time)
	case current.add(e):
		r.kept++
	}
	return known
}

func (r *Recording) notePods(lane laneKey, c Change) {
	pods := append([]string{c.FromPod, c.ToPod}, c.HolderPods...)
	for i, identity := range append([]string{c.From, c.To}, c.Holders...) {
		if i >= len(pods) || pods[i] == "" {
			continue
		}
		if r.pods[lane] == nil {
			r.pods[lane] = Pods{}
		}
		r.pods[lane][identity] = pods[i]
	}
}

// Len returns the number of changes that are kept, which leaves out renewals.
func (r *Recording) Len() int { return r.kept }
