package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/steer"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Policy is what is known of the steering policy, for one Lease. The zero value is that
// it is not installed.
type Policy struct {
	InForce bool
	// Problem, if set, says why steering cannot be used.
	Problem string
}

// SteerGrace is how long a steer has to outlast the fence. A standby may take 2.2 retry
// periods to see the last write, and as long again to see that it has expired.
func SteerGrace(period time.Duration) time.Duration { return 5 * period }

// SteerRefresh is how often a steer is extended while an evicted pod shuts down.
func SteerRefresh(period time.Duration) time.Duration { return 2 * period }

// LongestVacancy is the most time from the start of a steered block until some standby
// leads. All of it may be without a leader, since the old one may stop at once.
func LongestVacancy(block, period time.Duration) time.Duration {
	// A write that turns out to be the last may outlast the block by a second. The lapse is
	// rounded up twice, and then a standby has to poll.
	return block + time.Second + SteerGrace(period) + election.Truncation + period*11/5
}

// WithSlack rounds a time up before it is promised.
func WithSlack(d time.Duration) time.Duration { return d.Truncate(time.Second) + 2*time.Second }

// WouldSteer returns the Leases for which Select needs Options.Policies.
func WouldSteer(answer *election.Answer, options Options) (leases []snapshot.LockKey) {
	options.assumePolicy = true
	for _, p := range drafts(answer, options) {
		// With To or Fast, a missing policy would hide the refusal of a later guard.
		if len(p.Steer) > 0 && (p.check() == nil || p.To != "" || p.Fast) {
			leases = append(leases, p.Lock.Key())
		}
	}
	return leases
}

// steerTo returns names, or why they cannot be steered to. In that, "it" is steering.
func (p *Plan) steerTo(names steer.Names) (_ steer.Names, obstacle string) {
	switch known, policy := p.Lock.Product(), p.Policies[p.Lock.Key()]; {
	case p.Lock.Kind != lock.Lease || len(p.otherHalves()) > 0:
		return nil, "it works only where the lock is a single Lease"
	case known.GivesUpWhenDenied:
		return nil, "it denies the writes of other standbys, and with " + known.Name + " they may then stop trying to lead"
	case policy.InForce || p.assumePolicy:
		return names, ""
	case policy.Problem != "":
		return nil, policy.Problem
	}
	return nil, "its admission policy is not in force. On Kubernetes 1.30 or later, an administrator can install it with: kubectl leader yield --print-policy | " +
		p.Kubectl.Line("", "apply", "-f", "-")
}

// unseenMultilock warns of what steering does to a multilock. A standby writes the other
// half first. If its write to the Lease is then denied, the halves disagree, and every
// standby waits another term.
func unseenMultilock(p *Plan) verdict {
	unreadable := func(r snapshot.Resource) bool { return p.pods.Unreadable(r, p.Election.Namespace) }
	if len(p.Steer) == 0 || !unreadable(snapshot.ConfigMaps) && !unreadable(snapshot.Endpoints) {
		return verdict{}
	}
	return objection(warn, "ConfigMaps or Endpoints could not be read; if the leader also holds one of this name (a multilock), "+
		"steering may fail, and the time without a leader may be %s longer", election.Span(p.Lock.Length()))
}

const noNamingRule = "it needs identities of the form NAME or NAME_ID, where NAME comes from a pod or its node"

// steerToStandby is steerTo for one standby.
func (p *Plan) steerToStandby(standby election.Holder) (_ steer.Names, obstacle string) {
	name := p.steerName(standby)
	if name == "" {
		return nil, noNamingRule
	}
	for _, other := range append([]election.Holder{p.Leader()}, p.Standbys...) {
		if other.Pod != standby.Pod && p.steerName(other) == name {
			return nil, fmt.Sprintf("it cannot tell this pod from %s: both are named %s in the election", other.Name(), name)
		}
	}
	return p.steerTo(steer.Names{name})
}

// mostChosen keeps the annotation and the plan short for a workload of many replicas.
const mostChosen = 10

// steerAway steers to the standbys that are not passed over, and so away from the
// leader's pod.
func (p *Plan) steerAway() (_ steer.Names, obstacle string) {
	old := p.steerName(p.Leader())
	switch {
	case p.NoWait:
		return nil, "it needs this command to keep running, so it cannot go with --no-wait"
	case p.Side:
		return nil, "it is not used in a split brain"
	case !p.StandbysKnown:
		return nil, "the standbys are not known"
	case old == "":
		return nil, noNamingRule
	}
	var likely, others steer.Names
	for _, h := range p.Standbys {
		switch name := p.steerName(h); {
		case name == "" || name == old || p.PassesOver(h) || likely.Admits(name) || others.Admits(name):
		case p.dependable(h):
			likely = append(likely, name)
		default:
			others = append(others, name)
		}
	}
	if len(likely) == 0 {
		return nil, "there is no ready standby to steer to"
	}
	names := slices.Concat(likely, others)
	return p.steerTo(names[:min(len(names), mostChosen)])
}

// SteeredTo returns the pods of the standbys that Steer admits.
func (p *Plan) SteeredTo() (pods []string) {
	for _, h := range p.Standbys {
		if slices.Contains(p.Steer, p.steerName(h)) {
			pods = append(pods, h.Name())
		}
	}
	return pods
}

// steerName returns the identity of a replica without its random part. It returns "" if that
// is not known, or if the policy could not tell where the name ends.
func (p *Plan) steerName(replica election.Holder) string {
	if name := p.Lock.NameFor(replica); !strings.Contains(name, ",") {
		return name
	}
	return ""
}

// IsTarget reports whether a successor is one of those that were chosen.
func (p *Plan) IsTarget(successor election.Holder) bool {
	switch {
	case p.Method == Ask:
		return IsNamed(successor, p.To)
	case p.Target != "":
		return successor.Identity == p.Target
	}
	return p.Steer.Admits(successor.Identity)
}
