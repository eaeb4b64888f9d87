package snapshot

import "strings"

// Part is a scope, or what one request picks from it. Snapshot files store it.
type Part struct {
	Scope
	// Only says which objects; it is empty for all.
	Only string `json:"only"`
}

// ByName is one object. Without a namespace, it is those of that name in all.
func ByName(r Resource, key Key) Part { return Part{Scope{r, key.Namespace}, key.Name} }

// PodsOf is the pods of a workload.
func PodsOf(w WorkloadRef) Part {
	return Part{Scope{Pods, w.Namespace}, strings.ToLower(w.Kind) + "/" + w.Name}
}

// OnNode is the pods of a namespace, or of all, that are on a node.
func OnNode(node, namespace string) Part { return Part{Scope{Pods, namespace}, "node/" + node} }

// RecordPart records that a part was read. extent counts only if it is a whole scope.
func (e *Evidence) RecordPart(p Part, extent Extent) {
	if p.Only == "" {
		e.Record(p.Scope, extent)
		return
	}
	if e.Parts == nil {
		e.Parts = map[Part]bool{}
	}
	e.Parts[p] = true
}

// Has reports whether every object of a part is in the snapshot, so that one that is
// missing does not exist.
func (e *Evidence) Has(p Part) bool {
	if _, failed := e.missed[p.Scope]; failed {
		return false
	}
	extent := e.Extent(p.Resource, p.Namespace)
	return extent != Unread && extent != Sifted || e.Parts[p] || e.Parts[Part{Scope{Resource: p.Resource}, p.Only}]
}
