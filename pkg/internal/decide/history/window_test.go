package history_test

import (
	"testing"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
)

func TestAWindowCutsATimeline(t *testing.T) {
	hour := func(n int) time.Time { return time.Date(2026, 3, 10, n, 0, 0, 0, time.UTC) }
	for name, test := range map[string]struct {
		window     history.Window
		start, end int // Zero if nothing is left.
	}{
		"none":           {history.Window{}, 2, 12},
		"before the end": {history.Window{Since: history.Moment{Before: 3 * time.Hour}, Until: history.Moment{Before: time.Hour}}, 9, 11},
		"wider":          {history.Window{Since: history.Moment{At: hour(1)}, Until: history.Moment{At: hour(20)}}, 2, 12},
		"too late":       {window: history.Window{Since: history.Moment{At: hour(13)}}},
	} {
		timeline := &history.Timeline{Start: hour(2), End: hour(12)}
		err := timeline.Cut(test.window, false)
		if (err != nil) != (test.end == 0) || err == nil && (!timeline.Start.Equal(hour(test.start)) || !timeline.End.Equal(hour(test.end))) {
			t.Errorf("%s: from %s to %s: %v", name, timeline.Start, timeline.End, err)
		}
	}
}
