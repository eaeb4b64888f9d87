package dump

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Items returns snap as the items of a List that Read turns back into it: a
// header, then its objects. subject has the locks that it was taken of. names are as on the
// command line, and empty if all elections were asked for.
func Items(snap *snapshot.Snapshot, subject sets.Set[snapshot.LockKey], names []string) ([]json.RawMessage, error) {
	objects := snap.Objects()
	h := newHeader(snap)
	h.Names, h.Count, h.Causes = names, len(objects), causesOf(snap)
	items := make([]json.RawMessage, 1, 1+len(objects))
	for _, obj := range objects {
		if stated, needed := state(snap, obj, subject); needed {
			h.Objects = append(h.Objects, stated)
		}
		item, err := json.Marshal(obj)
		if err != nil {
			return nil, fmt.Errorf("cannot save %s: %w", snapshot.KeyOf(obj), err)
		}
		items = append(items, item)
	}
	var err error
	items[0], err = json.Marshal(h)
	return items, err
}

func newHeader(snap *snapshot.Snapshot) header {
	h := header{TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: headerKind}, Version: formatVersion, Time: snap.Now.UTC(), Clock: snap.Clock, ManagedTime: snap.ManagedTime, Stall: snap.Stall}
	h.Metadata.Name = "snapshot"
	for scope, extent := range snap.Covered {
		if extent > snapshot.Unread {
			h.Covered = append(h.Covered, statedScope{Scope: scope, OnlyNames: extent == snapshot.Named, Inferred: extent == snapshot.Inferred})
		}
	}
	slices.SortFunc(h.Covered, func(a, b statedScope) int { return a.Compare(b.Scope) })
	for part := range snap.Parts {
		if !snap.Listed(part.Resource, part.Namespace) {
			h.Parts = append(h.Parts, part)
		}
	}
	slices.SortFunc(h.Parts, func(a, b snapshot.Part) int { return cmp.Or(a.Compare(b.Scope), cmp.Compare(a.Only, b.Only)) })
	h.Gaps = snapshot.Sorted(snap.Gaps)
	return h
}

// state returns how obj was read, and whether that is worth saying.
func state(snap *snapshot.Snapshot, obj snapshot.Object, subject sets.Set[snapshot.LockKey]) (stated statedObject, needed bool) {
	kind, key := obj.GetObjectKind().GroupVersionKind().Kind, snapshot.KeyOf(obj)
	plain := statedObject{Resource: snapshot.ResourceOf(kind), Namespace: key.Namespace, Name: key.Name}
	stated = plain

	lockKey := snapshot.LockKey{Kind: lock.Kind(kind), Key: key}
	if reading, found := snap.Locks[lockKey]; found {
		stated.Cached, stated.Incidental = reading.Cached, !subject.Has(lockKey)
		stated.LateMillis = reading.ReadWithin.Milliseconds()
		if !reading.At.Equal(snap.Now) {
			stated.ReadAt = reading.At.UTC()
		}
	}
	if pod := snap.Pods[key]; pod != nil && plain.Resource == snapshot.Pods {
		stated.MetadataOnly = pod.Brief
	}
	if w := snap.Workloads[snapshot.WorkloadRef{Kind: kind, Namespace: key.Namespace, Name: key.Name}]; w != nil {
		stated.MetadataOnly = w.Brief
	}
	return stated, stated != plain
}
