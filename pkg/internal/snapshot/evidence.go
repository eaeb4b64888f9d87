package snapshot

import (
	"cmp"
	"slices"
	"time"
)

// Evidence says what was read, where and when, and what was not. Whoever reads
// fills it in, and every verdict asks it: a missing object means something only
// in a scope that is covered.
type Evidence struct {
	// Now is when the reading ended, by Clock. Each lock is judged at the time of
	// its own Reading instead.
	Now   time.Time
	Clock Clock
	// ManagedTime is set by Snapshot.SetManagedTime.
	ManagedTime ManagedTime
	// Live is set if the source is a cluster, which can be read again.
	Live bool
	// Unlabelled is set if the source has dumps that do not say what they cover.
	Unlabelled bool
	// Stall is nil unless one held the reading up.
	Stall *Stall

	Covered map[Scope]Extent
	// Parts has what was read of the scopes that were not read whole.
	Parts map[Part]bool
	// Gaps has the reads that failed, in order. Only Miss adds to it.
	Gaps []Gap

	missed   map[Scope]Gap
	inferred map[Resource]bool
}

// Clock says where the time of a snapshot comes from.
type Clock string

// The clocks, for a cluster and then for files, each best first.
const (
	ServerClock   Clock = "server"   // the API server's Date header
	LocalClock    Clock = "local"    // this machine's, if there is no Date header
	GivenClock    Clock = "flag"     // --at
	SnapshotClock Clock = "snapshot" // the time that a snapshot file states
	RenewalClock  Clock = "renewals" // the renewals and other times in the files
)

// Scope is a resource in one namespace, or in all if Namespace is empty.
type Scope struct {
	Resource  Resource `json:"resource"`
	Namespace string   `json:"namespace,omitempty"`
}

// Compare orders scopes by resource and namespace.
func (s Scope) Compare(other Scope) int {
	return cmp.Or(cmp.Compare(s.Resource, other.Resource), cmp.Compare(s.Namespace, other.Namespace))
}

// Extent says how much of a scope was read.
type Extent int

// The extents, least first.
const (
	// Unread says nothing of the objects that are missing.
	Unread Extent = iota
	// Named has the objects that the user named, if they exist, and no others.
	Named
	// Sifted is for pods: all were listed, and those that show no sign of an election were
	// left out. Parts says which are known to be there.
	Sifted
	// Inferred is what a dump seems to list. It may have been filtered.
	Inferred
	// Whole has every object. Of Events, it has those of the elections that were asked about.
	Whole
)

// Cover records that a scope was read whole.
func (e *Evidence) Cover(r Resource, namespace string) { e.Record(Scope{r, namespace}, Whole) }

// Record records how much of a scope was read, unless more is known already.
func (e *Evidence) Record(scope Scope, extent Extent) {
	if e.Covered == nil {
		e.Covered, e.inferred = map[Scope]Extent{}, map[Resource]bool{}
	}
	e.Covered[scope] = max(e.Covered[scope], extent)
	if extent == Inferred {
		e.inferred[scope.Resource] = true
	}
}

// Miss records that a scope, or a part of it, could not be read. The first
// reason is kept.
func (e *Evidence) Miss(r Resource, namespace string, reason Reason) {
	gap := Gap{Scope: Scope{r, namespace}, Reason: reason}
	if _, known := e.missed[gap.Scope]; known {
		return
	}
	if e.missed == nil {
		e.missed = map[Scope]Gap{}
	}
	e.missed[gap.Scope], e.Gaps = gap, append(e.Gaps, gap)
}

// Explain gives the gap of a scope a detail.
func (e *Evidence) Explain(scope Scope, detail string) {
	if i := slices.IndexFunc(e.Gaps, func(g Gap) bool { return g.Scope == scope }); i >= 0 {
		e.Gaps[i].Reason.Detail = detail
		e.missed[scope] = e.Gaps[i]
	}
}

// Extent returns how much of r was read in namespace, or in all if that is empty.
func (e *Evidence) Extent(r Resource, namespace string) Extent {
	scope := Scope{r, namespace}
	if _, failed := e.missed[scope]; failed {
		return Unread
	}
	return max(e.Covered[scope], e.Covered[Scope{Resource: r}])
}

// Covers reports whether an object that was looked for in the scope, and is
// missing, does not exist.
func (e *Evidence) Covers(r Resource, namespace string) bool { return e.Extent(r, namespace) > Unread }

// Listed reports whether the scope has also the objects that nobody named.
func (e *Evidence) Listed(r Resource, namespace string) bool { return e.Extent(r, namespace) > Named }

// Dumped reports whether a dump lists r in some namespace. It cannot show that
// another namespace has none, so a verdict that assumes this has to say so.
func (e *Evidence) Dumped(r Resource) bool { return e.inferred[r] }

// Failure returns the failed read that leaves a scope uncovered, if there is one.
func (e *Evidence) Failure(r Resource, namespace string) (gap Gap, failed bool) {
	if e.Covers(r, namespace) {
		return Gap{}, false
	}
	if gap, failed = e.missed[Scope{r, namespace}]; !failed {
		gap, failed = e.missed[Scope{Resource: r}]
	}
	return gap, failed
}

// WhyUnread returns the reason why a scope is not covered.
func (e *Evidence) WhyUnread(r Resource, namespace string) Gap {
	switch gap, failed := e.Failure(r, namespace); {
	case failed:
		return gap
	case e.Dumped(r):
		return Gap{Scope: Scope{r, namespace}, Reason: Reason{Kind: NotDumped}}
	case e.Unlabelled:
		return Gap{Scope: Scope{Resource: r}, Reason: Reason{Kind: NotDumped}}
	}
	return Gap{Scope: Scope{Resource: r}, Reason: Reason{Kind: NotRead}}
}
