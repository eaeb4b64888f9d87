package electorlog

import (
	"bytes"
	"encoding/json"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	timestamp  = `\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?`
	syslogTime = `[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d`
)

var (
	// A line may begin with the name of its pod, as kubectl and stern print it.
	leadingTime = regexp.MustCompile(`^(?:\[[^\]]*\] |[a-z][\w.-]* [\w.-]+ )?(` + timestamp + `|1\d{9}(?:\.\d+)?\s|1\.\d+e\+09)`)
	timeField   = regexp.MustCompile(`(?:^|[\s{,])"?(?:ts|time|timestamp|@timestamp)"?[=:] ?"?(` + timestamp + `|1\d{9,12}(?:\.\d+)?|1\.\d+e\+\d\d)`)
	klogTime    = regexp.MustCompile(`(?:^|[\s"])[IWEF](\d{4} \d\d:\d\d:\d\d\.\d+) `)
	journalTime = regexp.MustCompile(`^` + syslogTime)
)

// HasTime reports whether a line begins as those of logs do.
func HasTime(line []byte) bool { return !timeOf(string(line)).IsZero() }

// timeOf returns zero if the line has no time. Without a zone the time is read as
// UTC, and without a year it is in the year 4, which has a 29 February.
func timeOf(line string) time.Time {
	for _, pattern := range []*regexp.Regexp{leadingTime, timeField} {
		if match := pattern.FindStringSubmatch(line); match != nil {
			return parseTime(strings.TrimSpace(match[1]))
		}
	}
	t, _ := time.Parse("2006 "+time.Stamp, "0004 "+journalTime.FindString(line))
	if match := klogTime.FindStringSubmatch(line); match != nil {
		t, _ = time.Parse("2006 0102 15:04:05", "0004 "+match[1])
	}
	return t
}

func parseTime(text string) time.Time {
	if n, err := strconv.ParseFloat(text, 64); err == nil {
		if n < 1e11 { // zap counts seconds, and klog milliseconds.
			n *= 1000
		}
		return time.UnixMilli(int64(math.Round(n))).UTC()
	}
	for _, zone := range []string{"Z07:00", "Z0700", ""} {
		if t, err := time.Parse("2006-01-02T15:04:05"+zone, strings.Replace(text, " ", "T", 1)); err == nil {
			return t.UTC()
		}
	}
	return time.Time{}
}

// replicaOf returns the part of a line's prefix that tells processes apart:
// pod/POD/CONTAINER from kubectl, or HOST UNIT[PID] from journald. It is called
// for most lines, and so uses no regular expression.
func replicaOf(line []byte) []byte {
	if bytes.HasPrefix(line, []byte("[pod/")) {
		replica, _, _ := bytes.Cut(line[1:], []byte("]"))
		return replica
	}
	const longestPrefix = 160
	prefix, _, found := bytes.Cut(line[:min(len(line), longestPrefix)], []byte("]: "))
	if !found || bytes.IndexByte(prefix, '[') < 0 || bytes.ContainsAny(prefix, "\"\t") || bytes.Contains(prefix, []byte("] ")) {
		return nil
	}
	unit := max(bytes.LastIndexByte(prefix, ' '), 0)
	return line[bytes.LastIndexByte(prefix[:unit], ' ')+1 : len(prefix)+1]
}

// unwrap returns the line within one of Docker's log files, after its time.
func unwrap(line []byte) string {
	var entry struct{ Log, Time string }
	if bytes.HasPrefix(line, []byte(`{"log":`)) && json.Unmarshal(line, &entry) == nil {
		return entry.Time + " " + entry.Log
	}
	return string(line)
}
