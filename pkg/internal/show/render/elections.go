package render

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// ElectionTable is the output of ls. Where an election's locks disagree, a cell
// has a value for each, in the order of the column LOCK.
type ElectionTable struct{ Contexts, Namespaces, Wide, NoHeaders bool }

// Stream returns the writer of the table. On a narrow terminal it leaves out what matters
// least, unless Wide asks for everything.
func (t ElectionTable) Stream(w io.Writer, palette Palette) *TableStream {
	stream := &TableStream{
		Out: w, Palette: palette, NoHeaders: t.NoHeaders, Spare: []string{"TRANSITIONS", "LOCK"}, NarrowFirst: "LEADER",
		Headers: []string{"CONTEXT", "NAMESPACE", "NAME", "LOCK", "LEADER", "RENEWED", "TRANSITIONS", "STATE"},
	}
	if t.Wide {
		stream.Palette.Width, stream.Headers = 0, append(stream.Headers, "NODE", "ZONE", "WORKLOAD", "HELD FOR", "DURATION", "IDENTITY")
	}
	if !t.Contexts {
		stream.Omit = append(stream.Omit, "CONTEXT")
	}
	if !t.Namespaces {
		stream.Omit = append(stream.Omit, "NAMESPACE")
	}
	return stream
}

// Row returns the row of an election.
func (t ElectionTable) Row(context string, e *election.Election) []Cell {
	row := Cells(context, e.Namespace, e.Name)
	if !e.Unread() && (e.Troubled() || e.HolderEnded()) {
		for i := range row {
			row[i].Tone = Strong
		}
	}
	add := func(locks []*election.Lock, value func(*election.Lock) string) {
		text := unknown
		if !e.Unread() {
			text = strings.Join(report.Each(locks, func(l *election.Lock) string { return cmp.Or(value(l), blank(l)) }), ",")
		}
		row = append(row, Cell{Text: text})
	}
	shown := e.Locks
	if !slices.ContainsFunc(shown, func(l *election.Lock) bool { return l.Holder != shown[0].Holder || l.Status != shown[0].Status }) {
		shown = shown[:1]
	}
	add(e.Locks, func(l *election.Lock) string { return string(l.Kind) })
	add(shown, func(l *election.Lock) string { return t.leader(e, l) })
	add(shown, renewed)
	add(shown, transitions)
	row = append(row, Cell{string(e.State), ToneOf(e.State)})
	if t.Wide {
		add(shown, func(l *election.Lock) string { return l.Who.Node })
		add(shown, func(l *election.Lock) string { return l.Who.Zone })
		add(shown, func(l *election.Lock) string { return l.Who.Workload.String() })
		add(shown, heldFor)
		add(shown, termLength)
		add(shown, func(l *election.Lock) string { return shortHolder(l.Holder) })
	}
	return row
}

// shortHolder cuts an identity that is longer than real ones are. Anyone who may
// write a lock chooses it, and -o json has it whole.
func shortHolder(identity string) string {
	const longest = 120
	if len(identity) <= longest {
		return identity
	}
	return abridge(identity, longest)
}

// blank tells a detail that there is not from one that could not be found out.
func blank(l *election.Lock) string {
	switch l.Who.Match {
	case election.NotChecked, election.Unresolved, election.Ambiguous, election.Vanished:
		if l.Format != lock.FormatHeartbeat {
			return unknown
		}
	}
	if l.Err != nil {
		return unknown
	}
	return none
}

func (t ElectionTable) leader(e *election.Election, l *election.Lock) string {
	name := shortHolder(cmp.Or(e.HolderName(l), none))
	if l.Err != nil {
		name = unknown
	}
	switch {
	case e.Stale(l):
		return name + " (stale)"
	case e.State == election.Heartbeat:
		return name
	case l.Status == election.LockExpired:
		return fmt.Sprintf("%s (was %s)", none, name)
	}
	if mark := t.mark(l); mark != "" {
		return fmt.Sprintf("%s (%s)", name, mark)
	}
	return name
}

// mark says what is odd about a holder. Without Wide, nodes are not always read, so it
// keeps to what always is.
func (t ElectionTable) mark(l *election.Lock) string {
	h := l.Who
	condition := h.Condition
	if !t.Wide && l.Expires() && condition == election.Unreachable {
		if condition = election.Healthy; h.Pod.Terminating() {
			condition = election.Terminating
		}
	}
	switch {
	case condition != election.Healthy && l.Expires() && l.Status == election.LockLive:
		return fmt.Sprintf("%s, takeover in %s", condition, election.Span(l.Remaining()))
	case condition != election.Healthy:
		return string(condition)
	case h.Match == election.Ambiguous:
		return "ambiguous"
	case h.Match == election.Unresolved:
		return "unresolved"
	case h.Match == election.NodeOnly:
		return "node"
	}
	return ""
}

func renewed(l *election.Lock) string {
	if age, known := l.Age(); known {
		return election.Span(age)
	}
	if l.Status == election.LockUnknown {
		return unknown
	}
	return none
}

func transitions(l *election.Lock) string {
	switch {
	case l.Counted:
		return strconv.Itoa(l.Transitions)
	case l.Err != nil:
		return unknown
	}
	return none
}

func heldFor(l *election.Lock) string {
	if acquired := l.Acquired(); l.Status == election.LockLive && l.Who.Match != election.Placeholder && !acquired.IsZero() && !l.Now.IsZero() {
		return election.Span(max(l.Now.Sub(acquired), 0))
	}
	return ""
}

func termLength(l *election.Lock) string {
	if l.Duration == 0 || !l.Expires() {
		return ""
	}
	return election.Span(l.Duration)
}

// Names returns an election's locks as kubectl's -o name prints them. They can be given
// back as NAMEs, and to kubectl.
func Names(e *election.Election) (names []string) {
	if e.Unread() {
		return []string{"election/" + e.Name}
	}
	for _, l := range e.Locks {
		kind := snapshot.ResourceOf(l.Kind).GroupVersionKind().GroupKind()
		names = append(names, strings.ToLower(kind.String())+"/"+e.Name)
	}
	return names
}
