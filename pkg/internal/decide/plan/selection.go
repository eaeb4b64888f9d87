package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Selection is all that one command would do.
//
// If elections were named and any is refused, none is done: the user
// expected something else. An area or a drill goes as far as it can.
type Selection struct {
	Batches []Batch
	Refused []*Result

	partial, sideBySide bool
}

// Select plans for the elections that the question names or, if it names none, for those
// of options.Drill, or whose leader is in options.Avoid.
func Select(answer *election.Answer, options Options) (*Selection, error) {
	s := &Selection{partial: len(answer.Question.Refs) == 0, sideBySide: !options.Avoid.IsZero()}
	plans := drafts(answer, options)
	unplaced := slices.ContainsFunc(answer.Elections, options.Avoid.MayHave)
	if s.partial && unplaced && len(plans) == 0 && answer.PodIndex.Unreadable(snapshot.Pods, answer.Question.Namespace) {
		return nil, fmt.Errorf("cannot tell which leaders are in %s without reading pods", options.Avoid)
	}
	if options.IsDrill() && len(plans) == 0 {
		return nil, errors.New("there is nothing to drill: no selected election has a leader; to list the elections, run ls with the same -n, -A and -l")
	}
	s.set(withEvictions(s.sift(plans, (*Plan).check)))
	if s.partial {
		s.spareGuardedLeaders(answer.PodIndex)
	}
	return s, nil
}

// drafts returns a draft for each election that is to be yielded.
func drafts(answer *election.Answer, options Options) (plans []*Plan) {
	for _, e := range answer.Elections {
		if named, own, wanted := choose(e, answer, options); wanted {
			plans = append(plans, draft(e, answer.PodIndex, named, own))
		}
	}
	return plans
}

// withEvictions plans again for the other locks of each pod that is evicted. They go with
// the pod, and a fence would only add to the time without a leader.
func withEvictions(plans []*Plan) []*Plan {
	for i, p := range plans {
		evicts := func(other *Plan) bool { return other.Method == Evict && sameProcess(p.Leader(), other.Leader()) }
		if p.Method != Evict && p.Method != Release && slices.ContainsFunc(plans, evicts) {
			options := p.Options
			options.podIsEvicted = true
			plans[i] = draft(p.Election, p.pods, p.named, options)
			plans[i].Warnings = p.Warnings
		}
	}
	return plans
}

// Plans returns those of all batches, in order.
func (s *Selection) Plans() []*Plan { return slices.Concat(s.Batches...) }

// Question asks whether to go ahead. There must be a plan.
func (s *Selection) Question() string {
	if len(s.Batches) == 1 {
		return fmt.Sprintf("Step down %s?", s.Batches[0][0].Leader().Name())
	}
	order := "one after another"
	if s.sideBySide {
		order = "side by side, and the control plane last"
	}
	return fmt.Sprintf("Step down these %d leaders, %s?", len(s.Batches), order)
}

// Waves returns the batches in groups that are carried out side by side. Only those of an
// area do not go one after another.
func (s *Selection) Waves() (waves [][]Batch) {
	for i, b := range s.Batches {
		if i == 0 || !s.sideBySide || b.rank() != s.Batches[i-1].rank() {
			waves = append(waves, nil)
		}
		waves[len(waves)-1] = append(waves[len(waves)-1], b)
	}
	return waves
}

// spareGuardedLeaders refuses to restart a leader that also holds a lock which was
// refused for the harm that its loss does.
func (s *Selection) spareGuardedLeaders(pods *election.PodIndex) {
	var guarded []*Plan
	for _, r := range s.Refused {
		if p := draft(r.Election, pods, "", Options{}); p.guardsMore() {
			guarded = append(guarded, p)
		}
	}
	s.Restrict(func(p *Plan) error {
		for _, other := range guarded {
			if sameProcess(p.Leader(), other.Leader()) && p.Method != Ask && p.Method != Release {
				return &RefusalError{Election: p.Election, Reason: fmt.Sprintf("%s also holds %s, and would lose that when it restarts", p.Leader().Name(), other.Election.Key)}
			}
		}
		return nil
	})
}

// choose says whether e is to be yielded, by which lock, and with which options.
func choose(e *election.Election, answer *election.Answer, options Options) (named lock.Kind, _ Options, wanted bool) {
	if options.IsDrill() {
		return "", options, options.drills(e)
	}
	if len(answer.Question.Refs) == 0 {
		return "", options, len(options.Avoid.Leaders(e)) > 0
	}
	var kinds []lock.Kind
	for _, ref := range answer.Question.Refs {
		elections := answer.Named(ref)
		if !slices.Contains(elections, e) {
			continue
		}
		// A pod or ReplicaSet also names the elections that it merely stands by for.
		// Those of a leader that it does not name must not be touched.
		if leads := func(e *election.Election) bool { return ledBy(e, ref) }; ref.WorkloadKind == election.KindPod || ref.WorkloadKind == snapshot.KindReplicaSet {
			if !leads(e) && slices.ContainsFunc(elections, leads) {
				continue
			}
			if !leads(e) || options.Expect == "" && ref.WorkloadKind == election.KindPod {
				options.Expect = ref.String()
			}
		}
		wanted, kinds = true, append(kinds, ref.LockKind)
	}
	if kinds = slices.Compact(kinds); len(kinds) == 1 {
		named = kinds[0] // Naming both sides is naming neither.
	}
	return named, options, wanted
}

// ledBy reports whether the pod or ReplicaSet holds a live lock of e.
func ledBy(e *election.Election, ref election.Ref) bool {
	return slices.ContainsFunc(e.Live(), func(l *election.Lock) bool {
		h := l.Who
		return ref.WorkloadKind == election.KindPod && h.PodKey.Name == ref.Name || h.Pod != nil && h.Pod.Owner.Kind == ref.WorkloadKind && h.Pod.Owner.Name == ref.Name
	})
}

func (s *Selection) set(plans []*Plan) {
	if s.Batches = Batches(plans); len(s.Refused) > 0 && !s.partial {
		s.Batches = nil
	}
}

// Restrict refuses each plan for which check returns an error.
func (s *Selection) Restrict(check func(*Plan) error) { s.set(s.sift(s.Plans(), check)) }

// sift returns the plans that pass check, and notes the others as refused.
func (s *Selection) sift(plans []*Plan, check func(*Plan) error) (allowed []*Plan) {
	for _, p := range plans {
		if err := check(p); err != nil {
			s.Refused = append(s.Refused, &Result{Election: p.Election, Outcome: Refused, Err: err})
		} else {
			allowed = append(allowed, p)
		}
	}
	return allowed
}

// Agreed refuses a plan that differs from those of s, which the user has agreed to.
func (s *Selection) Agreed(p *Plan) error {
	reason := "it was not in the plan"
	for _, shown := range s.Plans() {
		switch {
		case shown.Election.Key != p.Election.Key:
		case shown.Lock.Holder != p.Lock.Holder:
			reason = "the leader changed after the plan was made: " + p.Leader().Name() + " leads now"
		case shown.Action() != p.Action():
			reason = "the plan has changed, and is now to " + p.Action()
		case len(p.Warnings) > len(shown.Warnings):
			reason = "the plan has new warnings: " + strings.Join(p.Warnings, "; ")
		default:
			return nil
		}
	}
	return &RefusalError{Election: p.Election, Reason: reason + ". Nothing was written; run yield again"}
}
