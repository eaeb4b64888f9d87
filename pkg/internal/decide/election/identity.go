package election

import (
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Host returns the host name in an identity: all of it, less a suffix that
// electors are known to add. Neither a pod's name nor a node's can contain "_".
func Host(identity string) string {
	if lock.IsPlaceholder(identity) {
		return identity
	}
	if i := strings.LastIndexByte(identity, '_'); i > 0 {
		return identity[:i]
	}
	if i := len(identity) - uuidLength - 1; i > 0 && identity[i] == '-' && isUUID(identity[i+1:]) {
		return identity[:i]
	}
	return strings.TrimSuffix(identity, certManagerSuffix)
}

// Hosts returns the names under which the holder of l may be found, as a pod or
// as a node, best first. It is empty if the identity cannot be such a name.
func Hosts(l lock.Lock) []string {
	if l.Holder == "" || lock.IsPlaceholder(l.Holder) || isUUID(l.Holder) || ProductOf(l).Remote {
		return nil
	}
	hosts := []string{l.Holder, Host(l.Holder)}
	if host, ok := strings.CutPrefix(l.Holder, "unknown-"); ok && strings.HasPrefix(l.Object.GetName(), "istio-") {
		hosts = append(hosts, host) // What istiod calls itself without POD_NAME.
	}
	if n := ProductOf(l).RandomSuffix; n > 0 {
		if i := len(l.Holder) - n - 1; i > 0 && l.Holder[i] == '-' {
			hosts = append(hosts, l.Holder[:i])
		}
	}
	return slices.DeleteFunc(slices.Compact(hosts), func(host string) bool { return !isHostName(host) })
}

// HasRandomPart reports whether the holder of l differs from one process to the
// next. Two processes with the same identity both lead.
func HasRandomPart(l lock.Lock) bool {
	host := Host(l.Holder)
	return isUUID(l.Holder) || ProductOf(l).RandomSuffix > 0 || host != l.Holder && host+certManagerSuffix != l.Holder
}

const uuidLength = 36

func isUUID(s string) bool { return len(s) == uuidLength && uuid.Validate(s) == nil }

func isHostName(s string) bool {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	return s != "" && len(s) <= 253 && strings.IndexByte(alphanumeric, s[0]) >= 0 && strings.Trim(s, alphanumeric+"-.") == ""
}
