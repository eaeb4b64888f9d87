package dump

import (
	"bufio"
	"bytes"
	"regexp"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

var (
	// dumpLine is a line that a dump has, and a log does not.
	dumpLine = regexp.MustCompile("(?m)^[> `-]*(apiVersion:|kind:|\\{\\s*$|\\[?\\{\\s*\"(apiVersion|kind|items|type)\"|(NAMESPACE|NAME) +[A-Z]{2}|Name:  )")
	// logHeading is that of kubectl cluster-info dump.
	logHeading = regexp.MustCompile(`START logs for container (\S+) of pod ([^/]+)/(\S+)`)
)

// isLog goes by the beginning of a file.
func isLog(head []byte) bool {
	if bytes.HasPrefix(head, logsStart) || dumpLine.Match(head) {
		return false
	}
	for line := range bytes.Lines(head) {
		if electorlog.HasTime(line) {
			return true
		}
	}
	return false
}

// newLog returns a parser for a log, whose path or heading may name its pod.
func (s *source) newLog(origin string) *electorlog.Parser {
	p := &electorlog.Parser{Source: s.name, Pod: s.origin.Pod, Container: s.origin.Container}
	if match := logHeading.FindStringSubmatch(origin); match != nil {
		p.Pod, p.Container = snapshot.Key{Namespace: match[2], Name: match[3]}, match[1]
	}
	return p
}

// readLog takes a file that is a log and nothing else.
func (s *source) readLog(text *bufio.Reader) error {
	if !s.in.Logs {
		return errLog
	}
	p := s.newLog(s.name)
	pieces := bufio.NewWriterSize(p, 1<<20)
	if _, err := pieces.ReadFrom(&unquoter{r: text}); err != nil {
		return err
	}
	if err := pieces.Flush(); err != nil {
		return err
	}
	if !s.endLog(p) {
		return errQuietLog
	}
	return nil
}

// endLog keeps the runs of a log, and reports whether there are any.
func (s *source) endLog(p *electorlog.Parser) bool {
	runs := p.Runs()
	if s.in.Logs {
		s.snap.Runs = append(s.snap.Runs, runs...)
	}
	return s.in.Logs && len(runs) > 0
}
