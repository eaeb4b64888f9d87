package electorlog

import (
	"cmp"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog/dialect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog/unwrap"
)

// maxHeld is how many lines of an elector wait to be put in order. Past it, they are judged
// in the order in which they come.
const maxHeld = 20_000

// The errors for a log that is past a limit.
var (
	ErrTooManyRuns = errors.New("the log has more than the limit of 20,000 starts of an elector, or 200 locks in one process; give a part of it, as with tail")
	ErrUnsorted    = errors.New("the log is newest first, and has more than the limit of 20,000 lines of an elector; reverse it, as with tac")
)

// Parser takes a log in pieces of any size. Set the fields that are known, write the log,
// and call Runs.
type Parser struct {
	// Source, Pod and Container are as in Run.
	Source    string
	Pod       types.NamespacedName
	Container string

	lines unwrap.Lines
	// file is the one being read, and files has the earlier ones. held counts their statements.
	file  file
	files []file
	held  int
	// recent has statements by the text of their records, since an elector that fails repeats itself.
	recent map[recordText]*statement
	judge  judge
	err    error
}

// file is what waits to be judged of one file of a log.
type file struct {
	entries  []entry
	calendar unwrap.Calendar
}

// entry is a record. Of one that is not an elector's, only the writer and the time are kept.
type entry struct {
	writer unwrap.Writer
	at     unwrap.Time
	said   *statement
}

// Parse returns the runs in a short log, such as a termination message.
func Parse(text string) []Run {
	var p Parser
	_, _ = p.Write([]byte(text)) // What fits the limits is still true.
	return p.Runs()
}

// Write fails only for a log that is past a limit.
func (p *Parser) Write(text []byte) (int, error) {
	n, _ := p.unwrapper().Write(text)
	return n, p.err
}

// Add is Write for an entry of an export, which states its writer and time apart from its text.
func (p *Parser) Add(w unwrap.Writer, at unwrap.Time, text string) error {
	p.unwrapper().Add(w, at, text)
	return p.err
}

func (p *Parser) unwrapper() *unwrap.Lines {
	if p.lines.Emit == nil {
		p.lines = unwrap.Lines{Wanted: dialect.Mentions, IsMessage: isMessage, Emit: p.record}
	}
	return &p.lines
}

// EndFile ends one of the rotated files of a log, which may come in any order. It reports
// whether the log has lines of an election so far.
func (p *Parser) EndFile() bool {
	p.unwrapper().Flush()
	p.file.putInOrder()
	p.files, p.file = append(p.files, p.file), file{}
	return len(p.judge.runs) > 0 || slices.ContainsFunc(p.files, func(f file) bool {
		return slices.ContainsFunc(f.entries, func(e entry) bool { return e.said != nil && e.said.beginsRun() })
	})
}

// Runs ends the log, and returns its runs in the order in which they began.
func (p *Parser) Runs() []Run {
	p.EndFile()
	p.judgeFiles()
	runs := p.judge.finish()
	for i := range runs {
		r := &runs[i]
		r.Source = p.Source
		if r.Pod.Name == "" || r.Pod.Name == p.Pod.Name {
			r.Pod = types.NamespacedName{Namespace: cmp.Or(r.Pod.Namespace, p.Pod.Namespace), Name: p.Pod.Name}
			r.Container = cmp.Or(r.Container, p.Container)
		}
	}
	return runs
}

// Err returns the error of a log that is past a limit. Runs then has only its first part.
func (p *Parser) Err() error { return p.err }

func (p *Parser) record(r unwrap.Record) {
	e := entry{r.Writer, r.Time, p.statementOf(r)}
	if p.err != nil || e.said == nil && e.at.At.IsZero() {
		return
	}
	p.file.entries = append(p.file.entries, e)
	if e.said != nil {
		p.held++
	}
	const entriesPerStatement = 4
	if p.held <= maxHeld && len(p.file.entries) <= entriesPerStatement*maxHeld {
		return
	}
	if p.file.putInOrder() {
		p.err = ErrUnsorted
		return
	}
	p.files, p.file.entries = append(p.files, p.file), nil
	p.judgeFiles()
}

// putInOrder completes the times, and reports whether it had to reverse the entries.
func (f *file) putInOrder() (reversed bool) {
	var times []*unwrap.Time
	for i := range f.entries {
		if at := &f.entries[i].at; !at.At.IsZero() {
			times = append(times, at)
		}
	}
	f.calendar.Complete(times)
	if reversed = unwrap.NewestFirst(times); reversed {
		slices.Reverse(f.entries)
	}
	return reversed
}

func (f file) start() unwrap.Time {
	if i := slices.IndexFunc(f.entries, func(e entry) bool { return !e.at.At.IsZero() }); i >= 0 {
		return f.entries[i].at
	}
	return unwrap.Time{}
}

// isCopyOf reports whether a bundle has one file in two places.
func (f file) isCopyOf(other file) bool {
	return slices.EqualFunc(f.entries, other.entries, func(a, b entry) bool { return a.at == b.at && !a.at.At.IsZero() })
}

func (p *Parser) judgeFiles() {
	slices.SortStableFunc(p.files, func(a, b file) int { return a.start().At.Compare(b.start().At) })
	p.judge.pod = p.Pod.Name
	for _, f := range slices.CompactFunc(p.files, file.isCopyOf) {
		p.judge.beginFile()
		for _, e := range f.entries {
			if p.err == nil {
				p.err = p.judge.take(e)
			}
		}
	}
	p.files, p.held = nil, 0
}

// recordText is all that decides what a failed request says.
type recordText struct{ caller, message, err, lock string }

func (p *Parser) statementOf(r unwrap.Record) *statement {
	const mostRecent = 100
	text := recordText{r.Caller, r.Message, dialect.ErrorField(r), r.Field("lock")}
	alone := len(r.Loose)+len(r.Exceptions) == 0 && !r.Row
	if said := p.recent[text]; said != nil && alone {
		return said
	}
	said := recognise(r)
	if said != nil && said.Event.IsFailure() && alone {
		if len(p.recent) == mostRecent || p.recent == nil {
			p.recent = map[recordText]*statement{}
		}
		p.recent[text] = said
	}
	return said
}
