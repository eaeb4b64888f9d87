package dump

import (
	"path/filepath"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// batch is the objects that one request returned, and so one moment of a dump.
// kubectl makes a request for each kind in a List.
type batch struct {
	source *source
	// list numbers the lists of the source from 1. It is 0 for objects outside one.
	list int
	// renewals has the last write to each lock and heartbeat, and other the newest
	// time that any object shows.
	renewals map[snapshot.Key]*write
	other    write
	// version is the resourceVersion of a list that states one.
	version int64
	// stated is set if at is from a saved snapshot.
	stated bool

	// The request was made at or after at, and perhaps as much as late after it.
	at   time.Time
	late time.Duration
}

type batchKey struct {
	// place is a file or a folder.
	place string
	list  int
	snapshot.Scope
}

// write is the last write to an object.
type write struct {
	key    snapshot.Key
	holder string
	// at is by the writer's clock, unless byServer is set. stamp is the time in
	// managedFields.
	at, stamp time.Time
	byServer  bool
	// version is the resourceVersion; 0 if not known.
	version int64
	// renewal is set if the object is a lock or a heartbeat.
	renewal bool

	// skew is how far the writer's clock is ahead, and writtenLater is set if it is
	// behind or the object was edited.
	skew         time.Duration
	writtenLater bool
	// confirmed is set if somebody else renewed at about the same time.
	confirmed bool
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
		b = &batch{source: s, list: key.list, renewals: map[snapshot.Key]*write{}}
		s.batchByKey[key], s.batches = b, append(s.batches, b)
	}
	if saved := s.list.saved; saved != nil {
		b.at, b.stated = saved.Time, true
	}
	return b
}

// add notes the times in obj. It returns the renewal, if obj has one.
func (b *batch) add(obj snapshot.Object, locks []lock.Lock) *write {
	version := parseVersion(obj.GetResourceVersion())
	if at := newestTime(obj); at.After(b.other.at) {
		b.other = write{key: snapshot.KeyOf(obj), at: at, version: version}
	}
	if len(locks) == 0 {
		return nil
	}
	l := locks[0]
	w := &write{key: snapshot.KeyOf(obj), holder: l.Holder, at: l.RenewTime, stamp: l.Stamp, version: version, renewal: true}
	if l.Zoneless || !l.Stamp.IsZero() && l.RenewTime.Sub(l.Stamp) <= rounding {
		w.at, w.byServer = l.Stamp, true
	}
	if w.at.IsZero() {
		return nil
	}
	if known := b.renewals[w.key]; known == nil || w.at.After(known.at) {
		b.renewals[w.key] = w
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
		newest = snapshot.Latest(newest, snapshot.Latest(o.LastTimestamp.Time, o.EventTime.Time))
	}
	return newest.UTC()
}
