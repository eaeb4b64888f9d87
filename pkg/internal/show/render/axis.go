package render

import (
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
)

// axis maps the time of a chart to a length, in columns or pixels.
type axis struct {
	start  time.Time
	span   time.Duration
	length float64
}

func newAxis(t *history.Timeline, length int) axis {
	return axis{t.Start.UTC(), max(t.End.Sub(t.Start), time.Second), float64(length)}
}

func (a axis) position(t time.Time) float64 {
	return a.length * float64(t.Sub(a.start)) / float64(a.span)
}

type tick struct {
	position float64
	label    string
}

// ticks returns round times, far enough apart for labels whose characters have
// the given width.
func (a axis) ticks(character float64) []tick {
	const day = 24 * time.Hour
	steps := []time.Duration{
		time.Second, 2 * time.Second, 5 * time.Second, 10 * time.Second, 15 * time.Second, 30 * time.Second,
		time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 15 * time.Minute, 30 * time.Minute,
		time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour,
	}
	for step := day; step < 200*365*day/2; step *= 2 {
		steps = append(steps, step)
	}
	for _, step := range steps {
		layout := "15:04"
		switch {
		case step < time.Minute:
			layout = time.TimeOnly
		case step >= day:
			layout = time.DateOnly
		case a.span > day:
			layout = "01-02 15:04"
		}
		if a.position(a.start.Add(step)) < float64(len(layout)+3)*character {
			continue
		}
		var ticks []tick
		for t := a.start.Add(step - 1).Truncate(step); a.position(t)+float64(len(layout)+1)*character <= a.length; t = t.Add(step) {
			ticks = append(ticks, tick{a.position(t), t.Format(layout)})
		}
		return ticks
	}
	return nil
}
