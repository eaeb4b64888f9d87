package unwrap

import (
	"bytes"
	"maps"
	"slices"
)

const (
	// maxLine is how much of a line is looked at.
	maxLine = 16 << 10
	// neighbours is how many lines are unwrapped on each side of a wanted one, and at each
	// end of what a writer wrote.
	neighbours = 8
	// maxWriters is how many writers are followed at a time. A journal has a new one for
	// each process.
	maxWriters = 500
	// firstWriters is how many are unwrapped even without a wanted line.
	firstWriters = 20
)

// Lines unwraps a log that is written to it in pieces of any size. Taking a line apart is
// slow, so most lines are passed over. What is left shows when each writer began and ended,
// and what it said around each wanted line.
type Lines struct {
	// Wanted reports whether a line may matter.
	Wanted func(line []byte) bool
	// IsMessage reports whether a line without a header is a record of its own.
	IsMessage func(Record) bool
	// Emit receives the records, those of one writer in the order of their lines.
	Emit func(Record)

	streams map[string]*stream
	// writers counts those so far.
	writers int
	// unfinished is the start of a line that has not ended yet.
	unfinished []byte
}

// stream is the lines of one writer.
type stream struct {
	joiner
	// skipped has the last lines that were passed over, as a ring that ends before count.
	skipped [neighbours]rawLine
	count   int
	// toTake is how many more lines are unwrapped, wanted or not.
	toTake    int
	hadWanted bool
	// early is set for one of the firstWriters.
	early bool
	// partial has the parts so far of a line of a CRI file, for stdout and stderr.
	partial [2][]byte
}

// rawLine is a line without its writer's name.
type rawLine struct {
	text []byte
	// prefixTime is the text before that name, and at the time that an export gives.
	prefixTime []byte
	at         Time
}

// Write never fails.
func (l *Lines) Write(text []byte) (int, error) {
	for line := range bytes.Lines(text) {
		ended := line[len(line)-1] == '\n'
		if len(l.unfinished) > 0 || !ended {
			l.unfinished = appendUpToLimit(l.unfinished, line)
			line = l.unfinished
		}
		if ended {
			l.line(line)
			l.unfinished = l.unfinished[:0]
		}
	}
	return len(text), nil
}

// Add takes an entry of an export, which states its writer and time apart from its text.
func (l *Lines) Add(w Writer, at Time, text string) {
	s := l.streamOf([]byte(w.Pod.Namespace+" "+w.Name), func() Writer { return w })
	for line := range bytes.Lines([]byte(text)) {
		l.take(s, rawLine{text: trimLine(line), at: at})
	}
}

// Flush ends the log. The next line begins another.
func (l *Lines) Flush() {
	if len(l.unfinished) > 0 {
		l.line(l.unfinished)
	}
	l.flushStreams(func(*stream) bool { return true })
	l.unfinished, l.writers = nil, 0
}

func (l *Lines) flushStreams(which func(*stream) bool) {
	for _, key := range slices.Sorted(maps.Keys(l.streams)) {
		if s := l.streams[key]; which(s) {
			for _, text := range s.partial {
				l.take(s, rawLine{text: text})
			}
			if s.hadWanted || s.early {
				s.takeSkipped()
			}
			s.end()
			delete(l.streams, key)
		}
	}
}

func (l *Lines) line(text []byte) {
	prefixTime, name, text := cutWriter(trimLine(text), l.knows)
	s := l.streamOf(name, func() Writer { return newWriter(string(name)) })
	if text, whole := s.joinPartial(text); whole {
		l.take(s, rawLine{text: text, prefixTime: prefixTime})
	}
}

func (l *Lines) knows(name []byte) bool { return l.streams[string(name)] != nil }

func (l *Lines) streamOf(key []byte, writer func() Writer) *stream {
	if s := l.streams[string(key)]; s != nil {
		return s
	}
	if len(l.streams) >= maxWriters {
		l.flushStreams(func(s *stream) bool { return !s.hadWanted || len(l.streams) > maxWriters/2 })
	}
	if l.streams == nil {
		l.streams = map[string]*stream{}
	}
	s := &stream{joiner: joiner{writer: writer(), isMessage: l.IsMessage, emit: l.Emit}}
	if l.writers < firstWriters {
		s.early, s.toTake = true, neighbours
	}
	l.streams[string(key)], l.writers = s, l.writers+1
	return s
}

func (l *Lines) take(s *stream, line rawLine) {
	if len(line.text) == 0 {
		return
	}
	if l.Wanted(line.text) {
		s.takeSkipped()
		s.toTake, s.hadWanted = neighbours, true
	}
	if s.toTake == 0 {
		s.skip(line)
	} else if s.join(line) {
		s.toTake--
	}
}

func (s *stream) skip(line rawLine) {
	if line.text[0] == '\t' { // A stack trace would push out the lines that have a time.
		return
	}
	slot := &s.skipped[s.count%neighbours]
	slot.text, slot.prefixTime, slot.at = append(slot.text[:0], line.text...), append(slot.prefixTime[:0], line.prefixTime...), line.at
	s.count++
}

func (s *stream) takeSkipped() {
	if s.count > neighbours {
		s.end() // The next line does not follow the open record.
	}
	for i := max(0, s.count-neighbours); i < s.count; i++ {
		s.join(s.skipped[i%neighbours])
	}
	s.count = 0
}

// joinPartial returns a line once it is whole.
func (s *stream) joinPartial(line []byte) (joined []byte, whole bool) {
	name, text, partial := criParts(line)
	held := &s.partial[0]
	if string(name) == "stderr" {
		held = &s.partial[1]
	}
	switch {
	case name == nil, !partial && len(*held) == 0:
		return line, true
	case len(*held) == 0:
		*held = appendUpToLimit(nil, line)
	default:
		*held = appendUpToLimit(*held, text)
	}
	if partial {
		return nil, false
	}
	joined, *held = *held, nil
	return joined, true
}

func appendUpToLimit(line, more []byte) []byte {
	return append(line, more[:min(len(more), maxLine-len(line))]...)
}

func trimLine(line []byte) []byte {
	return bytes.TrimRight(line[:min(len(line), maxLine)], "\r\n")
}
