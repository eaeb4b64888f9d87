package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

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

	// The rest is set by With.

	Object lock.Object
	// AnnotationOnly is set if the object also holds data or addresses, and stays.
	AnnotationOnly bool
	// Finalizers lists those that delay its deletion.
	Finalizers string
}

// With completes r from the whole object.
func (r Removal) With(obj lock.Object) Removal {
	r.Object, r.AnnotationOnly = obj, holdsMore(obj)
	if !r.AnnotationOnly && len(obj.GetFinalizers()) > 0 {
		r.Finalizers = strings.Join(obj.GetFinalizers(), ", ")
		r.Warnings = append(r.Warnings, "it stays until these finalizers are removed: "+r.Finalizers)
	}
	return r
}

func holdsMore(obj lock.Object) bool {
	switch o := obj.(type) {
	case *corev1.ConfigMap:
		return len(o.Data)+len(o.BinaryData) > 0
	case *corev1.Endpoints: //nolint:staticcheck // Deprecated, but old electors still lock it.
		return len(o.Subsets) > 0
	}
	return false
}

// Annotations returns those that make up the record.
func (r Removal) Annotations() map[string]string { return lock.Trim(r.Object).GetAnnotations() }

// Manifest returns the object in a form that kubectl create takes.
func (r Removal) Manifest() lock.Object {
	obj, _ := r.Object.DeepCopyObject().(lock.Object)
	obj.GetObjectKind().SetGroupVersionKind(snapshot.ResourceOf(r.Lock.Kind).GroupVersionKind())
	obj.SetUID("")
	obj.SetResourceVersion("")
	obj.SetCreationTimestamp(metav1.Time{})
	obj.SetDeletionTimestamp(nil)
	obj.SetDeletionGracePeriodSeconds(nil)
	obj.SetManagedFields(nil)
	delete(obj.GetAnnotations(), corev1.LastAppliedConfigAnnotation) // It may show data that is gone.
	return obj
}

// PruneDepth is how far to read for Prune.
func PruneDepth(q election.Question) election.Depth {
	if len(q.Refs) > 0 {
		return election.DepthDetails
	}
	return election.DepthNames
}

// Prune returns the leftovers of migrations or, if the question names elections, their vacant
// locks. It returns an error for each named election that has nothing to remove.
func Prune(answer *election.Answer) (removals []Removal, refusals []error) {
	if len(answer.Question.Refs) == 0 {
		for _, e := range answer.Elections {
			for _, l := range e.Locks {
				if e.Stale(l) && e.Primary().Kind == lock.Lease && whyKeep(e, l) == "" {
					removals = append(removals, newRemoval(e, l, answer.PodIndex))
				}
			}
		}
		return removals, nil
	}
	for _, ref := range answer.Question.Refs {
		for _, e := range answer.Named(ref) {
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
	if t.Term <= time.Second { // The record of a released lock says so.
		t.Term = election.UsualTerm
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
