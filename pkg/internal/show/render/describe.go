package render

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/diagnose"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/shell"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Description is what describe goes by.
type Description struct {
	*election.Answer
	Diagnosis diagnose.Result
	Kubectl   shell.Kubectl
	// Command returns one of the plugin's that reads the same cluster or files.
	Command func(namespace string, args ...string) string
}

// Write writes each election in the manner of kubectl describe.
func (d Description) Write(w io.Writer, palette Palette) error {
	f, past := newFields(w, palette, len("  Preferred:   ")), history.NewPast(d.Answer)
	for i, e := range d.Elections {
		if i > 0 {
			fmt.Fprintln(f.out)
		}
		d.present(f, e)
		if e.State != election.Heartbeat {
			f.add("Last Leaders", Plain, termLines(past.Story(e).Terms)...)
			f.add("Events", Plain, d.eventLines(e)...)
			d.findings(f, e)
			f.add("To move it", Plain, d.howToMove(e)...)
			f.add("Summary", ToneOf(e.State), summary(e)) // The top has often left the screen.
		}
	}
	return f.out.Flush()
}

func (d Description) present(f fields, e *election.Election) {
	f.add("Name", Strong, e.Name)
	f.add("Namespace", Plain, e.Namespace)
	f.add("State", ToneOf(e.State), string(e.State))
	if leader := e.Leader(); leader != nil {
		f.add("Leader", Plain, placed(*leader))
	}
	f.add("Notes", Caution, e.Notes...)
	if e.Unread() {
		return
	}
	if e.State != election.Heartbeat {
		f.add("Standbys", Plain, standbyList(d.PodIndex.Standbys(e, e.Primary()))...)
	}
	for _, l := range e.Locks {
		f.lock(e, l)
	}
}

func (d Description) findings(f fields, e *election.Election) {
	findings := d.Diagnosis.About(e)
	if len(findings) == 0 {
		f.add("Findings", Plain, none+" in what was read; to check more: "+d.Command(e.Namespace, "doctor", e.Name))
		return
	}
	fmt.Fprintln(f.out, "Findings:")
	writeFindings(f.out, f.palette, "  ", findings...)
}

func (d Description) howToMove(e *election.Election) []string {
	const refuses = "yield would refuse: "
	if e.Unread() {
		return []string{refuses + "its lock is not in the files"}
	}
	p, err := plan.New(e, d.PodIndex, "", plan.Options{Kubectl: d.Kubectl})
	var refusal *plan.RefusalError
	if errors.As(err, &refusal) { // It has no other errors.
		return []string{refuses + refusal.Reason}
	}
	return []string{d.Kubectl.Line(e.Namespace, "leader", "yield", e.Name), "which would " + p.Action()}
}

func summary(e *election.Election) string {
	state := fmt.Sprintf("%s is %s", e, e.State)
	switch {
	case e.Leader() != nil:
		return state + ", and " + e.Leader().Name() + " leads"
	case e.HolderEnded():
		return state + ", but " + e.Primary().Who.Trouble()
	case e.State == election.SplitBrain, e.State == election.Disputed:
		first, second := e.Sides()
		return fmt.Sprintf("%s, between %s and %s", state, e.HolderName(first), e.HolderName(second))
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
	f.add("  Held For", Plain, heldFor(l))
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
		f.add("  Pod", Caution, slices.Concat([]string{"ambiguous"}, report.Each(h.Pods, (*snapshot.Pod).String))...)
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
		line := t.Name()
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

func (d Description) eventLines(e *election.Election) []string {
	const most = 10
	events, lines := d.PodIndex.Events(e), []string{none}
	if !d.Snapshot.Covers(snapshot.Events, e.Namespace) {
		lines = []string{unknown}
	}
	if n := len(events); n > most {
		lines, events = []string{fmt.Sprintf("%d earlier Events are not shown", n-most)}, events[n-most:]
	} else if n > 0 {
		lines = nil
	}
	for _, event := range events {
		line := event.Message
		if event.Count > 1 {
			line += fmt.Sprintf(" (x%d)", event.Count)
		}
		if now := e.Primary().Now; !now.IsZero() && !event.Last.IsZero() {
			line = fmt.Sprintf("%s ago: %s", election.Span(max(now.Sub(event.Last), 0)), line)
		}
		if len(e.Locks) > 1 {
			line += " [" + strings.ToLower(string(event.Lock.Kind)) + "]"
		}
		lines = append(lines, line)
	}
	return lines
}
