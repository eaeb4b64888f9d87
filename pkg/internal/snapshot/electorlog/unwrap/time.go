package unwrap

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Time is a time as far as a log states it.
type Time struct {
	// At is in UTC. Without a year it is in one long before 1970.
	At time.Time
	// NoZone is set if At was read as UTC for want of a zone.
	NoZone bool
}

// NoYear reports whether a time is from a log that states no year.
func NoYear(t time.Time) bool { return !t.IsZero() && t.Year() < 1970 }

const (
	clock      = `\d\d:\d\d:\d\d(?:[.,]\d+)?`
	isoTime    = `\d{4}[-/]\d\d[-/]\d\d[T ]` + clock + `(?:Z|[+-]\d\d(?::?\d\d)?| [+-]\d{4}| UTC)?`
	syslogTime = `[A-Z][a-z]{2} [ \d]?\d ` + clock
	epochTime  = `1\d{9}(?:\.\d+|\d{3})?\b|1\.\d+e\+(?:09|12)`
	anyTime    = isoTime + `|` + syslogTime + `|` + epochTime

	// anyYear stands for a year that is not stated. It has a 29 February.
	anyYear = 1004
)

var isoDate = regexp.MustCompile(`^(\d{4})[-/](\d\d)[-/](\d\d)[T ]`)

// ParseTime takes a time as logs and their exports write it. It is zero for any other text.
func ParseTime(text string) Time {
	if n, err := strconv.ParseFloat(text, 64); err == nil {
		return sinceEpoch(n)
	}
	if date := isoDate.FindStringSubmatch(text); date != nil {
		text = strings.Join(date[1:], "-") + "T" + text[len(date[0]):]
		for _, zone := range []string{"Z07:00", "Z0700", "Z07", " Z0700", " UTC", ""} {
			if t, err := time.Parse("2006-01-02T15:04:05"+zone, text); err == nil {
				return Time{t.UTC(), zone == ""}
			}
		}
	}
	for _, layout := range []string{"0102 15:04:05", time.Stamp, "Jan 2, 2006 @ 15:04:05"} {
		if t, err := time.Parse(layout, text); err == nil {
			if t.Year() == 0 {
				t = t.AddDate(anyYear, 0, 0)
			}
			return Time{t, true}
		}
	}
	return Time{}
}

// sinceEpoch takes seconds, or milli-, micro- or nanoseconds.
func sinceEpoch(n float64) Time {
	const from, to = 1e9, 4e9 // The years 2001 and 2096.
	for _, unit := range []float64{1, 1e3, 1e6, 1e9} {
		if seconds := n / unit; seconds >= from && seconds < to {
			return Time{At: time.UnixMicro(int64(math.Round(seconds * 1e6))).UTC()}
		}
	}
	return Time{}
}

// better returns the time that states more, and the first of two that state as much.
func better(a, b Time) Time {
	if b.stated() > a.stated() {
		return b
	}
	return a
}

// stated counts what is known of the time of day, the year and the zone.
func (t Time) stated() int {
	switch {
	case t.At.IsZero():
		return 0
	case NoYear(t.At):
		return 1
	case t.NoZone:
		return 2
	}
	return 3
}
