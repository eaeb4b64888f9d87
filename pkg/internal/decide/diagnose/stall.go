package diagnose

import (
	"fmt"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
)

// stalls returns the recent ones that fit and that hit an election of the question, latest first.
func (p *pass) stalls(fits func(history.Stall) bool) (stalls []history.Stall) {
	if len(p.stories) == 0 {
		return nil
	}
	for _, s := range slices.Backward(p.past.Stalls()) {
		if fits(s) && slices.ContainsFunc(s.Losses, func(l history.Loss) bool { return slices.Contains(p.stories, l.Story) && p.age(l) <= history.Lately }) {
			stalls = append(stalls, s)
		}
	}
	return stalls
}

// stallFinding takes the stalls latest first, and leaves the advice to its caller.
func (p *pass) stallFinding(stalls []history.Stall, where string) Finding {
	last := stalls[0]
	f := Finding{
		Subject: Subject{Cluster: true},
		Message: fmt.Sprintf("%d leaders%s lost their locks within %s, from %s on.", len(last.Leaders()), where, election.Span(max(last.End().Sub(last.Start()), time.Second)), moment(last.Start())),
		Evidence: lines(last.Losses, func(l history.Loss) string {
			text := fmt.Sprintf("%s at %s", Subject{Key: l.Story.Key}, moment(l.End.At))
			if l.PodKey.Name != "" {
				text += ", pod " + l.PodKey.Name
			}
			if l.Node != "" {
				text += ", on node " + l.Node
			}
			return text
		}),
		explains: []Code{lostLease, flapping},
	}
	if end := last.Telling(); end.Cause != "" {
		f.Cause, f.Evidence = end.Cause, append(f.Evidence, end.Evidence[0])
	}
	f.Evidence = append(f.Evidence, lines(stalls[1:], func(s history.Stall) string {
		return fmt.Sprintf("the same happened to %d leaders at %s", len(s.Leaders()), moment(s.Start()))
	})...)
	for _, s := range stalls {
		for _, l := range s.Losses {
			// A later loss is not explained, unless it is part of a stall too.
			if later := l.Story.LastTerm(endedInTrouble); later == nil || !later.End.At.After(s.End()) {
				f.affects = append(f.affects, Subject{Key: l.Story.Key})
			}
		}
	}
	return f
}
