package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// usualTerm stands in for the term of a released lock, whose record says 1 s.
const usualTerm = 15 * time.Second

// Removal is a lock that is to be removed.
//
// Deleting a lock that is in use gives two leaders. So a verdict from timestamps
// is not enough: a lock is removed only once it has been seen unchanged for a whole
// term, and only if it still is.
type Removal struct {
	Election *election.Election
	Lock     *election.Lock
	// Why says what shows it to be unused.
	Why string
	// Term is how long it has to stay unchanged.
	Term time.Duration
	// Warnings are what to know before agreeing.
	Warnings []string
	// AnnotationOnly is set if the object also holds data or addresses, and stays.
	// Finalizers lists those that delay its deletion. Both are known only once the
	// object has been read whole.
	AnnotationOnly bool
	Finalizers     string
}

// Prune returns the leftovers of migrations or, if q names elections, their vacant
// locks. It returns an error for each named election that has nothing to remove.
func Prune(answer *election.Answer, q election.Question) (removals []Removal, refusals []error) {
	if len(q.Refs) == 0 {
		for _, e := range answer.Elections {
			for _, l := range e.Locks {
				if e.Stale(l) && e.Primary().Kind == lock.Lease && whyKeep(e, l) == "" {
					removals = append(removals, newRemoval(e, l, answer.PodIndex))
				}
			}
		}
		return removals, nil
	}
	for _, ref := range q.Refs {
		for _, e := range answer.Named(ref, q.Namespace) {
			found, reason := false, ""
			for _, l := range e.Locks {
				switch why := whyKeep(e, l); {
				case ref.LockKind != "" && ref.LockKind != l.Kind:
				case why != "":
					reason = why
				default:
					if found = true; !slices.ContainsFunc(removals, func(t Removal) bool { return t.Lock == l }) {
						removals = append(removals, newRemoval(e, l, answer.PodIndex))
					}
				}
			}
			if !found {
				refusals = append(refusals, fmt.Errorf("refusing to prune %s: %s", e.Key, reason))
			}
		}
	}
	return removals, refusals
}

// whyKeep says why l must stay, or returns "".
func whyKeep(e *election.Election, l *election.Lock) string {
	product := l.Product()
	switch {
	case e.State == election.Heartbeat:
		return "it is not an election (" + l.Purpose + ")"
	case product.Untouchable != "" || product.Hazard != "":
		return fmt.Sprintf("it belongs to %s, whose locks are never removed", product.Name)
	case !l.Expires():
		return fmt.Sprintf("%s never expires, so nothing shows it to be unused; it is freed by ending its holder's pod", l.Key())
	case e.State == election.Unknown, l.Status == election.LockUnknown:
		return fmt.Sprintf("whether %s is in use is not known", l.Key())
	case l.Status == election.LockLive:
		return fmt.Sprintf("%s is held by %s, and removing it would give two leaders", l.Key(), l.Who.Name())
	case e.State != election.Held && e.Primary().Status == election.LockLive:
		return fmt.Sprintf("the election is %s; wait until it is Held", e.State)
	}
	return ""
}

func newRemoval(e *election.Election, l *election.Lock, pods *election.PodIndex) Removal {
	t := Removal{Election: e, Lock: l, Why: "released", Term: l.Length()}
	if age, known := l.Age(); known && l.Status == election.LockExpired {
		t.Why = "not renewed for " + election.Span(age)
	}
	if t.Term <= time.Second {
		t.Term = usualTerm
	}
	if e.Stale(l) {
		t.Why += fmt.Sprintf(", while %s is in use", e.Primary().Key())
	} else if standbys, _ := pods.Standbys(e, l); len(standbys) > 0 {
		t.Warnings = append(t.Warnings, fmt.Sprintf("pod %s runs, and should have taken this lock; removing the lock may not help", standbys[0].Name()))
	}
	if owner := customOwner(e); owner != "" {
		t.Warnings = append(t.Warnings, "it is owned by the custom resource "+owner+", whose operator may still need it")
	}
	return t
}
