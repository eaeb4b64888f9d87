package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

// Row is one thing that happened, in the table of a timeline.
type Row struct {
	At   time.Time
	Kind RowKind
	// Story is nil for a row about several elections. It has only its names.
	Story *Story
	// Terms are those that the row is about.
	Terms []*Term
	// Stall is set for RowStall.
	Stall  *Stall
	Length Length
	Cause  electorlog.Cause
	// Sources say how it is known.
	Sources []Source
}

// RowKind says what happened.
type RowKind int

// The kinds, in their order among rows of one time.
const (
	RowStall RowKind = iota
	RowEnd
	RowGap
	RowBlind
	RowTerm
	RowTwo
)

// Length is how long something lasted. It is zero if that is not known.
type Length struct {
	Least, Most time.Duration
	// Open is set if it may have lasted longer than Most.
	Open bool
}

// Length returns for how long nobody led.
func (g Gap) Length() Length { return Length{g.Least, g.End.Sub(g.Start), g.Open} }

// Rows returns what happened in all elections, in order of time. A stall is one row, which
// stands for its losses, the gaps after them, and the elections that ended those.
func (t *Timeline) Rows() (rows []Row) {
	stalls := make([]Row, len(t.Stalls))
	stallsOf := map[snapshot.Key][]*Row{}
	for i := range t.Stalls {
		s := &t.Stalls[i]
		stalls[i] = Row{At: s.Start(), Kind: RowStall, Stall: s, Cause: s.Telling().Cause}
		for _, l := range s.Losses {
			stalls[i].Sources = withSources(stalls[i].Sources, l.End.Sources...)
			stallsOf[l.Story.Key] = append(stallsOf[l.Story.Key], &stalls[i])
		}
	}
	for lane := range t.Lanes() {
		rows = append(rows, t.rowsOf(lane, func(term *Term) *Row {
			for _, row := range stallsOf[lane.Key] {
				if term != nil && term.End != nil && !term.End.At.Before(row.At.Add(-slack)) && term.End.At.Sub(row.Stall.End()) <= slack {
					return row
				}
			}
			return nil
		})...)
	}
	for _, w := range t.watches {
		rows = append(rows, w.blindSpells()...)
	}
	rows = slices.DeleteFunc(append(rows, stalls...), func(r Row) bool { return r.Kind == RowBlind && !t.overlaps(r.At, r.At.Add(r.Length.Most)) })
	slices.SortStableFunc(rows, func(a, b Row) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Kind, b.Kind)) })
	return rows
}

// rowsOf takes a function that returns the row of the stall that ended a term, or nil.
func (t *Timeline) rowsOf(lane Lane, stallOf func(*Term) *Row) (rows []Row) {
	names := &Story{Context: lane.Context, Key: lane.Key, writer: lane.writer}
	var former *Term
	for _, term := range lane.Terms {
		resumed := former != nil && !term.Began && (term.rival || former.End == nil && former.is(term.actor))
		recovered := stallOf(former) != nil && term.First.Sub(former.End.At) <= 3*cmp.Or(lane.facts.lease, election.UsualTerm)+stallWindow
		if length := term.length(); t.overlaps(term.First, term.First) && !resumed && !recovered && (term.Began || term.First.After(t.Start) && (length.Most > 0 || term.End == nil)) {
			rows = append(rows, Row{At: term.First, Kind: RowTerm, Story: names, Terms: []*Term{term}, Length: length, Sources: term.Sources})
		}
		end := Row{At: term.Last, Kind: RowEnd, Story: names, Terms: []*Term{term}, Sources: []Source{term.seenBy}}
		if term.End != nil {
			end.At, end.Cause, end.Sources = term.End.At, term.End.Cause, term.End.Sources
		}
		if (term.End != nil || term.lapsed && !term.Current) && t.overlaps(end.At, end.At) && stallOf(term) == nil {
			rows = append(rows, end)
		}
		former = term
	}
	for _, gap := range lane.Gaps {
		switch stall := stallOf(gap.After); {
		case stall == nil:
			rows = append(rows, Row{At: gap.Start, Kind: RowGap, Story: names, Length: gap.Length(), Sources: gap.Sources})
		case gap.Length().Most > stall.Length.Most:
			stall.Length = Length{Most: gap.Length().Most, Open: gap.Open}
		}
	}
	for i, s := range lane.Spans {
		if s.Leaders == TwoLeaders {
			open := i == len(lane.Spans)-1 || lane.Spans[i+1].Leaders == UnknownLeaders
			row := Row{At: s.Start, Kind: RowTwo, Story: names, Terms: s.Terms, Length: Length{s.Length(), s.Length(), open}, Sources: s.sources()}
			if s.Terms[0].unlocked {
				row.Cause = electorlog.LockDeleted
			}
			rows = append(rows, row)
		}
	}
	return rows
}

func (t *Term) length() Length {
	known := t.Last.Sub(t.First)
	return Length{known, known, !t.Began || t.End == nil && !t.lapsed}
}

// sources returns those that show the state.
func (s Span) sources() (sources []Source) {
	for _, t := range slices.Concat(s.Terms, s.Maybe) {
		sources = withSources(sources, t.Sources...)
	}
	if s.Source != "" {
		sources = withSources(sources, s.Source)
	}
	return sources
}

func (w *watch) blindSpells() (rows []Row) {
	for _, i := range w.about[snapshot.Key{}] {
		switch c, last := w.changes[i], len(rows)-1; {
		case c.Type == Blind && (last < 0 || !rows[last].Length.Open):
			rest := w.end.Sub(c.Time)
			rows = append(rows, Row{At: c.Time, Kind: RowBlind, Length: Length{rest, rest, true}, Sources: []Source{FromRecording}})
			if w.context != "" {
				rows[last+1].Story = &Story{Context: w.context}
			}
		case c.Type == Sighted && last >= 0 && rows[last].Length.Open:
			length := c.Time.Sub(rows[last].At)
			rows[last].Length = Length{Least: length, Most: length}
		}
	}
	return rows
}
