package lock

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// readField parses the value of key into to, unless it is absent.
func readField[T string | int | time.Duration | time.Time](to *T, key string, get func(key string) string, parse func(value string) (T, error)) error {
	value := get(key)
	if value == "" {
		return nil
	}
	parsed, err := parse(value)
	if err != nil {
		return fmt.Errorf("%s is %.60s, %w", key, value, err)
	}
	*to = parsed
	return nil
}

func parseCount(value string) (int, error) {
	n, err := strconv.ParseInt(value, 10, 32)
	if err != nil || n < 0 {
		return 0, errors.New("not a whole number from 0 up")
	}
	return int(n), nil
}

func parseSeconds(value string) (time.Duration, error) {
	n, err := parseCount(value)
	return time.Duration(n) * time.Second, err
}

func parseRFC3339(text string) (time.Time, error) {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return time.Time{}, errors.New("not an RFC 3339 time")
	}
	return t.UTC(), nil
}

// formatRFC3339 writes t with the fractional digits and the zone of like, or in
// whole seconds and UTC if like is not a time.
func formatRFC3339(t time.Time, like string) string {
	model, err := time.Parse(time.RFC3339, like)
	if err != nil {
		return t.UTC().Format(time.RFC3339)
	}
	zone := "-07:00"
	if strings.HasSuffix(like, "Z") {
		zone = "Z07:00"
	}
	_, offset := model.Zone()
	return t.In(time.FixedZone("", offset)).Format("2006-01-02T15:04:05" + zeroFraction(like) + zone)
}

// zeroFraction returns a point and as many zeros as like has fractional digits,
// up to nine, or "" if it has none.
func zeroFraction(like string) string {
	_, fraction, _ := strings.Cut(like, ".")
	digits := len(fraction) - len(strings.TrimLeft(fraction, "0123456789"))
	if digits == 0 {
		return ""
	}
	return "." + strings.Repeat("0", min(digits, 9))
}
