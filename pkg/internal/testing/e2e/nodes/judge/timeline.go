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
	Time, LastRenewal                                                         time.Time
	Type, State, From, To, FromPod, ToPod, Cause, Message, Leaders, Condition string
	Holders                                                                   []string
	LeaderlessSeconds                                                         *float64
	Missed                                                                    bool
}

func (c Change) from() string { return podName.FindString(cmp.Or(c.FromPod, c.From)) }
func (c Change) to() string   { return podName.FindString(cmp.Or(c.ToPod, c.To)) }

func (c Change) String() string {
	return strings.Join(strings.Fields(fmt.Sprintln(c.Type, c.State, c.Leaders, c.from(), c.to(), c.Cause)), " ")
}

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

// blindSince returns the time from which a Blind says that nothing is known. Before it reports
// that, a watch waits 5 s for the API server, and says that it does.
func (c Change) blindSince() time.Time { return cmp.Or(c.LastRenewal, c.Time.Add(-5*time.Second)) }

func (h *hearing) timeline() {
	changes, err := Changes(h.Stdout)
	if err != nil || len(changes) == 0 {
		h.say(False, "the output has no changes: %v", err)
	}
	for i, change := range changes {
		h.change(change)
		if change.Type == "Stopped" || change.Type == "Sighted" {
			continue
		}
		// What a change leaves holds until the next.
		lasts := truth.At(change.Time)
		if i+1 < len(changes) {
			lasts.To = changes[i+1].Time
		}
		if i+1 < len(changes) && changes[i+1].Type == "Blind" {
			lasts.To = lasts.From.Add(max(changes[i+1].blindSince().Sub(lasts.From), 0))
			h.say(NotKnown, "the time before Blind")
		}
		verdict := True
		for t := lasts.From; !t.After(lasts.To); t = t.Add(time.Second) {
			still := h.after(change, truth.At(t).Widen(slack, slack))
			if still == False && h.waitedForEtcd(t) {
				still = NotKnown
			}
			verdict = max(verdict, still)
		}
		h.say(verdict, "from %s: %s", lasts, change)
	}
}

// waitedForEtcd reports whether a watch could print no line at that time, and said so.
func (h *hearing) waitedForEtcd(at time.Time) bool {
	return h.command() == watchLines && h.Had(truth.StopEtcd, truth.At(at)) && strings.Contains(h.Stderr, "Waiting for ")
}

// change judges what is said to have happened at one time.
func (h *hearing) change(change Change) {
	when, at := truth.At(change.Time), change.Time.UTC().Format(time.TimeOnly)
	if change.Missed {
		when = truth.Until(change.Time)
	}
	if seconds := change.LeaderlessSeconds; seconds != nil {
		last := truth.At(change.Time.Add(-time.Duration(*seconds * float64(time.Second))))
		h.say(h.led("", last.Widen(slack, slack)), "somebody led %.1fs before %s", *seconds, at)
	}
	for _, holder := range change.Holders {
		pod := podName.FindString(holder)
		h.say(verdictOf(h.inTerm(pod, when.Widen(slack, slack))), "%s was one of the leaders at %s", pod, at)
	}
	switch {
	case change.Type == "Elected" && h.recorded() && h.renewedAgain(change.to(), when):
		h.say(h.leads(change.to(), when.Widen(slack, slack)), "%s led again at %s", change.to(), at)
	case change.Type == "Elected":
		h.say(h.began(change.to(), when), "%s was elected at %s", change.to(), at)
	case change.Type != "Ended" || change.Message == "no leader":
	case strings.HasSuffix(change.Message, "released the lock") && h.releasedBeforeItsWork(change.from(), when):
		h.say(True, "%s released the lock at %s", change.from(), at)
	case h.recorded() && strings.HasSuffix(change.Message, "released the lock") && h.releasedByAnother(change.from(), when) && len(h.termsEnded(change.from(), when)) == 0:
		h.say(Unknowable, "%s released the lock at %s", change.from(), at)
	case h.command() == watchLines: // A watch tells when it saw the end.
		by := truth.Until(change.Time.Add(slack))
		h.say(h.holderEnded(change.from(), by), "%s had ended by %s", change.from(), at)
		h.say(h.condition(change.from(), change.Condition, by), "%s was %s by %s", change.from(), change.Condition, at)
	default:
		h.say(verdictOf(len(h.termsEnded(change.from(), when)) > 0), "%s stopped at %s", change.from(), at)
		h.outcome(change.from(), change.Cause, change.Message, when)
	}
}

