package truth

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Kind says what a replica logged.
type Kind string

// A replica logs Work or Idle at every Tick, and the rest as it happens.
const (
	Start   Kind = "start" // Detail is the node
	Work    Kind = "work"
	Idle    Kind = "idle"
	Lead    Kind = "lead"    // a term begins
	Stop    Kind = "stop"    // it was told that its term is over
	Failed  Kind = "failed"  // a request for the lock; Detail is the HTTP status, Timeout or NoConnection
	Sick    Kind = "sick"    // it failed a liveness probe
	Sigterm Kind = "sigterm" // it was asked to exit
	Crash   Kind = "crash"   // it is about to panic or fail, for a reason that is not the election
)

// The details of Failed, where no answer came.
const (
	Timeout      = "timeout"
	NoConnection = "no connection"
)

// Tick is how often a replica logs that it is alive.
const Tick = 100 * time.Millisecond

// Order is a fault that only the replica itself can bring about. It is given by
// making the file [Order.Path].
type Order string

// The first two hold for every run in the pod, until the file is removed.
const (
	Panic     Order = "panic"
	Fail      Order = "fail"       // exit with status 1
	FailProbe Order = "fail-probe" // for the rest of this run
	FillDisk  Order = "fill-disk"  // write more to the emptyDir than its limit
)

// Path returns the file that gives the order to a pod whose work log is in dir.
func (o Order) Path(dir, pod string) string { return filepath.Join(dir, pod+"."+string(o)) }

// Entry is a line of a work log.
type Entry struct {
	At time.Time `json:"at"`
	// Until is the time of the last tick, where a row of them was joined.
	Until  time.Time `json:"until,omitzero"`
	Kind   Kind      `json:"kind"`
	Detail string    `json:"detail,omitempty"`
}

// LogPath returns the file for the work log of a run that starts now.
func LogPath(dir, pod string, now time.Time) string {
	return filepath.Join(dir, fmt.Sprintf("%s.%d.work", pod, now.UnixNano()))
}

// Logs reads the work logs in a folder as they grow. It is not for concurrent use.
type Logs struct {
	Dir   string
	files map[string]*logFile
}

type logFile struct {
	run  Run
	read int
}

// Runs returns all that has been logged, in the order in which the runs started.
func (l *Logs) Runs() ([]Run, error) {
	paths, err := filepath.Glob(filepath.Join(l.Dir, "*.work"))
	if err != nil {
		return nil, err
	}
	if l.files == nil {
		l.files = map[string]*logFile{}
	}
	var runs []Run
	for _, path := range paths {
		if l.files[path] == nil {
			pod, _, _ := strings.Cut(filepath.Base(path), ".")
			l.files[path] = &logFile{run: Run{Pod: pod}}
		}
		file := l.files[path]
		if err := file.readOn(path); err != nil {
			return nil, fmt.Errorf("read %s: %w", path, err)
		}
		if len(file.run.Log) > 0 {
			runs = append(runs, Run{Pod: file.run.Pod, Log: slices.Clone(file.run.Log)})
		}
	}
	slices.SortFunc(runs, func(a, b Run) int { return a.Life().From.Compare(b.Life().From) })
	return runs, nil
}

func (f *logFile) readOn(path string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	// The last line may be half written.
	for line := range bytes.Lines(content[f.read : bytes.LastIndexByte(content, '\n')+1]) {
		var entry Entry
		if err := json.Unmarshal(line, &entry); err != nil {
			return err
		}
		f.run.add(entry)
		f.read += len(line)
	}
	return nil
}

// add joins ticks, unless the process stood still between them. A failed request or
// probe does not break the row.
func (r *Run) add(entry Entry) {
	i := len(r.Log) - 1
	for i >= 0 && (r.Log[i].Kind == Failed || r.Log[i].Kind == Sick) {
		i--
	}
	isTick := entry.Kind == Work || entry.Kind == Idle
	if isTick && i >= 0 && r.Log[i].Kind == entry.Kind && entry.At.Sub(r.Log[i].Span().To) <= 5*Tick {
		r.Log[i].Until = entry.At
		return
	}
	r.Log = append(r.Log, entry)
}

// Span is the time of the entry, or of its row of ticks.
func (e Entry) Span() Span {
	if e.Until.IsZero() {
		return At(e.At)
	}
	return Span{e.At, e.Until}
}
