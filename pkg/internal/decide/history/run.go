package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// event is a Change, reduced to the span that it begins.
type event struct {
	key    snapshot.Key
	time   time.Time
	kind   ChangeType
	missed bool
	// order is its place in the run.
	order int
	span  Span
}

// eventOf also reports whether it can tell what c means. It can for a type that
// it does not know, if c gives the state.
func eventOf(c Change) (e event, known bool) {
	e = event{key: c.Election, time: c.Time.UTC(), kind: c.Type, missed: c.Missed}
	if e.kind.AboutWatch() {
		return e, true
	}
	e.span.Phase, known = phaseOf(c)
	switch disagree := e.span.Phase == PhaseSplitBrain || e.span.Phase == PhaseDisputed; {
	case e.span.Phase == PhaseLed:
		e.span.Holder = c.To
	case disagree && len(c.Holders) > 0:
		e.span.Holders = c.Holders
	case disagree:
		e.span.Holders = slices.DeleteFunc([]string{c.From, c.To}, func(identity string) bool { return identity == "" })
	}
	if s := c.LeaderlessSeconds; s != nil && *s >= 0 && *s < float64(e.time.Unix()) {
		e.span.lastLed = e.time.Add(-time.Duration(*s * float64(time.Second)))
	}
	e.span.former, e.span.Inferred = c.From, c.Inferred
	e.span.startUnseen = c.Missed || c.Type == Observed
	return e, known
}

func phaseOf(c Change) (phase Phase, known bool) {
	state := c.State
	if state == "" {
		state = election.State(c.Type)
	}
	switch state {
	case election.Released:
		return PhaseReleased, true
	case election.Expired:
		return PhaseExpired, true
	case election.Yielding:
		if c.To != "" {
			return PhaseLed, true
		}
		return PhaseYielding, true
	case election.SplitBrain:
		return PhaseSplitBrain, true
	case election.Disputed:
		return PhaseDisputed, true
	case election.Stuck:
		return PhaseStuck, true
	}
	switch named := []ChangeType{Observed, Elected, Renewed, Resolved, Unknown}; {
	case c.Type == Deleted:
		return PhaseDeleted, true
	case c.Type == Ended && c.Inferred:
		return PhaseEnded, true
	case c.State == "" && !slices.Contains(named, c.Type):
		return PhaseUnknown, false
	case c.To != "" && (c.State == election.Held || c.State == "" && c.Type != Unknown):
		return PhaseLed, true
	}
	return PhaseUnknown, true
}

// run is what one watch process wrote of one cluster. Of the time outside it, it says
// nothing.
type run struct {
	context    string
	start, end time.Time
	// events has those of each election, and under the zero key those of the watch.
	events map[snapshot.Key][]event
	count  int
	unread []Unread
	// stopped is false if the watch was killed, or is still running.
	stopped bool
}

// continues reports whether e can belong to r. A watch writes Observed only as it
// starts, once for each election.
func (r *run) continues(e event) bool {
	if e.kind != Observed {
		return !r.stopped
	}
	return !r.stopped && r.events[e.key] == nil && e.time.Sub(r.start).Abs() <= election.Truncation
}

func (r *run) extend(t time.Time) {
	r.start, r.end = snapshot.Earliest(r.start, t), snapshot.Latest(r.end, t)
}

// add reports whether it kept e. A renewal shows only that the watch went on.
func (r *run) add(e event) (kept bool) {
	// A small step back is a correction of the clock, and not a change of order.
	if e.time.Before(r.end) && r.end.Sub(e.time) <= election.Truncation {
		e.time = r.end
	}
	r.extend(e.time)
	if e.kind == Renewed && r.events[e.key] != nil {
		return false
	}
	r.stopped = e.kind == Stopped
	if e.order, r.count = r.count, r.count+1; e.key.Name == "" {
		e.key = snapshot.Key{}
	}
	r.events[e.key] = append(r.events[e.key], e)
	return true
}

func compareEvents(a, b event) int { return cmp.Or(a.time.Compare(b.time), a.order-b.order) }

// spans returns the history of an election, from its first mention to the end of
// the run. The events have to be sorted.
func (r *run) spans(key snapshot.Key) []Span {
	h := spanList{spans: make([]Span, 0, len(r.events[key])+len(r.events[snapshot.Key{}]))}
	for own, common := r.events[key], r.events[snapshot.Key{}]; len(own)+len(common) > 0; {
		next := &own
		if len(own) == 0 || len(common) > 0 && compareEvents(common[0], own[0]) < 0 {
			next = &common
		}
		if e := (*next)[0]; len(h.spans) > 0 || !e.kind.AboutWatch() {
			h.apply(e)
		}
		*next = (*next)[1:]
	}
	return h.close(r.end)
}

// spanList is the spans of one election in one run. The last has no End yet.
type spanList struct {
	spans []Span
	// resumed is set while the last span merely repeats what was known before
	// the connection was lost.
	resumed bool
}

// instant is the length of a span that began and ended at the same time. No span
// is empty, so that none is lost.
const instant = time.Nanosecond

func (h *spanList) apply(e event) {
	switch n := len(h.spans); e.kind {
	case Stopped, Unreadable:
	case Blind:
		h.begin(Span{Phase: PhaseBlind}, e.time)
	case Sighted:
		if n > 1 && h.spans[n-1].Phase == PhaseBlind {
			was := h.spans[n-2]
			h.begin(Span{Phase: was.Phase, Holder: was.Holder, Holders: was.Holders, startUnseen: true}, e.time)
			h.resumed = true
		}
	default:
		if n > 0 && (e.missed && h.resumed || h.spans[n-1].Phase == PhaseUnknown && h.spans[n-1].Start.Equal(e.time)) {
			e.time, h.spans = h.spans[n-1].Start, h.spans[:n-1] // That span never happened.
		}
		h.markNotRenewed(e.span.lastLed, e.time)
		h.begin(e.span, e.time)
	}
}

func (h *spanList) begin(s Span, at time.Time) {
	s.Start, h.resumed = at, false
	if n := len(h.spans); n > 0 {
		last := &h.spans[n-1]
		if last.like(s) && s.lastLed.IsZero() {
			return
		}
		s.Start = snapshot.Latest(at, last.Start.Add(instant))
		last.End = s.Start
	}
	h.spans = append(h.spans, s)
}

// markNotRenewed marks the end of the last term as PhaseNotRenewed, now that it has turned out that
// nothing was renewed between lastLed and now.
func (h *spanList) markNotRenewed(lastLed, now time.Time) {
	if lastLed.IsZero() {
		return
	}
	for i, s := range slices.Backward(h.spans) {
		if s.Phase == PhaseYielding || s.Phase == PhaseBlind {
			continue
		}
		end := now
		if i < len(h.spans)-1 {
			end = s.End
		}
		if from := snapshot.Latest(lastLed, s.Start.Add(instant)); s.Phase == PhaseLed && from.Before(end) {
			h.spans[i].End = from
			h.spans = slices.Insert(h.spans, i+1, Span{Phase: PhaseNotRenewed, Start: from, End: end, lastLed: lastLed})
		}
		return
	}
}

func (h *spanList) close(end time.Time) []Span {
	last := &h.spans[len(h.spans)-1]
	last.End = snapshot.Latest(end, last.Start.Add(instant))
	return h.spans
}
