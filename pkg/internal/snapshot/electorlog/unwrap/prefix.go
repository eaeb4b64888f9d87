package unwrap

import (
	"bytes"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

// This file takes off what tools put before a program's lines. cutWriter and criParts see
// every line of a log, and so use no regular expression.

// cutWriter returns the part of a line's prefix that tells processes apart, what is before
// it, and what is after it. known reports whether earlier lines had such a part.
func cutWriter(line []byte, known func([]byte) bool) (before, writer, after []byte) {
	if len(line) == 0 {
		return nil, nil, nil
	}
	if bytes.HasPrefix(line, []byte("[pod/")) { // kubectl logs --prefix
		writer, after, _ = bytes.Cut(line[1:], []byte("]"))
		return nil, writer, bytes.TrimPrefix(after, []byte(" "))
	}
	if writer, after = cutCompose(line); writer != nil {
		return nil, writer, after
	}
	if isLower(line[0]) {
		writer, after = cutStern(line, known)
		return nil, writer, after
	}
	if before, writer, after = cutLabels(line); writer != nil {
		return before, writer, after
	}
	return cutJournal(line)
}

// cutLabels takes TIME {LABELS}, as Loki's logcli writes it.
func cutLabels(line []byte) (before, labels, after []byte) {
	before, rest, _ := bytes.Cut(line, []byte(" "))
	if !isDigit(line[0]) || len(rest) < 2 || rest[0] != '{' || !isLower(rest[1]) && rest[1] != '}' {
		return nil, nil, nil
	}
	end := bytes.Index(rest, []byte("} ")) + 1
	if end == 0 {
		return nil, nil, nil
	}
	return before, rest[:end], bytes.TrimLeft(rest[end:], " ")
}

// cutCompose takes NAME |, as docker compose and its like write it. The writer ends in the bar.
func cutCompose(line []byte) (writer, after []byte) {
	const longest = 64
	bar := bytes.IndexByte(line[:min(len(line), longest)], '|')
	if bar < 2 || line[bar-1] != ' ' {
		return nil, nil
	}
	name := bytes.TrimSpace(line[:bar])
	if len(name) == 0 || !isLower(name[0]) || bytes.ContainsAny(name, " \t\":=") {
		return nil, nil
	}
	return bytes.TrimSpace(line[:bar+1]), bytes.TrimPrefix(line[bar+1:], []byte(" "))
}

// cutStern takes [NAMESPACE] POD CONTAINER. Prose has such words too, so the first line of
// a writer must go on as a record begins.
func cutStern(line []byte, known func([]byte) bool) (writer, after []byte) {
	const mostNames = 3
	end := 0
	for names := 1; names <= mostNames; names++ {
		name, rest, _ := bytes.Cut(line[end:], []byte(" "))
		if len(name) == 0 || len(rest) == 0 || bytes.ContainsFunc(name, notInName) {
			break
		}
		end += len(name) + 1
		if writer = line[:end-1]; names > 1 && (known(writer) || bytes.ContainsRune(writer, '-') && beginsRecord(rest)) {
			return writer, rest
		}
	}
	return nil, line
}

func beginsRecord(text []byte) bool {
	const shortest = len("I0102")
	if len(text) < shortest {
		return false
	}
	return text[0] == '{' || text[0] == '[' || isDigit(text[2]) && isDigit(text[3]) && (!isLower(text[0]) && !isLower(text[1])) ||
		bytes.HasPrefix(text, []byte("time=")) || bytes.HasPrefix(text, []byte("level=")) || bytes.HasPrefix(text, []byte("ts="))
}

// cutJournal takes TIME HOST UNIT[PID]:, as journalctl and syslog write it.
func cutJournal(line []byte) (before, writer, after []byte) {
	const longest = 160
	head := line[:min(len(line), longest)]
	end := bytes.IndexByte(head, ']')
	if end < 1 || !isDigit(head[end-1]) || !bytes.HasPrefix(line[end:], []byte("]: ")) {
		return nil, nil, line
	}
	unit := bytes.LastIndexByte(head[:end], ' ')
	host := bytes.LastIndexByte(head[:max(unit, 0)], ' ')
	if host < 0 || bytes.IndexByte(head[unit:end], '[') < 2 || bytes.ContainsAny(head[:end], "\"\t") {
		return nil, nil, line
	}
	return line[:host], line[host+1 : end+1], line[end+len("]: "):]
}

func newWriter(name string) Writer {
	if path, ok := strings.CutPrefix(name, "pod/"); ok {
		pod, container, _ := strings.Cut(path, "/")
		return PodWriter(types.NamespacedName{Name: pod}, container)
	}
	if strings.HasPrefix(name, "{") {
		labels := Record{Fields: fieldsOf(name)}
		return PodWriter(types.NamespacedName{Namespace: labels.Field("namespace"), Name: labels.Field("pod")}, labels.Field("container"))
	}
	if service, ok := strings.CutSuffix(name, "|"); ok {
		return Writer{Name: strings.TrimSpace(service)}
	}
	switch names := strings.Fields(name); {
	case name == "" || strings.HasSuffix(name, "]"):
		return Writer{Name: name}
	case len(names) == 2:
		return PodWriter(types.NamespacedName{Name: names[0]}, names[1])
	default:
		return PodWriter(types.NamespacedName{Namespace: names[0], Name: names[1]}, names[2])
	}
}

// runtimePrefix is that of a CRI file, or of kubectl logs --timestamps. A program's own
// time has fewer digits.
var runtimePrefix = regexp.MustCompile(`^(\d{4}-\d\d-\d\dT[\d:]{8})(?:(\.\d+)?(Z|[+-][\d:]{5}) std(?:out|err) [FP](?: |$)|(\.\d{7,9})(Z|[+-][\d:]{5}) )`)

// cutRuntime returns the time that the container runtime gave a line, and the rest.
func cutRuntime(line string) (Time, string) {
	match := runtimePrefix.FindStringSubmatch(line)
	if match == nil {
		return Time{}, line
	}
	return ParseTime(strings.Join(match[1:], "")), line[len(match[0]):]
}

// criParts returns the stream of a line of a CRI file, its text, and whether that is only a
// part of what the program wrote as one line. The stream is nil for any other line.
func criParts(line []byte) (stream, text []byte, partial bool) {
	const dateLength, tagLength = len("2006-01-02"), len("stderr P ")
	if len(line) <= dateLength || line[dateLength] != 'T' {
		return nil, nil, false
	}
	_, rest, _ := bytes.Cut(line, []byte(" "))
	if len(rest) < tagLength-1 || !bytes.HasPrefix(rest, []byte("std")) {
		return nil, nil, false
	}
	return rest[:len("stderr")], rest[min(len(rest), tagLength):], rest[len("stderr ")] == 'P'
}

func isLower(b byte) bool { return 'a' <= b && b <= 'z' }

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func notInName(r rune) bool {
	return r > 'z' || !isLower(byte(r)) && !isDigit(byte(r)) && r != '-' && r != '.'
}
