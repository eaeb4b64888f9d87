package election

import (
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Host returns the host name in an identity: all of it, less what electors are
// known to add.
func Host(identity string) string {
	if lock.IsPlaceholder(identity) {
		return identity
	}
	return product.ParseIdentity(identity).Host
}

// Hosts returns the names under which the holder of l may be found, as a pod or
// as a node, best first. It is empty if the identity cannot be such a name.
func Hosts(l lock.Lock) []string {
	known := product.Of(l)
	if l.Holder == "" || lock.IsPlaceholder(l.Holder) || product.IsUUID(l.Holder) || known.Remote || !known.StartedAt.IsZero() {
		return nil
	}
	hosts := []string{l.Holder, Host(l.Holder)}
	if host := strings.TrimPrefix(l.Holder, known.IdentityPrefix); host != l.Holder {
		hosts = append(hosts, host)
	}
	if host, found := cutRandomSuffix(l.Holder, known); found {
		hosts = append(hosts, host)
	}
	return slices.DeleteFunc(slices.Compact(hosts), func(host string) bool { return !isHostName(host) })
}

// cutRandomSuffix returns an identity less the random part that only its product adds.
func cutRandomSuffix(identity string, known product.Product) (host string, found bool) {
	host, suffix := cutLast(identity)
	return host, known.RandomSuffix > 0 && len(suffix) == known.RandomSuffix
}

// HasRandomPart reports whether the holder of l differs from one process to the
// next. Two processes with the same identity both lead.
func HasRandomPart(l lock.Lock) bool {
	known := product.Of(l)
	return product.IsUUID(l.Holder) || known.RandomSuffix > 0 || !known.StartedAt.IsZero() || product.ParseIdentity(l.Holder).Separator != ""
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

// IsClientGoIdentity reports whether identity is HOST_UUID, as client-go's users write it.
func IsClientGoIdentity(identity string) bool {
	id := product.ParseIdentity(identity)
	return id.Separator == "_" && product.IsUUID(id.Random)
}

// IdentityForm returns the holder of l without what differs between replicas, such as
// NAME_UUID.
func IdentityForm(l lock.Lock) string {
	id := product.ParseIdentity(l.Holder)
	_, hasSuffix := cutRandomSuffix(l.Holder, product.Of(l))
	switch {
	case lock.IsPlaceholder(l.Holder):
		return "NAME"
	case product.IsUUID(l.Holder):
		return "UUID"
	case product.IsUUID(id.Random):
		return "NAME" + id.Separator + "UUID"
	case id.Random != "":
		return "NAME_ID"
	case hasSuffix:
		return "NAME-ID"
	}
	return id.Prefix + "NAME" + id.Suffix + id.Separator
}

// IdentityFor infers a standby's identity from how the holder's is made of the name of
// its pod or node. It returns "" if there is no such rule, or a random part.
func (l *Lock) IdentityFor(standby Holder) string {
	leader, host := l.Who, Host(l.Holder)
	switch {
	case HasRandomPart(l.Lock), leader.PodKey.Name == "", standby.PodKey.Name == "":
		return ""
	case strings.HasPrefix(l.Holder, leader.PodKey.Name):
		return standby.PodKey.Name + strings.TrimPrefix(l.Holder, leader.PodKey.Name)
	case host == leader.Node && standby.Node != "" && standby.Node != leader.Node:
		return strings.Replace(l.Holder, host, standby.Node, 1)
	}
	return ""
}

// NameFor infers a replica's identity up to the first "_", from how the holder's is made from
// its pod. It returns "" if there is no such rule, or if a random part comes before that.
func (l *Lock) NameFor(replica Holder) string {
	id := product.ParseIdentity(l.Holder)
	if l.Who.Pod == nil || replica.Pod == nil || strings.Contains(id.Host, "_") || id.Separator != "_" && HasRandomPart(l.Lock) {
		return ""
	}
	if host := hostLike(id.Host, l.Who.Pod, replica.Pod); host != "" {
		return id.Prefix + host + id.Suffix
	}
	return ""
}

// hostLike returns the host name that is to replica as host is to leader, or "".
func hostLike(host string, leader, replica *snapshot.Pod) string {
	switch alias := slices.Index(aliasesOf(leader.Node), host); {
	case host == leader.Name:
		return replica.Name
	case host == leader.Hostname:
		return replica.Hostname
	case !leader.HostNetwork || !replica.HostNetwork || replica.Node == "":
		return ""
	case alias >= 0:
		return aliasesOf(replica.Node)[alias]
	case strings.HasPrefix(host, leader.Node+"."):
		return replica.Node + strings.TrimPrefix(host, leader.Node)
	}
	return ""
}

// NamesNode reports whether the host in an identity is a node's name, whole or short.
func NamesNode(identity, node string) bool {
	return strings.EqualFold(Host(identity), node) || strings.EqualFold(Host(identity), shortName(node))
}

func isHostName(s string) bool {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	return s != "" && len(s) <= 253 && strings.IndexByte(alphanumeric, s[0]) >= 0 && strings.Trim(s, alphanumeric+"-.") == ""
}
