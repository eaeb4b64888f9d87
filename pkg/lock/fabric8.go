package lock

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// FormatFabric8 is the annotation as the fabric8 Java client writes it. Its key
// is leaseDuration: decimal seconds before 6.13, ISO 8601 since.
const FormatFabric8 Format = "fabric8"

const fabric8DurationKey = "leaseDuration"

func fabric8Format() format {
	return fabric8Dialect().format(FormatFabric8, isFabric8)
}

func isFabric8(record jsonObject) bool { return record.has(fabric8DurationKey) }

// fabric8Dialect also takes times as seconds since 1970, which fabric8 reads.
func fabric8Dialect() dialect {
	standard := clientGoDialect()
	return dialect{
		durationKey:   fabric8DurationKey,
		parseDuration: parseJavaDuration,
		formatDuration: func(d time.Duration, like string) string {
			if _, err := parseDecimalSeconds(like); err == nil {
				return strconv.Itoa(wholeSeconds(d)) + zeroFraction(like)
			}
			return quote(fmt.Sprintf("PT%dS", wholeSeconds(d)))
		},
		parseTime: func(value string) (time.Time, error) {
			if sinceEpoch, err := parseDecimalSeconds(value); err == nil {
				return time.Unix(0, 0).Add(sinceEpoch).UTC(), nil
			}
			return standard.parseTime(value)
		},
		formatTime: func(t time.Time, like string) string {
			if _, err := parseDecimalSeconds(like); err == nil {
				return strconv.FormatInt(t.Unix(), 10) + t.Format(zeroFraction(like))
			}
			if like == "" {
				like = `"2000-01-01T00:00:00.000000Z"`
			}
			return standard.formatTime(t, like)
		},
	}
}

func parseDecimalSeconds(value string) (time.Duration, error) {
	if value == "" || strings.Trim(value, "0123456789.") != "" {
		return 0, errors.New("not a number of seconds")
	}
	return time.ParseDuration(value + "s")
}

// parseJavaDuration reads both of Jackson's spellings of a java.time.Duration,
// whose text never has a unit above hours.
func parseJavaDuration(value string) (time.Duration, error) {
	d, err := parseDecimalSeconds(value)
	text, _ := unquote(value)
	if units, ok := strings.CutPrefix(text, "PT"); ok {
		d, err = time.ParseDuration(strings.ToLower(units))
	}
	if err != nil || d < 0 || d > maxDuration {
		return 0, errors.New(`not a duration such as 15.0 or "PT15S"`)
	}
	return d, nil
}
