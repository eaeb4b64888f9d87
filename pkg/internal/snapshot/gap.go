package snapshot

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Gap is something that was not read. Output, snapshot files and recordings all have it in
// this form.
type Gap struct {
	// Context is present if several were read.
	Context string `json:"context,omitempty"`
	Scope
	Reason Reason `json:"reason"`
}

// String returns such as "pods in shop (forbidden)".
func (g Gap) String() string {
	where := cmp.Or(g.Namespace, "all namespaces")
	if g.Context != "" {
		where += " of context " + g.Context
	}
	return fmt.Sprintf("%s in %s (%s)", g.Resource, where, g.Reason)
}

// Forbidden reports whether the user lacks the permission for what was not read.
func (g Gap) Forbidden() bool { return g.Reason.Kind == Forbidden }

// Sorted returns a copy of gaps, in the order of their scopes.
func Sorted(gaps []Gap) []Gap {
	return slices.SortedFunc(slices.Values(gaps), func(a, b Gap) int { return a.Compare(b.Scope) })
}

// LeaseRoleAdvice is the next step for a user who may not read Leases.
const LeaseRoleAdvice = "the built-in role view has no Leases, so ask for the ClusterRole kubectl-leader-read in plugins/rbac/read.yaml"

// Reason says why there is a Gap. It is stored as one text.
type Reason struct {
	Kind   ReasonKind
	Detail string
}

// ReasonKind is what decisions may ask of a Reason.
type ReasonKind string

// The kinds.
const (
	Failed    ReasonKind = "" // Detail says how
	Forbidden ReasonKind = "forbidden"
	NotRead   ReasonKind = "not read"
	NotDumped ReasonKind = "not in the files"
)

// Because returns a Reason of the kind Failed.
func Because(detail string) Reason { return Reason{Detail: detail} }

const beforeDetail = "; "

func (r Reason) String() string {
	if r.Kind == Failed || r.Detail == "" {
		return string(r.Kind) + r.Detail
	}
	return string(r.Kind) + beforeDetail + r.Detail
}

// MarshalText returns String.
func (r Reason) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText takes any text.
func (r *Reason) UnmarshalText(text []byte) error {
	kind, detail, _ := strings.Cut(string(text), beforeDetail)
	switch kind := ReasonKind(kind); kind {
	case Forbidden, NotRead, NotDumped:
		*r = Reason{kind, detail}
	default:
		*r = Because(string(text))
	}
	return nil
}
