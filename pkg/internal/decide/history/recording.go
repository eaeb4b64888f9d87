package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Recording is the changes of one file. The zero value is empty.
type Recording struct {
	watches []*watch
	// current has the last watch of each context.
	current map[string]*watch
	kept    int
}

// watch is what one process wrote of one cluster. Of the time outside it, it says nothing.
type watch struct {
	context    string
	start, end time.Time
	changes    []Change
	// about has the indexes of the changes of each election, and under the zero key those of
	// the watch.
	about  map[snapshot.Key][]int
	unread []snapshot.Gap
	// stopped is false if the watch was killed, or is still running.
	stopped bool
}

// Add takes the next change, and reports whether its meaning is known.
func (r *Recording) Add(c Change) (known bool) {
	if c.Time, c.Message, c.After = c.Time.UTC(), "", nil; c.Type.AboutWatch() {
		c.Election = snapshot.Key{}
	}
	w := r.current[c.Context]
	// A watch writes Observed only as it starts, once for each election.
	if w == nil || w.stopped || c.Type == Observed && (w.about[c.Election] != nil || c.Time.Sub(w.start).Abs() > slack) {
		if r.current == nil {
			r.current = map[string]*watch{}
		}
		w = &watch{context: c.Context, start: c.Time, end: c.Time, about: map[snapshot.Key][]int{}}
		r.watches, r.current[c.Context] = append(r.watches, w), w
	}
	// A small step back is a correction of the clock, and not a change of order.
	if c.Time.Before(w.end) && w.end.Sub(c.Time) <= slack {
		c.Time = w.end
	}
	w.start, w.end, w.stopped = snapshot.Earliest(w.start, c.Time), snapshot.Latest(w.end, c.Time), c.Type == Stopped
	w.unread = append(w.unread, c.NotChecked...)

	known = c.Type.AboutWatch() || c.state() != ""
	// A renewal shows only that the watch went on.
	if known && c.Type != Unreadable && (c.Type != Renewed || w.about[c.Election] == nil) {
		w.about[c.Election], w.changes = append(w.about[c.Election], len(w.changes)), append(w.changes, c)
		r.kept++
	}
	return known
}

// Len returns the number of changes that are kept, which leaves out renewals.
func (r *Recording) Len() int { return r.kept }

// state returns the election's state after c, or "" if c has none and is of an unknown type.
func (c Change) state() election.State {
	switch {
	case c.State != "":
		return c.State
	case slices.Contains([]ChangeType{Released, Expired, Yielding, SplitBrain, Disputed, Stuck, Unknown, Deleted}, c.Type):
		return election.State(c.Type)
	case !slices.Contains([]ChangeType{Observed, Elected, Renewed, Resolved, Ended}, c.Type):
		return ""
	case c.To != "":
		return election.Held
	}
	return election.Unknown
}

// lastLed returns the last sign of a leader before c; zero if c does not tell.
func (c Change) lastLed() time.Time {
	s := c.LeaderlessSeconds
	if s == nil || *s < 0 || *s >= float64(c.Time.Unix()) || c.Leaders != "" {
		return time.Time{}
	}
	return c.Time.Add(-time.Duration(*s * float64(time.Second)))
}

// facts returns those of one election.
func (w *watch) facts(key snapshot.Key) facts {
	indexes := slices.Concat(w.about[key], w.about[snapshot.Key{}])
	slices.Sort(indexes)
	slices.SortStableFunc(indexes, func(a, b int) int { return w.changes[a].Time.Compare(w.changes[b].Time) })
	changes := make([]Change, len(indexes))
	for n, i := range indexes {
		changes[n] = w.changes[i]
	}
	return watched(changes, w.end)
}

// watched returns the facts in the changes that a watch saw of one election, up to end.
func watched(changes []Change, end time.Time) facts {
	r := replay{facts: facts{oneLock: true, end: end}}
	for _, c := range changes {
		switch {
		case c.Type == Sighted && r.last.Type != "":
			r.closeAll(c.Time)
			r.enter(r.last, c.Time)
			r.sighted, r.resumed = c.Time, len(r.going) > 0
		case c.Type == Blind && r.last.Type != "":
			// A watch finds out late that it cannot see.
			from := snapshot.Latest(cmp.Or(c.LastRenewal, c.Time), r.last.Time, r.sighted)
			r.blinded, r.resumed = r.closeAll(from), false
			r.open(fact{kind: unseen, from: from, why: Blind})
		case !c.Type.AboutWatch():
			if !c.Time.After(r.last.Time) { // Changes that arrive together keep their order.
				c.Time = r.last.Time.Add(instant)
				r.end = snapshot.Latest(r.end, c.Time)
			}
			r.change(c)
		}
	}
	if r.closeAll(r.end); r.last.Type == Deleted {
		r.end = r.last.Time // It is no election any more.
	}
	return r.facts
}

// replay has the facts so far.
type replay struct {
	facts
	// last is the last change of the election.
	last Change
	// going has the indexes of the facts that have no end yet, and blinded of those that the
	// last Blind ended. unbounded has those of leaders that may go on until the next change.
	going, blinded, unbounded []int
	// sighted is the time of the last Sighted. resumed is set while the facts since merely repeat last.
	sighted time.Time
	resumed bool
}

func (r *replay) open(f fact) {
	f.source, f.to = FromRecording, f.from
	r.going, r.list = append(r.going, len(r.list)), append(r.list, f)
}

func (r *replay) closeAll(at time.Time) (closed []int) {
	for _, i := range r.going {
		r.list[i].to = snapshot.Latest(r.list[i].from, at)
	}
	for _, i := range r.unbounded {
		r.list[i].over = at
	}
	closed, r.going, r.unbounded = r.going, nil, nil
	return closed
}

