package collect

import (
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// fewObjects is how many single requests are cheaper than one list from the
// server's cache.
const fewObjects = 32

// fewNamespaces is how many lists of one namespace are cheaper than one of all.
const fewNamespaces = 4

// request asks for a list, or for one object.
type request struct {
	cluster.Query
	// name is set for one object. Query says how to list it, if many like it are needed.
	name string
}

// need is a request, and what its outcome means.
type need struct {
	request
	// shows is what the snapshot has if the request succeeds; zero if nothing follows
	// from the absence of an object.
	shows snapshot.Part
	// extent is that of shows, if it is a scope.
	extent snapshot.Extent
	// optional is set if a failure is no gap.
	optional bool
}

// list needs all objects of a namespace, or of all for "".
func list(r snapshot.Resource, namespace string) need {
	return need{
		request: request{Query: cluster.Query{Resource: r, Namespace: namespace, Cached: true}},
		shows:   snapshot.Part{Scope: snapshot.Scope{Resource: r, Namespace: namespace}}, extent: snapshot.Whole,
	}
}

// lists needs a list for each namespace.
func lists(r snapshot.Resource, namespaces ...string) (needs []need) {
	for _, namespace := range namespaces {
		needs = append(needs, list(r, namespace))
	}
	return needs
}

// object needs one object, if it exists.
func object(r snapshot.Resource, key snapshot.Key) need {
	n := list(r, key.Namespace)
	n.name, n.shows = key.Name, snapshot.ByName(r, key)
	return n
}

// where narrows a list by a field.
func (n need) where(field, value string) need {
	n.Fields, n.shows = fields.OneTermEqualSelector(field, value).String(), snapshot.Part{}
	return n
}

// labelled narrows a list by a label selector.
func (n need) labelled(selector string) need {
	n.Labels, n.shows = selector, snapshot.Part{}
	return n
}

func (n need) showing(part snapshot.Part) need {
	n.shows = part
	return n
}

func (n need) metadataOnly() need {
	n.Brief = true
	return n
}

func (n need) consistent() need {
	n.Cached = false
	return n
}

func (n need) ifPossible() need {
	n.optional = true
	return n
}

func (r request) key() snapshot.Key { return snapshot.Key{Namespace: r.Namespace, Name: r.name} }

// fewOrAll returns the namespaces, or "" for all if they are more than few and the user is
// known to have rights across namespaces.
func (k known) fewOrAll(namespaces sets.Set[string], few int) []string {
	if len(namespaces) > few && k.Snapshot.Covers(snapshot.Leases, "") {
		return []string{""}
	}
	return sets.List(namespaces)
}

func namespacesOf(keys sets.Set[snapshot.Key]) sets.Set[string] {
	namespaces := sets.New[string]()
	for key := range keys {
		namespaces.Insert(key.Namespace)
	}
	return namespaces
}
