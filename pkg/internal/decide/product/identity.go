package product

import (
	"strings"

	"github.com/google/uuid"
)

// WithoutRandomPart returns an identity less what electors add to tell processes apart.
// It relies on this: no pod's or node's name can contain "_".
func WithoutRandomPart(identity string) string {
	const uuidLength = 36
	if i := strings.LastIndexByte(identity, '_'); i > 0 {
		return identity[:i]
	}
	if i := len(identity) - uuidLength - 1; i > 0 && identity[i] == '-' && uuid.Validate(identity[i+1:]) == nil {
		return identity[:i]
	}
	return identity
}

// HostIn returns an identity less its random part, and less what a product's own form adds.
func HostIn(identity string) string {
	name := WithoutRandomPart(identity)
	for i := range table {
		if pattern := table[i].identity; pattern != "" {
			if host, found := cutPattern(name, pattern); found {
				return host
			}
		}
	}
	return name
}
