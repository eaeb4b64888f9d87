// Package product holds, as data, all that is known of single products beyond
// what their locks say. No other internal package names a product.
//
// To add a product, add an entry to the file of its family, and a case to
// testdata/products.yaml. The package imports only pkg/lock, so that any other can
// use it.
package product

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Product is what is known about the software behind a lock. The zero Product is
// an ordinary controller.
type Product struct {
	Name string
	// Library is set for an election client. The program that uses it may be anything.
	Library bool

	// How it is recognised.

	// matches has the ways to recognise its lock. One is enough.
	matches []match
	// Program is the name of the workload or container that holds the lock.
	Program string
	// image is another name for Program, or how the name of its image ends.
	image string
	// DefaultLock is the lock that Program takes unless its flags say otherwise. An
	// empty namespace is the pod's own.
	DefaultLock types.NamespacedName
	// EnableFlag, if set, is the flag without which it does not elect. SettingOf must know it.
	EnableFlag string

	// How its holder is named.

	// identity is a form that only this product's identities have, with * for the
	// host name.
	identity string
	// StartedAt, if set, is the start of the holder's process, which its identity has
	// instead of a host name.
	StartedAt time.Time
	// IdentityPrefix may come before the host name, in this product's locks only.
	IdentityPrefix string
	// RandomSuffix is the length of a random part after the last dash.
	RandomSuffix int
	// HostProcess is set if the holder runs on a node, outside any pod.
	HostProcess bool
	// Remote is set if the holder runs in another cluster.
	Remote bool

	// How it elects.

	// ElectsByDefault is set if it elects unless a flag switches that off. A DefaultLock says so too.
	ElectsByDefault bool
	// NeedsNoLeader is set if its replicas are meant to work side by side.
	NeedsNoLeader bool
	// Patches is set if it renews with the verb patch, not update.
	Patches bool
	// NeedsReady is set if the holder leads only while its pod is ready.
	NeedsReady bool
	// Driver is set for a CSI sidecar: the name of its driver, with dashes for dots.
	// Only a container of Program can hold the lock.
	Driver string
	// LockPrefix, if set, begins the name of every lock that Program takes.
	LockPrefix string
	// DefaultDuration is the lease duration of a product whose record states none.
	DefaultDuration time.Duration
	// DefaultRetry is its retry period unless a flag gives one, if that is known to differ from client-go's usual.
	DefaultRetry time.Duration
	// RenewsBeforeExpiry, if set, is how long before its lease expires the leader
	// renews it. Other electors renew several times in each lease duration.
	RenewsBeforeExpiry time.Duration
	// ControlPlane is set if the cluster itself depends on the leader. On a
	// managed cluster its holder has no pod, and that is healthy.
	ControlPlane bool
	// Essential is set if no cluster works without a leader, visible or not.
	Essential bool
	// Sharded is set if the replicas of one workload lead through many locks, which
	// come and go.
	Sharded bool
	// OnDemand is set if the lock is taken only while there is a use for it.
	OnDemand bool
	// RevisionLabel, if set, is the pod label that tells apart installations which
	// are meant to compete for the lock.
	RevisionLabel string
	// Common is set if every installation in the namespace competes for the lock.
	Common bool

	// What a write to its lock does.

	// Untouchable, if set, is why nothing may ever be written, and Instead is what
	// to do; InsteadArgs are kubectl's for that, if there is a command.
	Untouchable, Instead string
	InsteadArgs          []string
	// Hazard, if set, is the harm that stepping the leader down does. Instead is set
	// with it.
	Hazard string
	// WorksOnAfterLoss is set if the leader's work does not stop when it loses the lock.
	WorksOnAfterLoss bool
	// Rejoins is set if a leader that loses the lock becomes a standby without a restart.
	Rejoins bool
	// GivesUpWhenDenied is set if a standby may stop trying to lead when the API server
	// denies its write.
	GivesUpWhenDenied bool
	// TakesRelease is set for a Library whose standbys take a lock without a holder at once, one at a time.
	TakesRelease bool
	// IgnoresRelease is set if a standby waits a whole term also for an empty holder.
	IgnoresRelease bool
	// Caveat, if set, is what to know before stepping the leader down.
	Caveat string

	// complete, if set, fills in the fields that depend on the lock.
	complete func(*Product, lock.Lock)
}

// MayHaveNoPod reports whether the product can be running although no pod of it
// is visible.
func (p Product) MayHaveNoPod() bool { return p.ControlPlane || p.HostProcess || p.Remote }

// Protected reports whether a write to its lock does more harm than to stop a controller.
func (p Product) Protected() bool { return p.Untouchable != "" || p.Hazard != "" }

// table is constant. The first entry that matches is taken, so a special case comes
// before the general one.
var table = slices.Concat(applications(), istio(), controllers(), storage(), distributions(), network(), kubernetes(), libraries())
