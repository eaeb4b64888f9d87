package dump

import (
	"path/filepath"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// batch is one answer of the API server, and so one moment of a dump. kubectl
// makes a request for each kind in a List.
type batch struct {
	source *source
	// renewals has the last write to each lock and heartbeat, and other the newest
	// time that any object shows.
	renewals map[snapshot.Key]*write
	other    write
	// version is the resourceVersion of a list that states one.
	version int64

	// readAfter is a time before which the request cannot have been made.
	readAfter time.Time
	// disputed is set if one holder alone says that it was made later.
	disputed bool
}

type batchKey struct {
	// place is a file or a folder.
	place string
	// list numbers the lists of a file from 1. It is 0 for objects outside one.
	list int
	snapshot.Scope
}

// batchOf returns the batch of an object that is in a list or, if listed is
// false, outside one.
func (s *source) batchOf(scope snapshot.Scope, listed bool) *batch {
	key := batchKey{place: s.name, Scope: scope}
	switch folder := filepath.Dir(s.name); {
	case listed:
		key.list, key.Namespace = s.ended+1, ""
	case s.watching:
		key.Namespace = ""
	case filepath.Base(folder) == string(scope.Resource):
		key.place = folder // must-gather splits a list into a file for each item.
	}
	b := s.batchByKey[key]
	if b == nil {
		b = &batch{source: s, renewals: map[snapshot.Key]*write{}}
		s.batchByKey[key], s.batches = b, append(s.batches, b)
	}
	if saved := s.list.saved; saved != nil {
		b.readAfter = saved.Time
	}
	return b
}

// add notes the times in obj. It returns the renewal, if obj has one.
func (b *batch) add(obj snapshot.Object, locks []lock.Lock) *write {
	version := parseVersion(obj.GetResourceVersion())
	if at := newestTime(obj); at.After(b.other.at) {
		b.other = write{at: at, version: version}
	}
	if len(locks) == 0 {
		return nil
	}
	w, key := b.renewalOf(locks[0]), snapshot.KeyOf(obj)
	if w.at.IsZero() {
		return nil
	}
	if known := b.renewals[key]; known == nil || !w.at.Before(known.at) {
		b.renewals[key] = w
	}
	return w
}

// parseVersion returns 0 for a resourceVersion that is no number.
func parseVersion(text string) int64 {
	version, _ := strconv.ParseInt(text, 10, 64)
	return version
}

// newestTime returns the latest time in obj that cannot be after its dump, lock
// records aside.
func newestTime(obj snapshot.Object) time.Time {
	newest := obj.GetCreationTimestamp().Time
	for _, entry := range obj.GetManagedFields() {
		if entry.Time != nil {
			newest = snapshot.Latest(newest, entry.Time.Time)
		}
	}
	switch o := obj.(type) {
	case *corev1.Node:
		for _, c := range o.Status.Conditions {
			newest = snapshot.Latest(newest, c.LastHeartbeatTime.Time)
		}
	case *corev1.Pod:
		for _, c := range o.Status.Conditions {
			newest = snapshot.Latest(newest, c.LastTransitionTime.Time)
		}
		for _, c := range o.Status.ContainerStatuses {
			if end := c.LastTerminationState.Terminated; end != nil {
				newest = snapshot.Latest(newest, end.FinishedAt.Time)
			}
		}
	case *corev1.Event:
		newest = snapshot.Latest(newest, o.LastTimestamp.Time, o.EventTime.Time)
	}
	return newest.UTC()
}
