package election

import (
	"cmp"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// bothHalves is the most time between the two Events with which a multilock
// announces one change.
const bothHalves = 10 * time.Second

// Events returns the Events about the election's objects, oldest first. A multilock
// writes each one for both of its objects; of those, one is returned.
func (d *PodIndex) Events(e *Election) []*snapshot.Event {
	return d.EventsByLock()[snapshot.KeyOf(e.Primary().Object)]
}

func (d *PodIndex) indexEvents() map[snapshot.Key][]*snapshot.Event {
	index := map[snapshot.Key][]*snapshot.Event{}
	for _, event := range d.snap.Events {
		index[event.Lock.Key] = append(index[event.Lock.Key], event)
	}
	for key, events := range index {
		slices.SortFunc(events, func(a, b *snapshot.Event) int { return cmp.Or(a.Last.Compare(b.Last), cmp.Compare(a.Name, b.Name)) })
		index[key] = withoutCopies(events)
	}
	return index
}

func withoutCopies(events []*snapshot.Event) (kept []*snapshot.Event) {
	unpaired := map[string]*snapshot.Event{}
	for _, event := range events {
		first := unpaired[event.Message]
		if first != nil && first.Lock.Kind != event.Lock.Kind && min(event.Last.Sub(first.Last), event.First.Sub(first.First).Abs()) <= bothHalves {
			delete(unpaired, event.Message)
			continue
		}
		unpaired[event.Message], kept = event, append(kept, event)
	}
	return kept
}

// FormerLeader is a holder that an Event announced.
type FormerLeader struct {
	Holder
	Event *snapshot.Event
}

// FormerLeaders returns them oldest first. The present leader may be among them.
func (d *PodIndex) FormerLeaders(e *Election) (leaders []FormerLeader) {
	for _, event := range d.Events(e) {
		if event.Says == snapshot.BecameLeader {
			leaders = append(leaders, FormerLeader{d.ResolveOther(e.Primary().Lock, event.Identity), event})
		}
	}
	return leaders
}
