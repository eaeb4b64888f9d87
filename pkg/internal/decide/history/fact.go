// Package history tells who led when. It does no I/O and reads no clock.
//
// Every source gives facts with a time range: sources.go has those of a snapshot, and
// recording.go those of a watch. One function, in terms.go and limit.go, turns facts into
// the terms of a Story. Its Spans have one leader, none or two only where the facts prove it.
package history

import (
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
)

// Source is a kind of evidence. The values are part of the JSON output.
type Source string

// The sources.
const (
	FromEvent     Source = "event"
	FromStatus    Source = "containerStatus"
	FromLock      Source = "lock"
	FromLog       Source = "log"
	FromRecording Source = "recording"
)

// isHoldersWord is false for a source that only shows the lock or the pod.
func (s Source) isHoldersWord() bool { return s == FromLog || s == FromEvent }

// fact is what one source says of one election, for the time from..to. The two times
// may be equal.
type fact struct {
	kind     factKind
	source   Source
	who      actor
	from, to time.Time

	// elected is set if who took the lock at from, and renewed if it wrote the lock at to.
	elected, renewed bool
	// current is set if who held the lock when that was read.
	current bool
	// rival is set if a watch saw who renew its lock while another renewed a second one.
	rival bool
	// over, if known, is a time by which who had stopped, as it wrote no more renewals.
	// For blocked, it is a time at which the placeholder was still there.
	over time.Time
	// end, if known, is how who stopped at to.
	end *End
	// sure is set if a yield was seen to succeed, or if an exit was probably a leader's.
	sure bool
	// count is for counted.
	count int
	// why is for quiet and unseen.
	why Reason
}

type factKind int

const (
	led     factKind = iota // who led
	ran                     // who's container ran; to is zero while it runs
	killed                  // the kubelet ended a run of who's container that began after from, and had ended by to
	asked                   // a yield asked who to step down
	blocked                 // a yield's placeholder, last written at to, has replaced a holder since from
	quiet                   // nobody took or renewed the lock
	unseen                  // a watch could not tell who led
	deleted                 // the lock was deleted, or made anew, at from
	counted                 // the lock has counted so many transitions since from
)

// facts are all that is known of one election.
type facts struct {
	list []fact
	// lease is the electors' lease duration; zero if not known.
	lease time.Duration
	// oneLock is set if all electors are known to use the same lock.
	oneLock bool
	// waitsOutDeletion is set if the holder uses pkg/elect, whose standbys take a deleted lock
	// only when it would have expired.
	waitsOutDeletion bool
	// end is the time at which the last source stops telling of the election.
	end time.Time
}

func (fs *facts) add(f fact) { fs.list = append(fs.list, f) }

// actor is a process, as far as a source names it: by its identity, by its pod, or by
// the log that it wrote. Identity falls back on the other two, to give it a name.
type actor struct {
	election.Holder
	identified bool
	// placed is set if the pod is certain, and not merely the likeliest on a node.
	placed bool
	log    string
}

func identified(h election.Holder) actor {
	return actor{Holder: h, identified: true, placed: h.PodKey.Name != "" && election.Host(h.Identity) == h.PodKey.Name}
}

// is reports whether a and b have a name in common. They may still be two runs of one
// container.
func (a actor) is(b actor) bool {
	switch {
	case a.identified && b.identified:
		return a.Identity == b.Identity
	case a.PodKey.Name != "" && b.PodKey.Name != "":
		return a.PodKey.Name == b.PodKey.Name && agree(a.PodKey.Namespace, b.PodKey.Namespace)
	}
	return a.log != "" && a.log == b.log || a.Identity != "" && election.Host(a.Identity) == election.Host(b.Identity)
}

// differs reports whether a and b are proven to be two processes. If neither this nor
// is holds, they are two names for what may be one.
func (a actor) differs(b actor) bool {
	comparable := a.identified && b.identified || a.placed && b.placed || a.log != "" && b.log != ""
	return (comparable || a.sibling(b) || b.sibling(a)) && !a.is(b)
}

// sibling reports whether the identity of a is named as the pods of b's workload are.
func (a actor) sibling(b actor) bool {
	return a.identified && b.placed && election.NamedAlike(election.Host(a.Identity), b.PodKey.Name)
}

// rivals reports whether a and b can lead at the same time: they differ, and are not two
// identities of one pod.
func (a actor) rivals(b actor) bool {
	onePod := a.PodKey.Name != "" && a.PodKey.Name == b.PodKey.Name
	return a.differs(b) && !onePod && a.Identity != election.Host(b.Identity) && b.Identity != election.Host(a.Identity)
}

// unique reports whether no later process can have a's identity.
func (a actor) unique() bool {
	return a.identified && (product.IsUUID(a.Identity) || election.Host(a.Identity) != a.Identity)
}

// join adds the names of b, which is the same process.
func (a *actor) join(b actor) {
	identity := a.Identity
	if !a.identified && (b.identified || a.PodKey.Name == "" && b.PodKey.Name != "") {
		identity = b.Identity
	}
	if b.PodKey.Name != "" && (a.PodKey.Name == "" || b.placed && !a.placed || a.Match == "" && b.Match != "") {
		a.Holder, a.placed = b.Holder, b.placed
	}
	a.Identity, a.identified = identity, a.identified || b.identified
	if a.log == "" {
		a.log = b.log
	}
}

// agree reports whether two names are equal, as far as they are known.
func agree(a, b string) bool { return a == "" || b == "" || a == b }
