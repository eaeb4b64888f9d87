package render

import (
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
)

// rowHeaders are those of the table of what happened.
func rowHeaders() []string {
	return []string{"When", "Election", "What happened", "For", "Cause", "Known from"}
}

// rowTexts returns the cells of a row. name says how to call a leader.
func rowTexts(t *history.Timeline, r history.Row, name func(*history.Term) string) []string {
	when := r.At.UTC().Format(time.TimeOnly)
	if t.Start.UTC().Format(time.DateOnly) != t.End.UTC().Format(time.DateOnly) || r.At.UTC().Day() != t.Start.UTC().Day() {
		when = r.At.UTC().Format("01-02 ") + when
	}
	where := "(all)"
	if r.Stall != nil {
		where = Count(len(groupBy(r.Stall.Losses, func(l history.Loss) string { return laneName(l.Story) })), "election")
	} else if r.Story != nil {
		where = laneName(r.Story)
	}
	sources := report.Each(r.Sources, func(s history.Source) string {
		return strings.Replace(string(s), string(history.FromStatus), "status", 1)
	})
	return []string{when, where, happened(r, name), lengthText(r.Length), string(r.Cause), strings.Join(sources, ", ")}
}

func happened(r history.Row, name func(*history.Term) string) string {
	switch r.Kind {
	case history.RowStall:
		return stallName(*r.Stall) + ": " + Count(len(r.Stall.Leaders()), "leader") + " lost their locks"
	case history.RowEnd:
		return name(r.Terms[0]) + " " + strings.Replace(r.Terms[0].Action(), "kubectl leader yield", "a yield", 1)
	case history.RowGap:
		return "no leader"
	case history.RowBlind:
		return "the watch could not see"
	case history.RowTwo:
		return "two leaders: " + election.Series(report.Each(r.Terms, name), "and")
	case history.RowTerm:
	}
	if r.Terms[0].Began {
		return name(r.Terms[0]) + " became leader"
	}
	return name(r.Terms[0]) + " was leading"
}

// stallName begins with the code under which doctor reports the stall.
func stallName(s history.Stall) string {
	if s.Server {
		return "api-stall"
	}
	return "node-stall on " + s.Node
}
