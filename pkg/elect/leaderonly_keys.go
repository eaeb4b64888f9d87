package elect

import (
	"maps"
	"slices"
	"time"
)

const (
	// minKeyLimit keys take some 10 MB.
	minKeyLimit = 100_000
	// firstRequestsWithin is how long a controller may take to request every object that exists.
	firstRequestsWithin = 10 * time.Minute
)

// keySet remembers every key that a controller has requested. A request does not say
// whether its object was deleted, so no key can be dropped safely. Instead the set gives
// up, at minKeyLimit keys or twice as many as there were at first.
type keySet[Key comparable] struct {
	keys  map[Key]struct{}
	since time.Time
	limit int
	// overflowed says that the set has given up, and is empty for good.
	overflowed bool
}

// add reports whether the set has overflowed with this key.
func (s *keySet[Key]) add(now time.Time, key Key) bool {
	if s.overflowed {
		return false
	}
	if s.keys == nil {
		s.keys, s.since = map[Key]struct{}{}, now
	}
	s.keys[key] = struct{}{}
	if now.Sub(s.since) < firstRequestsWithin {
		s.limit = max(minKeyLimit, 2*len(s.keys))
	}
	if len(s.keys) > s.limit {
		s.keys, s.overflowed = nil, true
	}
	return s.overflowed
}

func (s *keySet[Key]) list() []Key { return slices.Collect(maps.Keys(s.keys)) }
