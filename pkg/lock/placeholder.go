package lock

import (
	"crypto/rand"
	"strings"
)

// placeholderPrefix marks version 1 of the placeholder. What follows it is
// opaque; a placeholder that means something else needs another prefix.
const placeholderPrefix = "kubectl-leader-yield_"

// NewPlaceholder returns a holder identity that belongs to no contender and to
// no other call. Its random part does not contain deposed, because some clients
// check whether they lead by searching the record for their identity.
func NewPlaceholder(deposed string) string {
	for {
		random := strings.ToLower(rand.Text()[:12])
		if deposed == "" || !strings.Contains(random, deposed) {
			return placeholderPrefix + random
		}
	}
}

// IsPlaceholder reports whether holder was made by NewPlaceholder.
func IsPlaceholder(holder string) bool {
	return strings.HasPrefix(holder, placeholderPrefix)
}
