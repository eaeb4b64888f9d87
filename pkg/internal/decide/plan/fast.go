package plan

import (
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/proof"
)

func notFast(p *Plan) verdict {
	switch {
	case !p.Fast, p.Method == Ask, p.Method == Release, p.EndsEarly:
		return verdict{}
	case p.Method != Fence:
		return objection(warn, "--fast has no effect, because the lock is not blocked")
	case len(p.Steer) == 0 && p.Avoid.IsZero():
		return objection(forbid, "--fast needs steering, so that the restarted leader does not win again. Steering cannot be used here: %s", p.unsteered)
	}
	return objection(warn, "--fast has no effect, because %s", p.whyNotFast())
}

// whyNotFast says why a fence cannot end early, or returns "".
func (p *Plan) whyNotFast() string {
	switch obstacle := proof.PossibleForContainer(p.Lock.Lock, p.report()); {
	case len(p.Steer) == 0:
		return "steering cannot be used here: " + p.unsteered
	case p.otherElector() != nil:
		return p.otherElector().Error()
	case obstacle != nil:
		return "the leader's exit cannot be proven: " + obstacle.Error()
	}
	return ""
}
