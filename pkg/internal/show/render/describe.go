package render

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/diagnose"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Description is all that describe says of one election.
type Description struct {
	Election      *election.Election
	Standbys      []election.Holder
	StandbysKnown bool
	Events        []*snapshot.Event
	EventsKnown   bool
	// Terms are those that the evidence shows, oldest first.
	Terms    []*history.Term
	Findings []diagnose.Finding
	// Doctor is the command that checks more.
	Doctor string
	// Plan is how yield would move it with the command Yield. If it is nil, Refusal
	// says why not.
	Plan           *plan.Plan
	Yield, Refusal string
}

// Describe writes d in the manner of kubectl describe.
func Describe(w io.Writer, palette Palette, d Description) error {
	e, f := d.Election, newFields(w, palette, len("  Preferred:   "))
	f.add("Name", Strong, e.Name)
	f.add("Namespace", Plain, e.Namespace)
	f.add("State", ToneOf(e.State), string(e.State))
	if leader := e.Leader(); leader != nil {
		f.add("Leader", Plain, placed(*leader))
	}
	f.add("Notes", Caution, e.Notes...)
	if e.State != election.Heartbeat && !e.Unread() {
		f.add("Standbys", Plain, standbyList(d.Standbys, d.StandbysKnown)...)
	}
	for _, l := range e.Locks {
		if !e.Unread() {
			f.lock(e, l)
		}
	}
	if e.State == election.Heartbeat {
		return f.out.Flush()
	}

	f.add("Last Leaders", Plain, termLines(d.Terms)...)
	f.events(d)
	if len(d.Findings) == 0 {
		f.add("Findings", Plain, none+" in what was read; to check more: "+d.Doctor)
	} else {
		fmt.Fprintln(f.out, "Findings:")
		if err := Findings(f.out, palette, "  ", d.Findings); err != nil {
			return err
		}
	}
	if d.Plan == nil {
		f.add("To move it", Plain, "yield would refuse: "+d.Refusal)
	} else {
		f.add("To move it", Plain, d.Yield, "which would "+d.Plan.Action())
	}
	f.add("Summary", ToneOf(e.State), summary(e)) // The top has often left the screen.
	return f.out.Flush()
}

func summary(e *election.Election) string {
	state := fmt.Sprintf("%s is %s", e.Key, e.State)
	switch {
	case e.Leader() != nil:
		return state + ", and " + e.Leader().Name() + " leads"
	case e.HolderEnded():
		return state + ", but " + e.Primary().Who.Trouble()
	case e.State == election.SplitBrain, e.State == election.Disputed:
		first, second := e.Sides()
		return fmt.Sprintf("%s, between %s and %s", state, HolderName(e, first), HolderName(e, second))
	}
	return state + ", and no leader is known"
}

func (f fields) lock(e *election.Election, l *election.Lock) {
	title := l.Key().String()
	if e.Stale(l) {
		title += " (stale)"
	}
	f.add("Lock", Strong, title)
	f.add("  Format", Plain, string(l.Format))
	if l.Err != nil {
		return
	}
	f.add("  Holder", Plain, cmp.Or(l.Holder, none))
	f.add("  Holder Key", Plain, l.HolderKey)
	f.add("  Preferred", Plain, l.PreferredHolder)
	if e.State != election.Heartbeat {
		f.holder(l.Who)
	}
	if age, known := l.Age(); known {
		by := map[election.Source]string{
			election.SourceObserved: "as observed", election.SourceServer: "by the API server's clock", election.SourceHolder: "by the holder's own clock",
		}
		f.add("  Renewed", Plain, fmt.Sprintf("%s ago, %s (%s)", election.Span(age), by[l.Source], l.Renewed.UTC().Format(time.RFC3339)))
	}
	if held := heldFor(l); held != "" {
		f.add("  Held For", Plain, held)
	}
	if l.Expires() {
		f.add("  Duration", Plain, termLength(l))
	} else {
		f.add("  Duration", Plain, "as long as the holder's pod lasts")
	}
	if l.Counted {
		f.add("  Transitions", Plain, transitions(l))
	}
	if l.OffersHandover() {
		f.add("  Handover", Good, "the holder can pass the lock to a standby when yield asks, without a restart")
	}
}

func (f fields) holder(h election.Holder) {
	switch {
	case h.PodKey.Name != "" && h.Condition != election.Healthy:
		f.add("  Pod", Caution, fmt.Sprintf("%s (%s)", h.PodKey, h.Condition))
	case h.PodKey.Name != "":
		f.add("  Pod", Plain, h.PodKey.String())
	case h.Match == election.Ambiguous:
		lines := []string{"ambiguous"}
		for _, pod := range h.Pods {
			lines = append(lines, pod.String())
		}
		f.add("  Pod", Caution, lines...)
	case h.Match == election.Unresolved, h.Match == election.NodeOnly:
		f.add("  Pod", Plain, "not found; the holder may run outside the cluster")
	case h.Match == election.NotChecked:
		f.add("  Pod", Plain, unknown)
	}
	f.add("  Evidence", Plain, h.Evidence)
	f.add("  Node", Plain, h.Node)
	f.add("  Zone", Plain, h.Zone)
	f.add("  Workload", Plain, h.Workload.String())
	f.add("  Revision", Plain, h.Revision)
}

// termLines describes the last few terms before the present one, the latest first.
func termLines(terms []*history.Term) (lines []string) {
	const most = 5
	for _, t := range slices.Backward(terms) {
		if t.Current || len(lines) == most {
			continue
		}
		line := t.Holder.Name()
		if t.Began {
			line += " from " + t.First.UTC().Format(time.RFC3339)
		}
		if t.End != nil && !t.End.At.IsZero() {
			line += " until " + t.End.At.UTC().Format(time.RFC3339)
		}
		lines = append(lines, line+": "+t.Outcome())
	}
	return lines
}

func (f fields) events(d Description) {
	const most = 10
	lines := []string{none}
	if !d.EventsKnown {
		lines = []string{unknown}
	}
	if n := len(d.Events); n > most {
		lines, d.Events = []string{fmt.Sprintf("%d earlier Events are not shown", n-most)}, d.Events[n-most:]
	} else if n > 0 {
		lines = nil
	}
	for _, event := range d.Events {
		line := event.Message
		if event.Count > 1 {
			line += fmt.Sprintf(" (x%d)", event.Count)
		}
		if now := d.Election.Primary().Now; !now.IsZero() && !event.Last.IsZero() {
			line = fmt.Sprintf("%s ago: %s", election.Span(max(now.Sub(event.Last), 0)), line)
		}
		if len(d.Election.Locks) > 1 {
			line += " [" + strings.ToLower(string(event.Lock.Kind)) + "]"
		}
		lines = append(lines, line)
	}
	f.add("Events", Plain, lines...)
}
