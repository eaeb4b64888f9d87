package plan

import (
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/shell"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Options are the user's choices.
type Options struct {
	// To is the successor: a pod, a node, or an identity in full.
	To string
	// Expect is the pod or identity that has to be the leader.
	Expect string
	// Hold keeps the lock vacant for this long.
	Hold time.Duration
	// Cautious holds for two terms, which outlasts a leader that is paused for one.
	Cautious bool
	// Evict evicts the leader's pod instead of blocking its lock.
	Evict bool
	// Fast ends a fence once the leader is proven to have exited.
	Fast  bool
	Force bool
	// NoWait returns once the leader is sure to stop, without proof of a successor.
	NoWait bool
	// Timeout is how long to wait for a successor; zero derives it from the term.
	Timeout time.Duration
	// Avoid, if set, is where the successor must not be.
	Avoid Area
	// Drill, if set, selects the elections by the labels of their locks.
	Drill labels.Selector
	// MaxGap, if set, is the longest time without a leader that is no failure.
	MaxGap time.Duration
	// Kubectl writes the commands that are suggested.
	Kubectl shell.Kubectl
	// Policies has the Leases that WouldSteer returned.
	Policies map[snapshot.LockKey]Policy

	// assumePolicy is set while WouldSteer finds out where to look for the policy.
	assumePolicy bool
	// podIsEvicted is set if the leader's pod is evicted for the sake of another lock.
	podIsEvicted bool
}

// maxHold keeps a typing mistake from stopping a controller for days.
const maxHold = 24 * time.Hour

// Validate fails for choices that contradict each other. named is set if elections were named.
func (o Options) Validate(named bool) error {
	byArea, blocks := !o.Avoid.IsZero(), o.Hold != 0 || o.Cautious
	switch {
	case named && byArea, o.IsDrill() == (named || byArea):
		return errors.New("give either the names of elections, or --node or --zone, or --all or --selector")
	case o.IsDrill() && (o.To != "" || o.Expect != "" || o.Hold != 0 || o.NoWait):
		return errors.New("--to, --expect, --hold and --no-wait cannot go with --all or --selector")
	case o.MaxGap < 0:
		return errors.New("--max-gap must not be negative")
	case o.MaxGap > 0 && (o.NoWait || o.Hold != 0):
		return errors.New("--max-gap cannot go with --no-wait or --hold")
	case slices.Contains(o.Avoid.Nodes, ""), slices.Contains(o.Avoid.Zones, ""):
		return errors.New("--node and --zone need a name")
	case byArea && (o.To != "" || o.Expect != "" || o.Hold != 0):
		return errors.New("--to, --expect and --hold are for named elections, not for --node or --zone")
	case o.NoWait && (o.To != "" || blocks):
		return errors.New("--no-wait cannot go with --to, --hold or --cautious, which need this command to keep running")
	case o.Fast && (o.NoWait || blocks):
		return errors.New("--fast cannot go with --no-wait, --hold or --cautious")
	case o.Evict && (o.Fast || blocks):
		return errors.New("--evict cannot go with --fast, --hold or --cautious, which are about blocking the lock")
	case o.Hold < 0, o.Hold > maxHold:
		return errors.New("--hold must be between 0 and 24h")
	case o.Timeout < 0:
		return errors.New("--timeout must not be negative")
	}
	return nil
}

// FenceLength is the least time for which the lock is blocked.
func (o Options) FenceLength(term time.Duration) time.Duration {
	length := term + time.Second
	if o.Cautious {
		length *= 2
	}
	return max(length, o.Hold)
}