func (r *replay) change(c Change) {
	at, lastLed := c.Time, c.lastLed()
	// What was repeated after Sighted never happened, if c did meanwhile. So it is with a
	// dispute that turns out to be a split brain.
	missed := r.resumed && (c.Missed || !lastLed.IsZero() && lastLed.Before(r.sighted) && r.last.To != "")
	if missed || r.last.state() == election.Disputed && c.Type == SplitBrain && len(r.going) > 0 {
		at, r.list, r.going = r.list[r.going[0]].from, r.list[:r.going[0]], nil
	}
	if c.state() == election.SplitBrain || c.state() == election.Disputed {
		r.oneLock = false
	}
	closed := r.closeAll(at)
	if missed && !lastLed.IsZero() {
		closed = r.blinded
	}
	if missed && !c.Missed {
		at = c.Time
	}
	if r.last.Type == "" && c.From != "" && !lastLed.IsZero() {
		closed = []int{len(r.list)}
		r.add(fact{kind: led, source: FromRecording, who: recorded(c.From, c.FromPod), from: lastLed, to: lastLed})
	}
	for _, i := range closed {
		r.stop(i, c, at, lastLed, missed)
	}
	if c.LeaseSeconds > 0 {
		r.lease = time.Duration(min(c.LeaseSeconds, 1e9) * float64(time.Second))
	}
	if !lastLed.IsZero() {
		r.add(fact{kind: quiet, source: FromRecording, from: snapshot.Latest(lastLed, r.sighted), to: at, why: Unknown})
	}
	if c.Type == Deleted && !missed {
		r.add(fact{kind: deleted, source: FromRecording, from: at, to: at})
	}
	r.enter(c, at)
	for _, i := range r.going {
		r.list[i].elected = c.Type == Elected && !c.Missed
	}
	r.last, r.resumed = c, false
}

// stop says how the fact at an index ended with c. lastLed is the last renewal, if c tells.
func (r *replay) stop(i int, c Change, at, lastLed time.Time, missed bool) {
	f := &r.list[i]
	lapse := func(renewed time.Time) {
		f.to, f.renewed = snapshot.Latest(f.from, snapshot.Earliest(f.to, renewed)), !renewed.After(f.to)
		if f.over = renewed.Add(r.lease); r.lease == 0 {
			f.over = at
		}
	}
	switch state := c.state(); {
	case f.kind == asked: // A deletion lifts the block, whether or not the leader has stopped.
		f.sure = c.To != f.who.Identity && r.last.LastRenewal.IsZero() && c.Type != Deleted
	case f.kind != led:
	case c.Condition != election.Healthy:
		if lapse(cmp.Or(c.LastRenewal, at)); !(election.Holder{Condition: c.Condition}).MayRunOn() {
			f.over = at
		}
	case (c.Type == Ended || c.Cause != "") && c.From == f.who.Identity:
		f.end = &End{At: at, Cause: c.Cause, Sources: []Source{FromRecording}}
	case c.Leaders != "", slices.Contains(c.Holders, f.who.Identity), c.To == f.who.Identity && c.Type != Elected:
	case state == election.Released && !missed && !lastLed.IsZero() && at.Sub(lastLed) > time.Second:
		lapse(lastLed)
		f.over = snapshot.Earliest(f.over, at)
	case state == election.Released && !missed:
		f.renewed, f.end = true, &End{At: snapshot.Earliest(at, f.to), Released: true, Sources: []Source{FromRecording}}
	case !lastLed.IsZero() && state != election.Released:
		lapse(lastLed)
	case state == election.Stuck:
		f.over = at
	case state == election.Yielding || c.Type == Deleted || !c.LastRenewal.IsZero():
		if lapse(cmp.Or(c.LastRenewal, at)); r.lease == 0 {
			r.unbounded = append(r.unbounded, i)
		}
		if c.Type == Yielding {
			r.open(fact{kind: asked, who: f.who, from: at})
		}
	}
}

// enter opens the facts of the state after c.
func (r *replay) enter(c Change, at time.Time) {
	switch state := c.state(); {
	case (state == election.Held || state == election.Yielding) && c.To != "":
		r.open(fact{kind: led, who: recorded(c.To, c.ToPod), from: at})
	case state == election.SplitBrain:
		holders, pods := c.Holders, slices.Concat(c.HolderPods, make([]string, len(c.Holders)))
		if len(holders) == 0 {
			holders, pods = []string{c.From, c.To}, []string{c.FromPod, c.ToPod}
		}
		for i, identity := range holders[:min(len(holders), mostHolders)] {
			if identity != "" {
				r.open(fact{kind: led, who: recorded(identity, pods[i]), from: at, rival: true})
			}
		}
	case c.Leaders != UnknownLeaders && (state.Vacant() || c.Type == Deleted):
		r.open(fact{kind: quiet, from: at, why: Reason(state)})
	case c.Condition != election.Healthy:
		r.open(fact{kind: quiet, from: at, why: Unknown})
	case c.Leaders == NoLeader, c.Leaders == "" && c.Type == Ended && c.Inferred:
		r.open(fact{kind: quiet, from: at, why: BetweenTerms})
	default:
		r.open(fact{kind: unseen, from: at, why: Unknown})
	}
}

// mostHolders bounds those that one change names.
const mostHolders = 10

func recorded(identity, pod string) actor {
	return identified(election.Holder{Identity: identity, PodKey: snapshot.Key{Name: pod}})
}
