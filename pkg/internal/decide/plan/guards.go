package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

type level int

const (
	warn   level = iota
	refuse       // unless forced
	forbid       // always
)

// verdict is a guard's objection; the zero value is none.
type verdict struct {
	level level
	text  string
}

func objection(l level, format string, args ...any) verdict {
	return verdict{l, fmt.Sprintf(format, args...)}
}

// check fills in Warnings, or returns a *RefusalError. The guards change nothing. A refusal that
// --force cannot override comes before one that it can, so that nobody tries --force for nothing.
func (p *Plan) check() error {
	for _, guard := range []func(*Plan) verdict{
		untouchable, harmInArea, undecided, alreadyYielding, splitBrain, vacant, unexpectedLeader,
		unsupportedOption, unevictable, badTarget, notFast, unseenMultilock,
		hazard, notReplaced, worksOnAfterLoss, unseenLease, stableCandidate, notRenewing, noStandby,
		cordonedSuccessor, mayAnswer, persistentVolume, localData, caveat,
	} {
		switch v := guard(p); {
		case v.text == "":
		case v.level == forbid, v.level == refuse && !p.Force:
			return &RefusalError{Election: p.Election, Reason: v.text, Forcible: v.level == refuse}
		case v.level == refuse:
			p.Warnings = append(p.Warnings, v.text+" (overridden by --force)")
		default:
			p.Warnings = append(p.Warnings, v.text)
		}
	}
	return nil
}

func undecided(p *Plan) verdict {
	if p.Election.State != election.Unknown && p.Lock.Status != election.LockUnknown {
		return verdict{}
	}
	return objection(forbid, "who leads is not known (%s); see: %s", strings.Join(p.Election.Notes, "; "), p.Command("describe"))
}

func alreadyYielding(p *Plan) verdict {
	for _, l := range p.Election.Live() {
		switch handover, _ := l.Handover(); {
		case lock.IsPlaceholder(l.Holder):
			return objection(forbid, "another yield has blocked %s; unless that run extends the block, it ends in %s. Follow it with: %s",
				l.Key(), election.Span(l.Remaining()), p.Command("watch"))
		case l.Format == lock.FormatCoordinated && l.PreferredHolder != "", handover.State.Open():
			return objection(forbid, "its leader has already been asked to step down. Follow it with: %s", p.Command("watch"))
		}
	}
	return verdict{}
}

func splitBrain(p *Plan) verdict {
	if !p.Side {
		return verdict{}
	}
	if p.named != "" {
		if p.Hold > 0 || p.Method == Evict {
			return verdict{}
		}
		return objection(warn, "this passes %s to a standby that uses the same lock, and so does not end a split brain; --hold stops every replica from taking that lock", p.Lock.Key())
	}
	var sides []string
	live := p.Election.Live()
	for _, l := range live {
		sides = append(sides, fmt.Sprintf("%s is held by %s", l.Key(), l.Who.Name()))
	}
	what := "split brain"
	if p.Election.State != election.SplitBrain {
		what = "its locks disagree"
	}
	return objection(forbid, "%s: %s. Name the lock whose leader must stop, and keep it blocked while you scale that leader's workload down: %s",
		what, strings.Join(sides, ", "), p.Kubectl.Line(p.Election.Namespace, "leader", "yield", live[len(live)-1].Key().String(), "--hold", "10m"))
}

func vacant(p *Plan) verdict {
	if p.Lock.Status != election.LockReleased {
		return verdict{}
	}
	return objection(forbid, "%s was released, so there is no leader to step down. To learn why nobody takes it: %s", p.Lock.Key(), p.Command("doctor"))
}

func unexpectedLeader(p *Plan) verdict {
	if p.Expect == "" || IsNamed(p.Leader(), p.Expect) {
		return verdict{}
	}
	return objection(forbid, "%s leads, not the expected %s", p.Leader().Name(), p.Expect)
}

// IsNamed reports whether name is h's pod, identity, or the host in that.
func IsNamed(h election.Holder, name string) bool {
	name = strings.TrimPrefix(name, "pod/")
	return name != "" && slices.Contains([]string{h.PodKey.Name, h.Identity, election.Host(h.Identity)}, name)
}

func unsupportedOption(p *Plan) verdict {
	reason := "its holder leads until its pod ends, and then the first standby that tries takes the lock"
	if p.Method == Prefer {
		reason = "the API server chooses the successor of a coordinated Lease, and when"
	}
	switch {
	case p.Method == Fence && p.Lock.OffersHandover() && p.Lock.Status == election.LockLive:
		return objection(refuse, "its leader can hand over directly; --hold and --cautious would block the lock instead, and the leader may restart")
	case p.Method == Fence, p.Method == Ask:
		return verdict{}
	case p.To != "" && p.Method == Evict && p.Lock.Expires():
		if err := p.whyNotReleasedAfterEviction(); err != nil {
			return objection(forbid, "--to cannot go with --evict here, because the lock cannot be released (%v), and any standby may take one that has expired", err)
		}
	case p.To != "":
		return objection(forbid, "--to cannot work: %s", reason)
	case p.Hold > 0, p.Cautious:
		return objection(forbid, "--hold and --cautious cannot work: %s", reason)
	}
	return verdict{}
}

func notRenewing(p *Plan) verdict {
	age, _ := p.Lock.Age()
	switch {
	case p.Lock.Status != election.LockExpired:
		return verdict{}
	case p.Method == Prefer && p.Lock.PreferredHolder != "":
		return objection(forbid, "its leader was asked to step down, and the API server has chosen no other. To let the old leader keep leading: %s",
			p.Kubectl.Line(p.Election.Namespace, "patch", p.Lock.Key().String(), "--type=merge", "-p", `{"spec":{"preferredHolder":null}}`))
	case p.Election.Stale(p.Lock):
		return objection(refuse, "%s is a leftover that nobody has renewed for %s; the leader holds %s", p.Lock.Key(), election.Span(age), p.Election.Primary().Key())
	}
	return objection(refuse, "the leader is not renewing: its lease expired %s ago, so a working standby takes over by itself, at any moment. To learn why none has: %s",
		election.Span(age-p.Lock.Length()), p.Command("doctor"))
}

// unseenLease keeps a multilock from being fenced by its ConfigMap or Endpoints alone.
func unseenLease(p *Plan) verdict {
	if p.Method != Fence || p.Lock.Kind == lock.Lease || !p.pods.Unreadable(snapshot.Leases, p.Election.Namespace) {
		return verdict{}
	}
	return objection(refuse, "Leases could not be read; if the leader also holds one of this name, blocking only %s can give two leaders", p.Lock.Key())
}

// stableCandidate knows that the API server clears preferredHolder only when it picks
// another candidate, and that no candidate renews while it is set.
func stableCandidate(p *Plan) verdict {
	if p.Method != Prefer || election.HasRandomPart(p.Lock.Lock) {
		return verdict{}
	}
	level := warn
	if len(p.Standbys) > 0 && p.Standbys[0].Identity != "" { // Its LeaseCandidates were seen.
		level = refuse
	}
	return objection(level, "the leader keeps its identity when it restarts, so the API server may pick it again, and then nobody leads until "+
		"spec.preferredHolder is removed; yield does that unless it is killed. Deleting the leader's pod is safer")
}
