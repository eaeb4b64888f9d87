package electorlog

import (
	"cmp"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog/dialect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog/unwrap"
)

// maxRuns bounds the memory for one log, and maxLocks the time for one line.
const maxRuns, maxLocks = 20_000, 200

// judge gives each statement of a log to the runs that it is about.
type judge struct {
	// pod is the name of the log's own pod, if that is known.
	pod       string
	runs      []*tracker
	processes map[unwrap.Writer]*process
	// end is the latest time in the log.
	end time.Time
}

// process is what is known of one writer.
type process struct {
	// current has the latest run of each lock.
	current []*tracker
	// now is the time of its last dated line.
	now unwrap.Time
	// stopping is set once it was asked to stop, at stopAsked.
	stopping  bool
	stopAsked time.Time
}

// beginsRun reports whether a statement shows an election, without any other.
func (s *statement) beginsRun() bool {
	switch s.Event {
	case dialect.Mentioned, dialect.Stopped, dialect.ShuttingDown:
		return false
	}
	return !s.Event.IsCrash()
}

// beginFile notes that the lines so far are all of the present runs. A container that
// restarts begins a new file.
func (j *judge) beginFile() {
	for _, p := range j.processes {
		for _, r := range p.current {
			r.surelyUntil = r.Until
		}
	}
}

// take is called with the entries of a log, oldest first.
func (j *judge) take(e entry) error {
	p := j.processOf(e)
	if p == nil {
		return nil
	}
	if !e.at.At.IsZero() {
		p.now = e.at
	}
	if p.now.At.After(j.end) {
		j.end = p.now.At
	}
	if e.said != nil {
		if err := j.hear(p, e.writer, *e.said); err != nil {
			return err
		}
	}
	for _, r := range p.current {
		r.reach(p.now.At)
	}
	return nil
}

// processOf returns nil for a writer that has said nothing of interest yet.
func (j *judge) processOf(e entry) *process {
	if j.processes[e.writer] == nil && (e.said != nil && len(j.processes) < maxRuns || len(j.processes) == 0) {
		if j.processes == nil {
			j.processes = map[unwrap.Writer]*process{}
		}
		j.processes[e.writer] = &process{}
	}
	return j.processes[e.writer]
}

func (j *judge) hear(p *process, w unwrap.Writer, s statement) error {
	at := p.now.At
	stopping := p.stopping && at.Sub(p.stopAsked) <= maxRetryGap
	switch s.Event {
	case dialect.ShuttingDown:
		p.stopping, p.stopAsked = true, at
		return nil
	case dialect.Attempting, dialect.Acquired:
		p.stopping = false
	}

	runs := p.runsAbout(s, at)
	if len(runs) == 1 && runs[0].isFollowedBy(s, at) {
		runs[0].supersede(s)
		s.lock.Namespace, s.lock.Name = cmp.Or(s.lock.Namespace, runs[0].Lock.Namespace), cmp.Or(s.lock.Name, runs[0].Lock.Name)
		s.identity = cmp.Or(s.identity, runs[0].Identity)
		p.current = slices.DeleteFunc(p.current, func(r *tracker) bool { return r == runs[0] })
		runs = nil
	}
	if len(runs) == 0 && s.beginsRun() {
		if len(j.runs) == maxRuns || len(p.current) == maxLocks {
			return ErrTooManyRuns
		}
		r := &tracker{Run: Run{Process: w.Name, Pod: w.Pod, Container: w.Container}, podName: cmp.Or(w.Pod.Name, j.pod)}
		j.runs, p.current, runs = append(j.runs, r), append(p.current, r), []*tracker{r}
	}
	for _, r := range runs {
		if len(runs) == 1 {
			r.name(s)
		}
		r.ZoneAssumed = r.ZoneAssumed || p.now.NoZone
		r.apply(s, at, stopping)
	}
	return nil
}

// runsAbout returns the runs whose locks agree with what a statement names.
func (p *process) runsAbout(s statement, at time.Time) (runs []*tracker) {
	agree := func(a, b string) bool { return a == "" || b == "" || a == b }
	for _, r := range p.current {
		if agree(r.Lock.Name, s.lock.Name) && agree(r.Lock.Namespace, s.lock.Namespace) {
			runs = append(runs, r)
		}
	}
	switch {
	case len(runs) < 2:
	case s.lock.Name != "":
		return runs[:1]
	case s.Event.IsFailure():
		return slices.DeleteFunc(runs, func(r *tracker) bool { return r.isFollowedBy(s, at) })
	case s.Event == dialect.LastWord && slices.ContainsFunc(runs, func(r *tracker) bool { return r.Lost }):
		// The loss of any one lock ends the process, and says nothing of the others.
		return slices.DeleteFunc(runs, func(r *tracker) bool { return !r.Lost })
	}
	return runs
}

func (j *judge) finish() []Run {
	runs := make([]Run, len(j.runs))
	for i, r := range j.runs {
		r.settleCrash()
		if r.Lost && r.rejoins && !r.Crashed {
			r.LastLine = time.Time{}
		}
		r.YearAssumed, r.logEnd = unwrap.NoYear(j.end), j.end
		runs[i] = r.Run
	}
	return runs
}