// after judges that what a change left still held within the span. A timeline says how
// many led. A watch says only what the lock's state is.
func (h *hearing) after(change Change, span truth.Span) Verdict {
	switch {
	case change.Leaders == "one":
		return max(h.led(change.to(), span), h.ledAlone(change.to(), span))
	case change.Leaders == "none":
		return h.nobodyLeads(span)
	case change.Leaders == "two":
		return h.twoLead(span)
	case change.Leaders == "unknown", change.State == "" && change.Type != "Deleted":
		return NotKnown
	case change.State == "Held" && change.to() != "":
		return h.led(change.to(), span)
	case change.State == "Held":
		return h.nobodyLeads(span)
	}
	return h.state(cmp.Or(change.State, change.Type), span)
}

// led judges "this pod led then", or "somebody did" if pod is "". A watch learns of an exit as
// late as the exporter does. And without one, nothing shows that a process stood still for a while.
func (h *hearing) led(pod string, span truth.Span) Verdict {
	verdict := h.leads(pod, span)
	switch run, _ := h.RunAt(pod, span.To); {
	case verdict != False:
	case h.recorded() && h.leads(pod, span.Widen(exporterLag, 0)) != False:
		return Late
	case !h.recorded() && len(h.Workers(span)) == 0 && h.inTerm(pod, span) && run.Logged(truth.Work, truth.Span{From: span.To, To: h.To}):
		return Unknowable
	}
	return verdict
}

// ledAlone judges "no other pod led then". What can show a second leader is the
// deletion of its Lease: to a watch, unless a pause made it late, or afterwards beside that leader's log.
func (h *hearing) ledAlone(pod string, span truth.Span) Verdict {
	for _, term := range h.Terms() {
		if term.Run.Pod == pod || !term.Overlaps(span) || !term.Run.WorkedThrough(span) {
			continue
		}
		watched := h.recorded() && !h.pausedIn(term.Run, truth.Span{From: h.lastRenewal(term), To: term.To})
		logged := h.command() != ofRecording && h.hasLog(term.Run, h.To)
		if slices.Contains(h.causesOf(term), "lock-deleted") && (watched || logged) {
			return False
		}
		return Unknowable
	}
	return True
}

func (h *hearing) recorded() bool {
	return slices.Contains([]string{watchLines, ofRecording, ofBoth}, h.command())
}

// compareStories holds the three timelines against each other. The cluster and its
// snapshot must tell the same. A recording has seen more, and must have every leader
// that they know of, except while it was blind.
func (c Case) compareStories() []Statement {
	answers := map[string]Answer{}
	for _, answer := range c.Answers {
		answers[answer.command()] = answer
	}
	live, saved, recorded := answers["timeline"], answers[ofSnapshot], answers[ofRecording]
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
	exited := f.someRun("", func(run truth.Run) bool {
		return f.ShownEnded(run, saved.From.Add(slack)) && !f.ShownEnded(run, live.From)
	})
	if same == False && (f.SteadyWorker(between) == "" || exited) {
		same = NotKnown
	}
	if _, seen := tell(live, blindSpells(answers[watchLines])...); agrees == False && inOrder(seen, recordedLeaders) {
		agrees = NotKnown
	}
	return []Statement{
		{Answer: saved, Verdict: same, Claim: fmt.Sprintf("it tells %q, and the cluster %q", savedStory, story)},
		{Answer: recorded, Verdict: agrees, Claim: fmt.Sprintf("it has the leaders %v, and the cluster %v", recordedLeaders, leaders)},
	}
}

// blindSpells returns the times in which a watch could not see.
func blindSpells(watch Answer) (spells []truth.Span) {
	changes, _ := Changes(watch.Stdout) // That has been judged.
	for _, c := range changes {
		switch c.Type {
		case "Blind":
			spells = append(spells, truth.Span{From: c.blindSince(), To: truth.Forever()})
		case "Sighted":
			spells[len(spells)-1].To = c.Time
		}
	}
	return spells
}

// tell returns the changes of a timeline in words, and its leaders in order. It leaves out
// the changes in some spans.
func tell(timeline Answer, without ...truth.Span) (story, leaders []string) {
	changes, _ := Changes(timeline.Stdout) // That has been judged.
	for _, c := range changes {
		if slices.ContainsFunc(without, truth.At(c.Time).Overlaps) {
			continue
		}
		story = append(story, c.String())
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
