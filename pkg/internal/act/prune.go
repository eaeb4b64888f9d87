package act

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Removal is a plan.Removal that has been read whole, and is under observation.
type Removal struct {
	plan.Removal
	// Due is when it will have been unchanged for long enough.
	Due time.Time

	object lock.Object
	writer cluster.LockWriter
}

// Observe reads the target, and checks that the user may remove it.
func Observe(ctx context.Context, client *cluster.Client, t plan.Removal) (*Removal, error) {
	key := t.Lock.Key()
	writer := cluster.LockWriter{Client: client, Key: key}
	obj, err := read(ctx, writer)
	if err != nil {
		return nil, err
	}
	if t.AnnotationOnly = holdsMore(obj); !t.AnnotationOnly && len(obj.GetFinalizers()) > 0 {
		t.Finalizers = strings.Join(obj.GetFinalizers(), ", ")
		t.Warnings = append(t.Warnings, "it stays until these finalizers are removed: "+t.Finalizers)
	}
	r := &Removal{Removal: t, Due: time.Now().Add(t.Term), object: obj, writer: writer}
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

func holdsMore(obj lock.Object) bool {
	switch o := obj.(type) {
	case *corev1.ConfigMap:
		return len(o.Data)+len(o.BinaryData) > 0
	case *corev1.Endpoints: //nolint:staticcheck // Deprecated, but old electors still lock it.
		return len(o.Subsets) > 0
	}
	return false
}

func (r *Removal) changed() error {
	return fmt.Errorf("%s in namespace %s changed while it was being watched, so it may be in use; it was left alone", r.Lock.Key(), r.Election.Namespace)
}

// Await returns at Due, and fails if the lock has changed by then.
func (r *Removal) Await(ctx context.Context) error {
	if err := cluster.Sleep(ctx, time.Until(r.Due)); err != nil {
		return err
	}
	obj, err := read(ctx, r.writer)
	if apierrors.IsNotFound(err) || err == nil && obj.GetResourceVersion() != r.object.GetResourceVersion() {
		return r.changed()
	}
	return err
}

// Remove follows Await, and removes the lock if it still has not changed. It fails if
// finalizers keep the object.
func (r *Removal) Remove(ctx context.Context) error {
	if err := r.write(ctx, r.writer); err != nil || r.Finalizers == "" {
		return err
	}
	// A controller that is running removes its finalizer within moments.
	for deadline, backoff := time.Now().Add(2*time.Second), (cluster.Backoff{}); time.Now().Before(deadline) && backoff.Wait(ctx) == nil; {
		if obj, err := read(ctx, r.writer); apierrors.IsNotFound(err) || err == nil && obj.GetUID() != r.object.GetUID() {
			return nil
		}
	}
	return fmt.Errorf("%s in namespace %s is marked for deletion, and stays until these finalizers are removed: %s. Check the controller that owns them",
		r.Lock.Key(), r.Election.Namespace, r.Finalizers)
}

func read(ctx context.Context, w cluster.LockWriter) (lock.Object, error) {
	obj, _, err := w.Client.Get(ctx, cluster.Query{Resource: snapshot.ResourceOf(w.Key.Kind), Namespace: w.Key.Namespace}, w.Key.Name)
	return obj, err
}

// DryRun has the server check the write, and not make it.
func (r *Removal) DryRun(ctx context.Context) error {
	writer := r.writer
	writer.DryRun = true
	return r.write(ctx, writer)
}

func (r *Removal) write(ctx context.Context, writer cluster.LockWriter) (err error) {
	if r.AnnotationOnly {
		after := r.copy()
		for _, a := range r.Annotations() {
			delete(after.GetAnnotations(), a.Key)
		}
		_, err = writer.Swap(ctx, r.object, after)
	} else {
		err = writer.Delete(ctx, r.object)
	}
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return r.changed()
	}
	return writer.Client.Explain("remove "+r.Lock.Key().String(), err)
}

func (r *Removal) copy() lock.Object {
	obj, _ := r.object.DeepCopyObject().(lock.Object)
	return obj
}

// Annotation is a part of a lock's record.
type Annotation struct{ Key, Value string }

// Annotations returns those that make up the record, by key.
func (r *Removal) Annotations() []Annotation {
	record := lock.Trim(r.object).GetAnnotations()
	var annotations []Annotation
	for _, key := range slices.Sorted(maps.Keys(record)) {
		annotations = append(annotations, Annotation{key, record[key]})
	}
	return annotations
}

// Manifest returns the object in a form that kubectl create takes.
func (r *Removal) Manifest() lock.Object {
	obj := r.copy()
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
