package dump

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog/dialect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog/unwrap"
)

var (
	// dumpLine is a line that a dump has, and a log only if it prints an object.
	dumpLine = regexp.MustCompile("(?m)^[> `-]*(apiVersion:|kind:|\\{\\s*$|\\[?\\{\\s*\"(apiVersion|kind|items|type)\"|(NAMESPACE|NAME|LAST) +[A-Z]{2}|Name:  )")
	// logHeading is that of kubectl cluster-info dump.
	logHeading = regexp.MustCompile(`START logs for container (\S+) of pod ([^/]+)/(\S+)`)
	// pastedDump shows that the objects beside a log are what kubectl printed.
	pastedDump = regexp.MustCompile(`(?m)\b(kubectl|oc|k) (\S+ ){0,4}(get|describe) |^[> -]*"?(items"?:|kind"?: "?(List|Lease)\b)| HOLDER |holderIdentity\\?"?:|Holder Identity:|^==== START logs`)
)

// isLog goes by the beginning of a file.
func isLog(head []byte) bool {
	if bytes.HasPrefix(head, logsStart) {
		return false
	}
	if exportOf(head) != nil {
		return true
	}
	if at := dumpLine.FindIndex(head); at != nil {
		return hasLogLine(head[:at[0]], unwrap.HasTime) && !pastedDump.Match(head)
	}
	return hasLogLine(head, unwrap.HasTime) || hasLogLine(head, dialect.Mentions)
}

func hasLogLine(text []byte, is func(line []byte) bool) bool {
	for line := range bytes.Lines(text) {
		if is(unquote(line)) {
			return true
		}
	}
	return false
}

// newLog returns a parser for a log, whose path or heading may name its pod.
func (s *source) newLog(heading string) *electorlog.Parser {
	p := &electorlog.Parser{Source: s.name, Pod: s.origin.Pod, Container: s.origin.Container}
	if match := logHeading.FindStringSubmatch(heading); match != nil {
		p.Pod, p.Container = snapshot.Key{Namespace: match[2], Name: match[3]}, match[1]
	}
	return p
}

// readLog takes a file that is a log and nothing else.
func (s *source) readLog(text *bufio.Reader) error {
	p := s.sharedLog()
	err := writeLog(p, text)
	if found := p.EndFile(); err == nil && !found {
		return fmt.Errorf("%w. The electors that are known are %s", errQuietLog, strings.Join(dialect.Names(), ", "))
	}
	return cmp.Or(err, p.Err())
}

// logKey tells the logs apart: by their container if a path names it, or else by their stream.
type logKey struct {
	pod               snapshot.Key
	container, stream string
	previous          bool
}

// sharedLog returns the parser that the files of one log share.
func (s *source) sharedLog() *electorlog.Parser {
	name := cmp.Or(s.origin.Stream, s.name)
	key := logKey{stream: name}
	if pod := s.origin.Pod; pod.Name != "" {
		key, name = logKey{pod: pod, container: s.origin.Container, previous: s.origin.Previous}, "the log of pod "+pod.Name
		if key.previous {
			name = "the previous log of pod " + pod.Name
		}
	}
	p, shared := s.logs[key]
	if !shared {
		p = s.newLog("")
		s.logs[key], s.logOrder = p, append(s.logOrder, p)
	}
	if shared || key.stream == "" {
		p.Source = name
	}
	return p
}

func writeLog(p *electorlog.Parser, text *bufio.Reader) error {
	head, _ := text.Peek(bufferSize) // A failure comes again with the next read.
	read := exportOf(head)
	if read == nil {
		_, err := io.Copy(p, &unquoter{r: text})
		return err
	}
	entries, err := readExport(read, text)
	for _, e := range entries {
		if err := p.Add(e.writer, e.at, e.message); err != nil {
			return err
		}
	}
	return err
}

// endLog keeps the runs of a log.
func (c *collector) endLog(p *electorlog.Parser) {
	c.snap.Runs = append(c.snap.Runs, p.Runs()...)
	if err := p.Err(); err != nil {
		c.warn("%s: %v; the rest of it is left out", p.Source, err)
	}
}

// dateLogs gives years to the times that have none, and says what is assumed.
func (c *collector) dateLogs() {
	var assumed []string
	for i := range c.snap.Runs {
		c.snap.Runs[i].SetYear(cmp.Or(c.snap.Now, c.in.At, c.in.Today))
	}
	if i := slices.IndexFunc(c.snap.Runs, func(r electorlog.Run) bool { return r.YearAssumed && !r.Until.IsZero() }); i >= 0 {
		assumed = append(assumed, fmt.Sprintf("without a year are taken to be from %d", c.snap.Runs[i].Until.Year()))
	}
	if slices.ContainsFunc(c.snap.Runs, func(r electorlog.Run) bool { return r.ZoneAssumed }) {
		assumed = append(assumed, "without a zone are taken as UTC")
	}
	if len(assumed) > 0 {
		c.conclude("log times %s; kubectl logs --timestamps gives full times", strings.Join(assumed, ", and those "))
	}
}
