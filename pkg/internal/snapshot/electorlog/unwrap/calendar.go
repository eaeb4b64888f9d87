package unwrap

import (
	"cmp"
	"slices"
	"time"
)

// Calendar completes the times of one log from their neighbours. Its zero value is ready.
type Calendar struct {
	// last is the latest time that was completed.
	last time.Time
	// offset is what the times without a zone are ahead of UTC, if zoneKnown is set.
	offset    time.Duration
	zoneKnown bool
}

// Complete takes the next times of the log, none of them zero, in the order of its lines.
// A time without a year gets that of its neighbours. If no line has a year, the times are
// still in order across a new year.
func (c *Calendar) Complete(times []*Time) {
	if first := slices.IndexFunc(times, func(t *Time) bool { return !NoYear(t.At) }); first >= 0 && (c.last.IsZero() || NoYear(c.last)) {
		c.last = times[first].At
	}
	for _, t := range times {
		if NoYear(t.At) && !c.last.IsZero() {
			t.At = nearest(t.At, c.last)
		}
		c.last = t.At
	}
	if !c.zoneKnown {
		c.offset, c.zoneKnown = zoneOf(times)
	}
	for _, t := range times {
		if t.NoZone && c.zoneKnown {
			*t = Time{At: t.At.Add(-c.offset)}
		}
	}
}

// nearest moves t by whole years, to be as near as it can to another time.
func nearest(t, to time.Time) time.Time {
	years := to.Year() - t.Year()
	choices := []time.Time{t.AddDate(years, 0, 0), t.AddDate(years-1, 0, 0), t.AddDate(years+1, 0, 0)}
	return slices.MinFunc(choices, func(a, b time.Time) int { return cmp.Compare(a.Sub(to).Abs(), b.Sub(to).Abs()) })
}

// zoneOf looks for a line without a zone beside one with a zone, at the same second but
// for whole quarter hours. Of several such differences, the least is the zone.
func zoneOf(times []*Time) (offset time.Duration, found bool) {
	const step, farthest = 15 * time.Minute, 14 * time.Hour
	for i := 1; i < len(times); i++ {
		local, zoned := times[i-1], times[i]
		if zoned.NoZone {
			local, zoned = zoned, local
		}
		ahead := local.At.Sub(zoned.At)
		zone := ahead.Round(step)
		if local.NoZone == zoned.NoZone || zone.Abs() > farthest || (ahead-zone).Abs() > time.Second {
			continue
		}
		if !found || zone.Abs() < offset.Abs() {
			offset, found = zone, true
		}
	}
	return offset, found
}

// NewestFirst reports whether completed times mostly run backwards.
func NewestFirst(times []*Time) bool {
	var forwards, backwards int
	for i := 1; i < len(times); i++ {
		switch before, t := times[i-1], times[i]; {
		case before.NoZone != t.NoZone:
		case t.At.After(before.At):
			forwards++
		case t.At.Before(before.At):
			backwards++
		}
	}
	return backwards > 2*forwards
}
