package act

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Pruner removes locks that it has seen unchanged for long enough.
type Pruner struct{ removals []*removal }

// removal is a plan.Removal that is under observation.
type removal struct {
	plan.Removal
	// due is when it will have been unchanged for long enough.
	due    time.Time
	writer cluster.LockWriter
}

// NewPruner plans for an answer, and begins to observe the locks. It fails if any that
// was named has to stay.
func NewPruner(ctx context.Context, client *cluster.Client, answer *election.Answer) (*Pruner, error) {
	targets, refusals := plan.Prune(answer)
	if len(refusals) > 0 {
		return nil, utilerrors.NewAggregate(refusals)
	}
	p := &Pruner{}
	for _, target := range targets {
		r, err := observe(ctx, client, target)
		if err != nil {
			return nil, err
		}
		p.removals = append(p.removals, r)
	}
	return p, nil
}

// Removals returns the plan.
func (p *Pruner) Removals() (removals []plan.Removal) {
	for _, r := range p.removals {
		removals = append(removals, r.Removal)
	}
	return removals
}

// DryRun writes nothing. With onServer, the server checks each write.
func (p *Pruner) DryRun(ctx context.Context, onServer bool, done func(plan.Removal)) error {
	for _, r := range p.removals {
		if onServer {
			writer := r.writer
			writer.DryRun = true
			if err := r.write(ctx, writer); err != nil {
				return err
			}
		}
		done(r.Removal)
	}
	return nil
}

// Run goes on past a lock that has to stay, and then reports each. backUp comes before a
// removal, so that a lost answer or a closed pipe cannot lose the lock.
func (p *Pruner) Run(ctx context.Context, progress Progress, backUp func(plan.Removal) error) error {
	slices.SortStableFunc(p.removals, func(a, b *removal) int { return a.due.Compare(b.due) })
	var failures []error
	for _, r := range p.removals {
		if wait := time.Until(r.due); wait > time.Second {
			progress(fmt.Sprintf("Watching %s for %s, to be sure that nobody renews it", r.Lock.Key(), span(wait)), wait)
		}
		err := r.await(ctx)
		if err == nil {
			if err := backUp(r.Removal); err != nil {
				return fmt.Errorf("cannot print the backup, so %s was left alone: %w", r.Lock.Key(), err)
			}
			err = r.remove(ctx)
		}
		switch {
		case err == nil:
			progress(r.Lock.Key().String()+" pruned", 0)
		case ctx.Err() != nil:
			return err
		default:
			failures = append(failures, err)
		}
	}
	return utilerrors.NewAggregate(failures)
}

// observe reads the target, and checks that the user may remove it.
func observe(ctx context.Context, client *cluster.Client, t plan.Removal) (*removal, error) {
	key := t.Lock.Key()
	writer := cluster.LockWriter{Client: client, Key: key}
	obj, err := writer.Get(ctx)
	if err != nil {
		return nil, err
	}
	r := &removal{Removal: t.With(obj), due: time.Now().Add(t.Term), writer: writer}
	switch {
	case obj.GetResourceVersion() != t.Lock.Object.GetResourceVersion():
		return nil, r.changed()
	case r.AnnotationOnly && !r.writer.Authorize(ctx):
		return nil, fmt.Errorf("permission is missing: you may not patch or update %s in namespace %s", key, key.Namespace)
	case !r.AnnotationOnly && !r.writer.May(ctx, "delete"):
		return nil, fmt.Errorf("permission is missing: you may not delete %s in namespace %s", key, key.Namespace)
	}
	return r, nil
}

func (r *removal) changed() error {
	return fmt.Errorf("%s in namespace %s changed while it was being watched, so it may be in use; it was left alone", r.Lock.Key(), r.Election.Namespace)
}

// await returns when it is due, and fails if the lock has changed by then.
func (r *removal) await(ctx context.Context) error {
	if err := cluster.Sleep(ctx, time.Until(r.due)); err != nil {
		return err
	}
	obj, err := r.writer.Get(ctx)
	if apierrors.IsNotFound(err) || err == nil && obj.GetResourceVersion() != r.Object.GetResourceVersion() {
		return r.changed()
	}
	return err
}

// remove follows await, and removes the lock if it still has not changed. It fails if
// finalizers keep the object.
func (r *removal) remove(ctx context.Context) error {
	if err := r.write(ctx, r.writer); err != nil || r.Finalizers == "" {
		return err
	}
	// A controller that is running removes its finalizer within moments.
	for deadline, backoff := time.Now().Add(2*time.Second), (cluster.Backoff{}); time.Now().Before(deadline) && backoff.Wait(ctx) == nil; {
		if obj, err := r.writer.Get(ctx); apierrors.IsNotFound(err) || err == nil && obj.GetUID() != r.Object.GetUID() {
			return nil
		}
	}
	return fmt.Errorf("%s in namespace %s is marked for deletion, and stays until these finalizers are removed: %s. Check the controller that owns them",
		r.Lock.Key(), r.Election.Namespace, r.Finalizers)
}

func (r *removal) write(ctx context.Context, writer cluster.LockWriter) (err error) {
	if r.AnnotationOnly {
		after, _ := r.Object.DeepCopyObject().(lock.Object)
		for key := range r.Annotations() {
			delete(after.GetAnnotations(), key)
		}
		_, err = writer.Swap(ctx, r.Object, after)
	} else {
		err = writer.Delete(ctx, r.Object)
	}
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return r.changed()
	}
	return writer.Client.Explain("remove "+r.Lock.Key().String(), err)
}
