package reloader

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
)

const (
	// autoAnnotation opts a Deployment in, with the value "true".
	autoAnnotation = "example-reloader/auto"
	// digestsAnnotation, on the Deployment, holds what its pods were started with.
	digestsAnnotation = "example-reloader/digests.v1"
	// sealLabel holds a digest of digestsAnnotation. "kubectl rollout undo" brings
	// back old annotations but not old labels, so the two then differ.
	sealLabel = "example-reloader/seal"
	// rolledAnnotation, on the pod template, is what is changed to roll it.
	rolledAnnotation = "example-reloader/rolled-from-version"
)

type digests map[source]digest

// plan is what to do to one Deployment.
type plan struct {
	// record is the digests to keep, or nil if those on record are right.
	record digests
	// changed are the sources that call for a roll.
	changed []source
}

func optedIn(d *appsv1.Deployment) bool { return d.Annotations[autoAnnotation] == "true" }

// planFor compares the digests on record with the current ones.
//
// A source without a record is only recorded: either the reloader is new, or the
// template has just changed. A source that was deleted rolls nothing, since the
// new pods might not start, and keeps its digest in case it comes back. A required
// source that has never existed gets no record: no pod has started without it.
func planFor(d *appsv1.Deployment, current digests) plan {
	var recorded digests
	if json.Unmarshal([]byte(d.Annotations[digestsAnnotation]), &recorded) != nil {
		recorded = nil // Missing or damaged: start again.
	}
	if seal, sealed := d.Labels[sealLabel]; sealed && seal != sealOf(d.Annotations[digestsAnnotation]) {
		recorded = nil // Rolled back, which has started pods with what is current.
	}
	required := referencesOf(&d.Spec.Template.Spec)
	p := plan{record: digests{}}
	for _, s := range slices.Sorted(maps.Keys(current)) {
		was, known := recorded[s]
		known = known && (was != absent || !required[s])
		p.record[s] = current[s]
		switch {
		case !known && current[s] == absent && required[s]:
			delete(p.record, s)
		case known && current[s] == absent:
			p.record[s] = was
		case known && current[s] != was:
			p.changed = append(p.changed, s)
		}
	}
	if maps.Equal(p.record, recorded) {
		p.record = nil
	}
	return p
}

func sealOf(record string) string { return string(digestOf(record, nil)) }

// patch records and rolls in one compare-and-swap. That is what makes a change
// roll exactly once, wherever a leader is cut off.
func (p plan) patch(d *appsv1.Deployment) ([]byte, error) {
	record, err := json.Marshal(p.record)
	if err != nil {
		return nil, err
	}
	quoted, err := json.Marshal(string(record))
	if err != nil {
		return nil, err
	}
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q,"labels":{%q:%q},"annotations":{%q:%s}}`,
		d.ResourceVersion, sealLabel, sealOf(string(record)), digestsAnnotation, quoted)
	if len(p.changed) > 0 {
		patch = fmt.Appendf(patch, `,"spec":{"template":{"metadata":{"annotations":{%q:%q}}}}`, rolledAnnotation, d.ResourceVersion)
	}
	return append(patch, '}'), nil
}
