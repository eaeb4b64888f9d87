package lock

import (
	"errors"
	"strconv"
	"time"
)

// FormatPython is the annotation as the official Python client writes it: the
// duration is a string, and times are local, without a zone.
const FormatPython Format = "python"

const pythonTimeLayout = "2006-01-02 15:04:05"

func pythonFormat() format {
	d := dialect{
		durationKey: "leaseDurationSeconds",
		parseDuration: func(value string) (time.Duration, error) {
			if text, err := unquote(value); err == nil {
				value = text
			}
			return parseSeconds(value)
		},
		formatDuration: func(d time.Duration, like string) string {
			if _, err := parseCount(like); err == nil {
				return strconv.Itoa(wholeSeconds(d))
			}
			return quote(strconv.Itoa(wholeSeconds(d)))
		},
		parseTime:  parsePythonTime,
		formatTime: func(t time.Time, _ string) string { return quote(t.UTC().Format(pythonTimeLayout + ".000000")) },
		zoneless:   true,
	}
	// The times decide. A string for a duration beside RFC 3339 times is a
	// damaged client-go record, which no contender can read any more.
	f := d.format(FormatPython, func(record jsonObject) bool {
		_, renewErr := parsePythonTime(record.get("renewTime"))
		_, acquireErr := parsePythonTime(record.get("acquireTime"))
		return renewErr == nil || acquireErr == nil
	})
	f.writable &^= transitionsField
	return f
}

func parsePythonTime(value string) (time.Time, error) {
	text, _ := unquote(value)
	t, err := time.Parse(pythonTimeLayout, text)
	if err != nil {
		return time.Time{}, errors.New("not a time as Python prints it")
	}
	return t, nil
}
