package plan

import (
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
)

// chooseTarget sets Target: for To, or to keep a standby in the avoided area from
// winning.
func chooseTarget(p *Plan) verdict {
	if p.Method == Ask && IsNamed(p.Leader(), p.To) {
		return objection(forbid, "%s is the leader already", p.To)
	}
	if p.Method == Ask && p.To != "" && p.StandbysKnown && !slices.ContainsFunc(p.Standbys, func(h election.Holder) bool { return IsNamed(h, p.To) }) {
		return objection(refuse, "%s is not a running standby (standbys: %s)", p.To, p.standbyNames())
	}
	if p.Method != Fence {
		return verdict{}
	}
	if p.To == "" {
		outside := slices.IndexFunc(p.Standbys, p.Avoid.excludes)
		if outside >= 0 && slices.ContainsFunc(p.Standbys, p.Avoid.Has) && len(p.twins()) == 0 && !p.NoWait {
			p.Target = p.identityOf(p.Standbys[outside])
		}
		return verdict{}
	}

	to := strings.TrimPrefix(p.To, "pod/")
	named := func(name string) int {
		return slices.IndexFunc(p.Standbys, func(h election.Holder) bool { return h.PodKey.Name == name })
	}
	switch i, host := named(to), election.Host(to); {
	case len(p.twins()) > 0:
		return objection(forbid, "--to cannot work on a multilock: its two records cannot be written as one")
	case IsNamed(p.Leader(), to):
		return objection(forbid, "%s is the leader already", to)
	case i >= 0:
		if p.Target = p.identityOf(p.Standbys[i]); p.Target == "" {
			return objection(forbid, "the identity of %s cannot be known: the leader's, %s, is not just its pod's name, and standbys do not publish theirs. "+
				"Give it in full if the pod's log shows it, or leave out --to", to, p.Lock.Holder)
		}
	case host == to && host != "" && election.HasRandomPart(p.Lock.Lock) && !p.StandbysKnown:
		return objection(forbid, "--to needs an identity in full, like the leader's %s: standbys do not publish its random part", p.Lock.Holder)
	case named(host) >= 0, slices.ContainsFunc(p.Standbys, func(h election.Holder) bool { return h.Pod.HostNetwork && h.Node == host }):
		p.Target = to
	case !p.StandbysKnown:
		p.Target = to
		return objection(warn, "%s could not be checked; if no standby has that identity, the election is delayed by one more term", to)
	default:
		p.Target = to
		return objection(refuse, "%s is not a running standby (standbys: %s)", to, p.standbyNames())
	}
	return verdict{}
}

// identityOf infers a standby's identity from how the leader's is made of its
// pod's name. It returns "" if that has a random part.
func (p *Plan) identityOf(standby election.Holder) string {
	suffix, ok := strings.CutPrefix(p.Lock.Holder, p.Leader().PodKey.Name)
	if !ok || p.Leader().PodKey.Name == "" || standby.PodKey.Name == "" || election.HasRandomPart(p.Lock.Lock) {
		return ""
	}
	return standby.PodKey.Name + suffix
}

func (p *Plan) standbyNames() string {
	names := make([]string, len(p.Standbys))
	for i, h := range p.Standbys {
		names[i] = h.Name()
	}
	if len(names) == 0 {
		return "none"
	}
	return strings.Join(names, ", ")
}
