package dump

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

const (
	ownGroup   = "kubectl-leader"
	apiVersion = ownGroup + "/v1"
	headerKind = "Snapshot"
	// formatVersion rises only with a change that an older release would
	// misread. Every earlier version must still be read.
	formatVersion = 1
)

// header is the first item of a saved snapshot. It says what the objects cannot.
// Fields may be added, but never renamed or removed.
type header struct {
	metav1.TypeMeta
	Metadata struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Version     int                  `json:"version"`
	Time        time.Time            `json:"time"`
	Clock       snapshot.Clock       `json:"clock"`
	ManagedTime snapshot.ManagedTime `json:"stamps,omitempty"`
	Stall       *snapshot.Stall      `json:"stall,omitempty"`
	// Names are the arguments that it was limited to.
	Names []string `json:"names,omitempty"`
	// Count is the number of items that follow.
	Count   int            `json:"count"`
	Covered []statedScope  `json:"covered,omitempty"`
	Gaps    []snapshot.Gap `json:"gaps,omitempty"`
	// Parts has what was read of the scopes that are not Covered.
	Parts []snapshot.Part `json:"parts,omitempty"`
	// Objects has those of which there is something to say.
	Objects []statedObject `json:"objects,omitempty"`
	Causes  []statedCause  `json:"causes,omitempty"`

	// byKey has the Objects of a header that was read.
	byKey map[objectKey]statedObject
}

type statedScope struct {
	snapshot.Scope
	// OnlyNames is set if only the objects in the header's Names were read.
	OnlyNames bool `json:"onlyNames,omitempty"`
	// Inferred is set if the snapshot was made from a dump.
	Inferred bool `json:"inferred,omitempty"`
}

type statedObject struct {
	Resource  snapshot.Resource `json:"resource"`
	Namespace string            `json:"namespace,omitempty"`
	Name      string            `json:"name"`
	// ReadAt is set for a lock that was not read at the header's Time.
	ReadAt time.Time `json:"readAt,omitzero"`
	// LateMillis is how long the answer with the lock took.
	LateMillis   int64 `json:"lateMillis,omitempty"`
	Cached       bool  `json:"cached,omitempty"`
	MetadataOnly bool  `json:"metadataOnly,omitempty"`
	// Incidental is as in Dump.
	Incidental bool `json:"incidental,omitempty"`
}

func isHeader(t metav1.TypeMeta) bool {
	return t.Kind == headerKind && t.GroupVersionKind().Group == ownGroup
}

// refuseOwnOutput tells the other kinds of this project from dumps.
func refuseOwnOutput(t metav1.TypeMeta) error {
	switch {
	case t.GroupVersionKind().Group != ownGroup:
		return nil
	case t.Kind == "Change":
		return errRecording
	}
	return errReport
}

func (s *source) header(text []byte) error {
	var h header
	err := json.Unmarshal(text, &h)
	var only struct{ Version int }
	_ = json.Unmarshal(text, &only) // A later version need not decode as a whole.
	switch {
	case only.Version > formatVersion || openEnvelope(text).APIVersion != apiVersion:
		return fmt.Errorf("this snapshot is in a later format than version %d, which this release reads; upgrade kubectl leader", formatVersion)
	case err != nil:
		return fmt.Errorf("the Snapshot item is damaged: %w", withoutValues(err))
	case h.Version < 1 || h.Time.IsZero():
		return errors.New("the Snapshot item is damaged: it has no version or no time")
	}
	s.list.saved, h.byKey = &h, map[objectKey]statedObject{}
	for _, o := range h.Objects {
		h.byKey[objectKey{o.Resource, snapshot.Key{Namespace: o.Namespace, Name: o.Name}}] = o
	}
	for _, c := range h.Causes {
		s.snap.Runs = append(s.snap.Runs, c.run())
	}
	s.snap.ManagedTime = cmp.Or(s.snap.ManagedTime, h.ManagedTime)
	s.snap.Stall = cmp.Or(s.snap.Stall, h.Stall)
	s.dump.OnlyOf = append(s.dump.OnlyOf, h.Names...)
	s.snap.Now = snapshot.Latest(s.snap.Now, h.Time)
	if h.Clock == snapshot.LocalClock {
		s.warn("%s was dated by the machine that took it, as the server sent no Date header; ages and expiry are only as right as that clock", s.name)
	}
	return nil
}

// coverSaved takes the coverage that a saved snapshot states, if it is whole.
func (s *source) coverSaved() {
	h := s.list.saved
	for _, gap := range h.Gaps {
		s.snap.Miss(gap.Resource, gap.Namespace, gap.Reason)
	}
	if s.list.items < h.Count {
		s.warn("%s has only %d of the %d objects that were saved, so a missing object is not treated as deleted", s.name, s.list.items, h.Count)
		return
	}
	s.dumped.Insert(snapshot.Resources()...)
	for _, part := range h.Parts {
		s.snap.RecordPart(part, snapshot.Unread)
	}
	for _, scope := range h.Covered {
		extent := snapshot.Whole
		if scope.OnlyNames {
			extent = snapshot.Named
		} else if scope.Inferred {
			extent, s.snap.Unlabelled = snapshot.Inferred, true
		}
		s.snap.Record(scope.Scope, extent)
	}
}
