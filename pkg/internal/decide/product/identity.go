package product

import (
	"strings"

	"github.com/google/uuid"
)

// Identity is that of a holder, taken apart. In order, the parts give the whole.
type Identity struct {
	// Prefix and Suffix are what a product's own form adds to the host name.
	Prefix, Host, Suffix string
	// Random is what electors add to tell processes apart.
	Separator, Random string
}

// ParseIdentity relies on this: no pod's or node's name can contain "_".
func ParseIdentity(text string) Identity {
	id := Identity{Host: text}
	i := strings.LastIndexByte(text, '_')
	if dash := len(text) - uuidLength - 1; i <= 0 && dash > 0 && text[dash] == '-' && IsUUID(text[dash+1:]) {
		i = dash
	}
	if i > 0 {
		id = Identity{Host: text[:i], Separator: text[i : i+1], Random: text[i+1:]}
	}
	for i := range table {
		if form := table[i].identity; form != "" && fitsPattern(id.Host, form) {
			id.Prefix, id.Suffix, _ = strings.Cut(form, "*")
			id.Host = id.Host[len(id.Prefix) : len(id.Host)-len(id.Suffix)]
			break
		}
	}
	return id
}

const uuidLength = 36

// IsUUID accepts only the usual form, with dashes.
func IsUUID(s string) bool { return len(s) == uuidLength && uuid.Validate(s) == nil }
