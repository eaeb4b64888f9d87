package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/steer"
)

// Choice says how the successor is chosen. The zero value leaves that to the standbys.
type Choice struct {
	// Target is the identity that is written into the lock.
	Target string
	// Steer has those whom the steering policy is to let take the lock. It is never set
	// with Target.
	Steer steer.Names

	// standby is the one that To names, if any.
	standby *election.Holder
	// unsteered says why there is no Steer.
	unsteered string
}

// chooseSuccessor chooses To. Without that, it keeps the leader's pod and the standbys that
// are passed over from winning.
func (p *Plan) chooseSuccessor() (c Choice) {
	c.standby = p.standbyNamed(p.To)
	switch {
	case p.Releases && c.standby != nil:
		c.Steer, c.unsteered = p.steerToStandby(*c.standby)
	case p.Releases && p.To == "" && slices.ContainsFunc(p.Standbys, p.PassesOver):
		c.Steer, c.unsteered = p.steerAway()
	case p.Method != Fence:
	case p.To == "":
		if c.Steer, c.unsteered = p.steerAway(); len(c.Steer) == 0 {
			c.Target = p.preferredIdentity()
		}
	case c.standby == nil:
		c.Target, c.unsteered = strings.TrimPrefix(p.To, "pod/"), "it needs the name of a pod or node in --to, not an identity"
	default:
		// Writing the identity needs no policy, and saves the standby a poll.
		identity := p.Lock.IdentityFor(*c.standby)
		if identity == "" || p.Fast {
			c.Steer, c.unsteered = p.steerToStandby(*c.standby)
		}
		if len(c.Steer) == 0 {
			c.Target = identity
		}
	}
	return c
}

// preferredIdentity returns a standby's, if another could win that is passed over.
func (p *Plan) preferredIdentity() string {
	i := slices.IndexFunc(p.Standbys, func(h election.Holder) bool { return !p.PassesOver(h) && p.dependable(h) })
	if i < 0 || !slices.ContainsFunc(p.Standbys, p.PassesOver) || p.Side || len(p.otherHalves()) > 0 || p.NoWait {
		return ""
	}
	return p.Lock.IdentityFor(p.Standbys[i])
}

// Chosen returns the pods that were chosen to succeed the leader, or else the Target.
func (p *Plan) Chosen() []string {
	switch {
	case p.To != "":
		return []string{p.To}
	case p.Target != "":
		return []string{p.NameOf(p.Target)}
	}
	return p.SteeredTo()
}

func badTarget(p *Plan) verdict {
	switch {
	case p.To == "":
		return verdict{}
	case p.Method == Fence && len(p.otherHalves()) > 0:
		return objection(forbid, "--to cannot work when the leader holds two locks (a multilock): they cannot both be changed in one write")
	case p.standby != nil && p.Method == Fence && p.Target == "" && len(p.Steer) == 0:
		return objection(forbid, "the identity of %s cannot be known from the leader's, %s. Give it in full if the pod's log shows it, or leave out --to. "+
			"Steering can choose a pod without its identity, but %s", p.To, p.Lock.Holder, p.unsteered)
	case p.standby != nil && p.Method == Evict && len(p.Steer) == 0:
		return objection(forbid, "--to with --evict needs steering, but %s", p.unsteered)
	case p.standby != nil:
		return p.checkTarget(*p.standby)
	case IsNamed(p.Leader(), p.To), isOnNode(p.Leader(), p.To):
		return objection(forbid, "%s is the leader already", p.To)
	case p.Method == Evict:
		return objection(forbid, "%s is not a running standby or the node of one (standbys: %s)", p.To, p.listStandbys())
	case p.Method == Ask && !p.StandbysKnown:
		return verdict{} // If nobody answers to the name, the leader goes on.
	}
	return p.checkIdentity(strings.TrimPrefix(p.To, "pod/"))
}

// standbyNamed returns the standby that is this pod, or else the best one on this node.
func (p *Plan) standbyNamed(name string) *election.Holder {
	for _, fits := range []func(election.Holder) bool{
		func(h election.Holder) bool {
			return h.PodKey.Name != "" && h.PodKey.Name == strings.TrimPrefix(name, "pod/")
		},
		func(h election.Holder) bool { return isOnNode(h, name) && p.dependable(h) },
		func(h election.Holder) bool { return isOnNode(h, name) },
	} {
		if i := slices.IndexFunc(p.Standbys, fits); i >= 0 {
			return &p.Standbys[i]
		}
	}
	return nil
}

func isOnNode(h election.Holder, node string) bool {
	return h.Node != "" && h.Node == strings.TrimPrefix(node, "node/")
}

// checkIdentity takes a name that is no standby's pod or node. If no elector could
// have it as its identity, writing it would only keep the lock vacant for longer.
func (p *Plan) checkIdentity(identity string) verdict {
	as := p.Lock.Lock
	as.Holder, as.HolderUID, as.HolderHost = identity, "", ""
	standbys := "standbys: " + p.listStandbys()
	if form := election.IdentityForm(p.Lock.Lock); election.IdentityForm(as) != form && p.Method == Fence {
		return objection(forbid, "%s is not a running standby or the node of one (%s), and not an identity of the form %s, like the leader's %s",
			p.To, standbys, form, p.Lock.Holder)
	}
	pod := p.pods.Resolve(as).Pod
	switch i := slices.IndexFunc(p.Standbys, func(h election.Holder) bool { return pod != nil && h.Pod == pod }); {
	case i >= 0:
		return p.checkTarget(p.Standbys[i])
	case pod != nil && pod == p.Leader().Pod:
		return objection(forbid, "%s is the leader already", pod.Name)
	case !p.StandbysKnown, len(election.Hosts(p.Lock.Lock)) == 0:
		return objection(warn, "%s could not be checked; if no standby has that identity, nobody leads for another %s", p.To, election.Span(p.Lock.Length()))
	}
	return objection(refuse, "%s is not a running standby (%s)", p.To, standbys)
}

func (p *Plan) checkTarget(standby election.Holder) verdict {
	switch {
	case p.Doubtful(standby):
		return verdict{refuse, p.whyDoubtful(standby)}
	case !p.dependable(standby):
		return objection(refuse, "pod %s is not ready, so it may not take the lock", standby.Name())
	}
	return verdict{}
}

func (p *Plan) listStandbys() string {
	if !p.StandbysKnown {
		return "not known"
	}
	return cmp.Or(strings.Join(p.StandbyNames(), ", "), "none")
}

// StandbyNames returns the names of the Standbys.
func (p *Plan) StandbyNames() (names []string) {
	for _, h := range p.Standbys {
		names = append(names, h.Name())
	}
	return names
}
