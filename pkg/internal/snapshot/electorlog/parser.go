package electorlog

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

const (
	// maxLine is how much of a line is looked at.
	maxLine = 16 << 10
	// maxRuns bounds the memory for one log, and maxLocks the time for one line.
	maxRuns, maxLocks = 20_000, 200
)

// ErrTooManyRuns says that a log is past the limit.
var ErrTooManyRuns = errors.New("the log has more than the limit of 20,000 starts of an elector, or 200 locks in one process; give a part of it, as with tail")

// Parser takes a log in pieces of any size; large ones are faster. Set the fields that are known, write
// the log, and call Runs.
type Parser struct {
	// Source, Pod and Container are as in Run.
	Source    string
	Pod       types.NamespacedName
	Container string

	runs []*Run
	// current has the latest run of each lock, by process.
	current map[string][]*Run
	// partial is the start of a line that has not ended yet.
	partial []byte
	err     error
}

// Parse returns the runs in a short log, such as a termination message.
func Parse(text string) []Run {
	var p Parser
	_, _ = p.Write([]byte(text)) // What fits the limits is still true.
	return p.Runs()
}

// Write fails only with ErrTooManyRuns.
func (p *Parser) Write(text []byte) (int, error) {
	size := len(text)
	if len(p.partial) > 0 {
		rest, after, ended := bytes.Cut(text, []byte("\n"))
		if p.hold(rest); !ended {
			return size, p.err
		}
		p.lines(p.partial)
		p.partial, text = p.partial[:0], after
	}
	end := bytes.LastIndexByte(text, '\n') + 1
	p.lines(text[:end])
	p.hold(text[end:])
	return size, p.err
}

func (p *Parser) hold(text []byte) {
	p.partial = append(p.partial, text[:min(len(text), maxLine-len(p.partial))]...)
}

// Runs ends the log, and returns its runs in the order in which they began.
func (p *Parser) Runs() []Run {
	p.lines(p.partial)
	p.partial = nil
	runs := make([]Run, len(p.runs))
	for i, r := range p.runs {
		runs[i] = *r
	}
	return runs
}

// lines takes whole lines.
func (p *Parser) lines(text []byte) {
	for line := range linesWithPhrases(text) {
		if p.err == nil {
			p.line(line[:min(len(line), maxLine)])
		}
	}
	p.noteLastLines(text)
}

func (p *Parser) line(raw []byte) {
	text := unwrap(raw)
	l, ok := parseLine(text)
	if !ok {
		return
	}
	at := timeOf(text)
	for _, r := range p.runsFor(string(replicaOf(raw)), l) {
		r.apply(l, at)
	}
}

// runsFor returns the runs that a line is about, and begins one if need be.
func (p *Parser) runsFor(process string, l line) []*Run {
	agree := func(a, b string) bool { return a == "" || b == "" || a == b }
	var fitting []*Run
	for _, r := range p.current[process] {
		if agree(r.Lock.Name, l.lock.Name) && agree(r.Lock.Namespace, l.lock.Namespace) {
			fitting = append(fitting, r)
		}
	}
	switch {
	case len(fitting) == 0 && l.kind == stopped:
		return nil
	case len(fitting) == 0:
		return p.begin(process, l.lock)
	case l.lock.Namespace == "" && l.kind == lost && len(fitting) > 1:
		return nil // The loss of any one lock ends the process.
	case l.lock.Namespace == "":
		return fitting
	}
	r := fitting[0]
	if l.kind == attempting && r.Led && !r.ended {
		// It has restarted, so the lines before this one may be of either process.
		r.Until = cmp.Or(r.LastFailure, r.Acquired)
	}
	if l.kind == attempting || l.kind == acquired && r.Led || l.kind == requestFailed && r.Lost {
		r.ended = true
		p.current[process] = slices.DeleteFunc(p.current[process], func(other *Run) bool { return other == r })
		return p.begin(process, l.lock)
	}
	r.Lock = cloneName(l.lock)
	return fitting[:1]
}

func (p *Parser) begin(process string, lock types.NamespacedName) []*Run {
	if len(p.runs) == maxRuns || len(p.current[process]) == maxLocks {
		p.err = ErrTooManyRuns
		return nil
	}
	r := &Run{Lock: cloneName(lock), Source: p.Source, Process: process, Pod: p.Pod, Container: p.Container}
	if name, ok := strings.CutPrefix(process, "pod/"); ok {
		r.Pod.Name, r.Container, _ = strings.Cut(name, "/")
	}
	if p.current == nil {
		p.current = map[string][]*Run{}
	}
	p.runs, p.current[process] = append(p.runs, r), append(p.current[process], r)
	return []*Run{r}
}

// cloneName frees the line that a name is a part of.
func cloneName(name types.NamespacedName) types.NamespacedName {
	return types.NamespacedName{Namespace: strings.Clone(name.Namespace), Name: strings.Clone(name.Name)}
}

// noteLastLines extends each run to the last dated line of its process.
func (p *Parser) noteLastLines(text []byte) {
	// A stack trace has no times, and looking for one is slow.
	const maxUndated = 50
	tries := map[string]int{}
	for left := len(p.current); left > 0 && len(text) > 0; {
		start := bytes.LastIndexByte(text[:len(text)-1], '\n') + 1
		line := text[start:min(len(text), start+maxLine)]
		text = text[:start]
		process := replicaOf(line)
		runs := p.current[string(process)]
		if runs == nil || tries[string(process)] >= maxUndated {
			continue
		}
		n := tries[string(process)] + 1
		if at := timeOf(unwrap(line)); !at.IsZero() {
			for _, r := range runs {
				r.reach(at)
			}
			n = maxUndated
		}
		if tries[string(process)] = n; n == maxUndated {
			left--
		}
	}
}
