package reloader

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	appsapply "k8s.io/client-go/applyconfigurations/apps/v1"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"
)

const (
	// autoAnnotation opts a Deployment in, with the value "true".
	autoAnnotation = "example-reloader/auto"
	// digestsAnnotation, on the Deployment, holds what its pods were started with.
	digestsAnnotation = "example-reloader/digests.v2"
	// plainAnnotation is its predecessor, whose digests have no key.
	plainAnnotation = "example-reloader/digests.v1"
	// sealLabel holds a digest of digestsAnnotation. "kubectl rollout undo" brings
	// back old annotations but not old labels, so the two then differ.
	sealLabel = "example-reloader/seal"
	// rolledAnnotation, on the pod template, is what is changed to roll it.
	rolledAnnotation = "example-reloader/rolled-from-version"
)

type digests map[source]digest

// records are the content of digestsAnnotation. Reloaders in different namespaces may look
// after one Deployment, each with its own key, so each has a record under its namespace.
type records map[string]record

type record struct {
	KeyID   string  `json:"keyID"`
	Digests digests `json:"digests"`
}

// plan is what to do to one Deployment.
type plan struct {
	// record is the digests to keep, or nil if those on record are right.
	record digests
	// changed are the sources that call for a roll.
	changed []source
}

func optedIn(d *appsv1.Deployment) bool { return d.Annotations[autoAnnotation] == "true" }

// needsScrubbing reports whether a Deployment has opted out, and still has digests without a key.
func needsScrubbing(d *appsv1.Deployment) bool {
	return !optedIn(d) && d.Annotations[plainAnnotation] != ""
}

// scrubPatch removes those digests, and their seal.
const scrubPatch = `{"metadata":{"labels":{"` + sealLabel + `":null},"annotations":{"` + plainAnnotation + `":""}}}`

// recordsOf returns the records, and puts one of version 1 under k. It returns none if they
// are missing or damaged, or if a rollback has started pods with what is current.
func recordsOf(d *appsv1.Deployment, k key) records {
	plainText := d.Annotations[plainAnnotation]
	text := cmp.Or(plainText, d.Annotations[digestsAnnotation])
	seal, sealed := d.Labels[sealLabel]
	var plain digests
	var all records
	switch {
	case sealed && seal != sealOf(text):
	case plainText != "" && json.Unmarshal([]byte(text), &plain) == nil:
		return records{k.home: {KeyID: k.id(), Digests: k.hide(d.Namespace, plain)}}
	case json.Unmarshal([]byte(text), &all) == nil && all != nil:
		return all
	}
	return records{}
}

// recordOf returns the digests on record under k.
func recordOf(d *appsv1.Deployment, k key) digests {
	if r := recordsOf(d, k)[k.home]; r.KeyID == k.id() {
		return r.Digests
	}
	return nil
}

// planFor compares the digests on record with the current ones, which have no key yet.
//
// A source without a record is only recorded: either the reloader is new, or the
// template has just changed. A source that was deleted rolls nothing, since the
// new pods might not start, and keeps its digest in case it comes back. A required
// source that has never existed gets no record: no pod has started without it.
func planFor(d *appsv1.Deployment, plain digests, k key) plan {
	recorded, current := recordOf(d, k), k.hide(d.Namespace, plain)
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
	if maps.Equal(p.record, recorded) && d.Annotations[plainAnnotation] == "" {
		p.record = nil
	}
	return p
}

func sealOf(text string) string { return string(digestOf(text, nil)) }

// patch records and rolls in one compare-and-swap. That is what makes a change
// roll exactly once, wherever a leader is cut off.
func (p plan) patch(d *appsv1.Deployment, k key) ([]byte, error) {
	all := recordsOf(d, k)
	all[k.home] = record{KeyID: k.id(), Digests: p.record}
	text, err := json.Marshal(all)
	if err != nil {
		return nil, err
	}
	patch := new(appsapply.DeploymentApplyConfiguration).WithResourceVersion(d.ResourceVersion)
	patch.WithLabels(map[string]string{sealLabel: sealOf(string(text))})
	patch.WithAnnotations(map[string]string{digestsAnnotation: string(text)})
	if d.Annotations[plainAnnotation] != "" {
		// Emptied and not removed, so that the current ReplicaSet's copy is overwritten too.
		patch.Annotations[plainAnnotation] = ""
	}
	if len(p.changed) > 0 {
		template := coreapply.PodTemplateSpec().WithAnnotations(map[string]string{rolledAnnotation: d.ResourceVersion})
		patch.WithSpec(appsapply.DeploymentSpec().WithTemplate(template))
	}
	return json.Marshal(patch)
}
