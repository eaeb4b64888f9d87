package judge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/e2e/nodes/truth"
)

// Change is a line of timeline -o json.
type Change struct {
	Time                                                  time.Time
	Type, State, From, To, FromPod, ToPod, Cause, Message string
	Missed, Inferred                                      bool
}

func (c Change) from() string { return podName.FindString(cmp.Or(c.FromPod, c.From)) }
func (c Change) to() string   { return podName.FindString(cmp.Or(c.ToPod, c.To)) }

// Changes reads the output of timeline -o json.
func Changes(output string) ([]Change, error) {
	var changes []Change
	for line := range strings.Lines(output) {
		var change Change
		if err := json.Unmarshal([]byte(line), &change); err != nil {
			return nil, err
		}
		changes = append(changes, change)
	}
	return changes, nil
}

func (h *hearing) timeline() {
	changes, err := Changes(h.Stdout)
	if err != nil || len(changes) == 0 {
		h.say(False, "the output has no changes: %v", err)
	}
	for i, change := range changes {
		when := truth.At(change.Time)
		if change.Missed {
			when = truth.Until(change.Time)
		}
		at := change.Time.UTC().Format(time.TimeOnly)
		switch {
		case change.Type == "Elected":
			h.say(h.began(change.to(), when), "%s was elected at %s", change.to(), at)
		case change.Type == "Ended" && h.recorded(): // A watch tells when it saw the end.
			h.say(h.holderEnded(change.from(), truth.Until(change.Time.Add(slack))), "%s had ended by %s", change.from(), at)
		case change.Type == "Ended":
			h.say(verdictOf(len(h.termsEnded(change.from(), when)) > 0), "%s stopped at %s", change.from(), at)
			h.outcome(change.from(), change.Cause, change.Message, when)
		case change.Cause != "":
			h.say(h.cause(change.from(), change.Cause, truth.Until(change.Time)), "%s stopped because of %s", change.from(), change.Cause)
		}

		// What a change leaves holds until the next. Only a recording says when it ends.
		lasts := truth.At(change.Time)
		if i+1 < len(changes) {
			lasts.To = changes[i+1].Time
		}
		if change.Type != "Stopped" && change.Type != "Sighted" {
			verdict := True
			for t := lasts.From; !t.After(lasts.To); t = t.Add(time.Second) {
				verdict = max(verdict, h.stateAfter(change, truth.At(t).Widen(slack, slack)))
			}
			h.say(verdict, "from %s: %s %s %s", lasts, change.Type, change.State, change.to())
		}
	}
}

func (h *hearing) recorded() bool { return h.command() == "timeline of a recording" }

// stateAfter judges that the state which a change left still held within the span.
func (h *hearing) stateAfter(change Change, span truth.Span) Verdict {
	switch {
	case change.Type == "Deleted":
		return h.state("Deleted", span)
	case change.State == "Held" && change.to() != "":
		return h.led(change.to(), span)
	case change.State == "Held", change.State == "Unknown" && change.Inferred:
		return h.nobodyLeads(span)
	case change.State == "Unknown", change.State == "":
		return NotKnown
	case h.recorded(), change.State == "SplitBrain":
		return h.state(change.State, span)
	}
	return h.nobodyLeads(span)
}

// led judges "this pod led then". The picture says of the time after a holder's last
// renewal that it may not have worked. And nothing tells afterwards of a gap between two
// terms of one process.
func (h *hearing) led(pod string, span truth.Span) Verdict {
	workers := h.Workers(span)
	run, found := h.RunAt(pod, span.To)
	switch {
	case slices.Contains(workers, pod):
		return True
	case h.lockWas(span, func(lock truth.Lock) bool { return holds(pod, lock, span) }):
		return Unknowable
	case !h.recorded() && len(workers) == 0 && found && run.Life().Overlaps(span):
		return Unknowable
	}
	return False
}

// compareStories holds the three timelines against each other. The cluster and its
// snapshot must tell the same. A recording has seen more, and must have every leader
// that they know of, unless it was blind.
func (c Case) compareStories() []Statement {
	answers := map[string]Answer{}
	for _, answer := range c.Answers {
		answers[answer.command()] = answer
	}
	live, saved, recorded := answers["timeline"], answers["timeline of a snapshot"], answers["timeline of a recording"]
	if live.Args == nil || saved.Args == nil || recorded.Args == nil {
		return nil
	}
	story, leaders := tell(live)
	savedStory, _ := tell(saved)
	_, recordedLeaders := tell(recorded)

	// The snapshot was taken later, and something may have happened since.
	between := truth.Span{From: live.From, To: saved.From}
	f := facts{c.Truth}
	same, agrees := verdictOf(slices.Equal(story, savedStory)), verdictOf(inOrder(leaders, recordedLeaders))
	if same == False && f.SteadyWorker(between) == "" {
		same = NotKnown
	}
	if agrees == False && strings.Contains(recorded.Stdout, `"Blind"`) {
		agrees = NotKnown
	}
	return []Statement{
		{Answer: saved, Verdict: same, Claim: fmt.Sprintf("it tells %q, and the cluster %q", savedStory, story)},
		{Answer: recorded, Verdict: agrees, Claim: fmt.Sprintf("it has the leaders %v, and the cluster %v", recordedLeaders, leaders)},
	}
}

// tell returns the changes of a timeline in words, and its leaders in order.
func tell(timeline Answer) (story, leaders []string) {
	changes, _ := Changes(timeline.Stdout) // That has been judged.
	for _, c := range changes {
		story = append(story, strings.Join(strings.Fields(fmt.Sprintln(c.Type, c.State, c.from(), c.to(), c.Cause)), " "))
		if c.to() != "" {
			leaders = append(leaders, c.to())
		}
	}
	return story, slices.Compact(leaders)
}

// inOrder reports whether all has each of some, in the same order.
func inOrder(some, all []string) bool {
	for _, item := range all {
		if len(some) > 0 && some[0] == item {
			some = some[1:]
		}
	}
	return len(some) == 0
}
