package protocol

import (
	"slices"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// claim identifies a write in which this replica names itself as the holder.
type claim struct {
	// renewed is the renew time as it is stored: whole microseconds in a Lease,
	// and usually whole seconds in an annotation.
	renewed     int64
	transitions int
}

// maxClaims bounds the memory of writes that fail. To forget one that lands
// after all only costs the wait for it to expire.
const maxClaims = 16

func claimOf(r lock.Record) claim {
	return claim{renewed: r.RenewTime.UnixMicro(), transitions: r.Transitions}
}

// remember notes a write, and reports whether it differs from all earlier ones.
func (p *objectState) remember(c claim) (unique bool) {
	unique = !slices.Contains(p.claims, c)
	p.claims = append(p.claims[max(0, len(p.claims)-maxClaims+1):], c)
	return unique
}

// matchesClaim reports whether the record is one that this replica sent. Whole
// seconds are too coarse to prove that, so an annotation also needs the offer.
func (p *objectState) matchesClaim(c Config) bool {
	return p.Holder == c.Identity && p.Duration == c.LeaseDuration && slices.Contains(p.claims, claimOf(p.Record)) &&
		(p.Kind == lock.Lease || p.OffersHandover())
}
