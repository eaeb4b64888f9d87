package history

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Timeline is the stories of some elections, between two times.
type Timeline struct {
	Start, End time.Time
	// Stalls are those that hit one of the elections.
	Stalls []Stall
	// Rebuilt is set if some of it was not watched, and Unfinished if the last watch did not
	// say when it stopped.
	Rebuilt, Unfinished bool
	// Unread has the kinds of lock that some watch could not follow.
	Unread []snapshot.Gap

	lanes   []laneSources
	watches []*watch
}

type laneSources struct {
	story   *Story
	watches []*watch
}

// Filter picks recorded elections. A field that is empty picks all.
type Filter struct {
	Namespace string
	Names     []string
}

// Keeps reports whether f picks an election. The name of an object picks all its roles.
func (f Filter) Keeps(key snapshot.Key) bool {
	object, _, _ := strings.Cut(key.Name, ":")
	return agree(f.Namespace, key.Namespace) && (len(f.Names) == 0 || slices.Contains(f.Names, key.Name) || slices.Contains(f.Names, object))
}

// NewTimeline joins the elections of an answer, which may be nil, with those of recordings.
// It has the answer's elections, and those without a lock that pass the filter. It covers
// all that is known, until Cut is called. The names that it finds are taken out of Missing.
func NewTimeline(answer *election.Answer, recordings []*Recording, filter Filter) *Timeline {
	type laneKey struct {
		context string
		snapshot.Key
		writer string
	}
	t, lanes := &Timeline{}, map[laneKey]*laneSources{}
	if answer != nil {
		past := NewPast(answer)
		stories := past.Lockless(filter.Keeps)
		for _, e := range answer.Elections {
			stories = append(stories, past.Story(e))
		}
		for _, s := range stories {
			if spans := s.Spans(); len(spans) > 0 {
				lanes[laneKey{"", s.Key, s.writer}], t.Rebuilt = &laneSources{story: s}, true
				t.cover(spans[0].Start, spans[len(spans)-1].End)
				if exit := s.LastTerm(func(term *Term) bool { return term.Inferred && term.First.Before(t.Start) }); exit != nil {
					t.Start = exit.First
				}
			}
		}
		t.Stalls = slices.DeleteFunc(past.Stalls(), func(s Stall) bool {
			return !s.Server && s.Node == "" || !slices.ContainsFunc(s.Losses, func(l Loss) bool { return lanes[laneKey{"", l.Story.Key, l.Story.writer}] != nil })
		})
	}
	for _, r := range recordings {
		t.watches = append(t.watches, r.watches...)
	}
	slices.SortStableFunc(t.watches, func(a, b *watch) int { return a.start.Compare(b.start) })
	for _, w := range t.watches {
		for _, u := range w.unread {
			if agree(u.Namespace, filter.Namespace) && !slices.Contains(t.Unread[max(0, len(t.Unread)-lookBack):], u) {
				t.Unread = append(t.Unread, u)
			}
		}
		for key := range w.about {
			lane := laneKey{context: w.context, Key: key}
			if key.Name == "" || lanes[lane] == nil && !filter.Keeps(key) {
				continue
			}
			if lanes[lane] == nil {
				lanes[lane] = &laneSources{story: &Story{Context: w.context, Key: key}}
			}
			lanes[lane].watches = append(lanes[lane].watches, w)
			if !w.end.Before(t.End) {
				t.Unfinished = !w.stopped
			}
			t.cover(w.start, w.end)
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(lanes), func(a, b laneKey) int {
		return cmp.Or(cmp.Compare(a.context, b.context), election.CompareKeys(a.Key, b.Key), cmp.Compare(a.writer, b.writer))
	}) {
		t.lanes = append(t.lanes, *lanes[key])
	}
	if answer != nil {
		answer.Missing = slices.DeleteFunc(answer.Missing, func(err *election.NotFoundError) bool {
			return slices.ContainsFunc(t.lanes, func(l laneSources) bool { return l.story.Name == err.Ref.Name })
		})
	}
	return t
}

func (t *Timeline) cover(start, end time.Time) {
	t.Start, t.End = snapshot.Earliest(cmp.Or(t.Start, start), start), snapshot.Latest(t.End, end)
}

// Len returns the number of elections.
func (t *Timeline) Len() int { return len(t.lanes) }

func (t *Timeline) overlaps(from, to time.Time) bool {
	return !to.Before(t.Start) && !from.After(t.End)
}

// Lane is the story of one election, within a Timeline.
type Lane struct {
	*Story
	// Spans are cut to the timeline, and never empty. Gaps are whole.
	Spans []Span
	Gaps  []Gap
	Counts
}

// Title is the name of the election. A lock that no line names is named after
// its log.
func (s *Story) Title() string {
	if s.writer != "" {
		return "<unknown: " + s.writer + ">"
	}
	return s.Name
}

// Lanes makes the lanes anew, one at a time: each repeats every loss of connection, so all
// together could take quadratic memory.
func (t *Timeline) Lanes() iter.Seq[Lane] {
	return func(yield func(Lane) bool) {
		for _, sources := range t.lanes {
			if lane := t.lane(sources); len(lane.Spans) > 0 && !yield(lane) {
				return
			}
		}
	}
}

func (t *Timeline) lane(sources laneSources) Lane {
	story := sources.story
	if len(sources.watches) > 0 {
		var recorded []facts
		for _, w := range sources.watches {
			recorded = append(recorded, w.facts(story.Key))
		}
		story = story.with(recorded...)
	}
	spans := story.Spans()
	lane := Lane{Story: story, Gaps: slices.DeleteFunc(Gaps(spans), func(g Gap) bool { return !g.End.After(t.Start) || g.Start.After(t.End) })}
	spans = slices.DeleteFunc(spans, func(s Span) bool { return s.Start.After(t.End) || s.Start.Equal(t.End) && s.Length() > instant })
	lane.Counts = count(spans, t.Start)
	if lane.Spans = slices.DeleteFunc(spans, func(s Span) bool { return !s.End.After(t.Start) }); len(lane.Spans) > 0 {
		first, last := &lane.Spans[0], &lane.Spans[len(lane.Spans)-1]
		first.Start = snapshot.Latest(first.Start, t.Start)
		last.End = snapshot.Latest(snapshot.Earliest(last.End, t.End), last.Start.Add(instant))
	}
	return lane
}

// Time returns for how long the lane had so many leaders.
func (l Lane) Time(leaders Leaders) (total time.Duration) {
	for _, s := range l.Spans {
		if s.Leaders == leaders {
			total += s.Length()
		}
	}
	return total
}
