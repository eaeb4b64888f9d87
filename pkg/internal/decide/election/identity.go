package election

import (
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Host returns the host name in an identity: all of it, less what electors are
// known to add.
func Host(identity string) string {
	if lock.IsPlaceholder(identity) {
		return identity
	}
	host := withoutRandomPart(identity)
	if inner, found := product.HostIn(host); found {
		return inner
	}
	return host
}

// withoutRandomPart relies on this: no pod's or node's name can contain "_".
func withoutRandomPart(identity string) string {
	if i := strings.LastIndexByte(identity, '_'); i > 0 {
		return identity[:i]
	}
	if i := len(identity) - uuidLength - 1; i > 0 && identity[i] == '-' && IsUUID(identity[i+1:]) {
		return identity[:i]
	}
	return identity
}

// Hosts returns the names under which the holder of l may be found, as a pod or
// as a node, best first. It is empty if the identity cannot be such a name.
func Hosts(l lock.Lock) []string {
	known := product.Of(l)
	if l.Holder == "" || lock.IsPlaceholder(l.Holder) || IsUUID(l.Holder) || known.Remote || !known.StartedAt.IsZero() {
		return nil
	}
	hosts := []string{l.Holder, Host(l.Holder)}
	if host := strings.TrimPrefix(l.Holder, known.IdentityPrefix); host != l.Holder {
		hosts = append(hosts, host)
	}
	if i := len(l.Holder) - known.RandomSuffix - 1; known.RandomSuffix > 0 && i > 0 && l.Holder[i] == '-' {
		hosts = append(hosts, l.Holder[:i])
	}
	return slices.DeleteFunc(slices.Compact(hosts), func(host string) bool { return !isHostName(host) })
}

// HasRandomPart reports whether the holder of l differs from one process to the
// next. Two processes with the same identity both lead.
func HasRandomPart(l lock.Lock) bool {
	known := product.Of(l)
	return IsUUID(l.Holder) || known.RandomSuffix > 0 || !known.StartedAt.IsZero() || withoutRandomPart(l.Holder) != l.Holder
}

// Likeness says how far two holders are known to be the same. A greater one says more.
type Likeness int

// The likenesses.
const (
	Different Likeness = iota
	// SameHost is one host name, which is not known to be a pod's. It may be a
	// restarted process, or another process on the same node.
	SameHost
	// SamePod is two identities of one pod, as before and after a restart.
	SamePod
	SameIdentity
)

// Compare is the one place that decides whether two holders are the same. Only
// Identity has to be set; a holder that was traced to its pod gives a surer answer.
func Compare(a, b Holder) Likeness {
	switch host := Host(a.Identity); {
	case a.Identity == b.Identity:
		return SameIdentity
	case a.PodKey.Name != "" && b.PodKey.Name != "":
		if a.PodKey == b.PodKey && (a.Pod == nil || b.Pod == nil || a.Pod.UID == b.Pod.UID) {
			return SamePod
		}
		return Different
	case host == "" || host != Host(b.Identity):
		return Different
	case host == a.PodKey.Name || host == b.PodKey.Name:
		return SamePod
	}
	return SameHost
}

// SameHolder reports whether two locks have one holder. A pod may hold one lock for
// life, by its name, and another by an identity made from that name.
func SameHolder(a, b *Lock) bool {
	return a.Holder == b.Holder || a.Expires() != b.Expires() && Compare(a.Who, b.Who) != Different
}

// isClientGoIdentity reports whether identity is HOST_UUID, as client-go's users write it.
func isClientGoIdentity(identity string) bool {
	random, found := strings.CutPrefix(identity, withoutRandomPart(identity)+"_")
	return found && IsUUID(random)
}

const uuidLength = 36

// IsUUID accepts only the usual form, with dashes.
func IsUUID(s string) bool { return len(s) == uuidLength && uuid.Validate(s) == nil }

func isHostName(s string) bool {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	return s != "" && len(s) <= 253 && strings.IndexByte(alphanumeric, s[0]) >= 0 && strings.Trim(s, alphanumeric+"-.") == ""
}
