package plan

import "github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"

// Area is a node or a zone. The zero value is nowhere.
type Area struct{ Node, Zone string }

// Has reports whether h is known to be in the area.
func (a Area) Has(h election.Holder) bool {
	return a.Node != "" && h.Node == a.Node || a.Zone != "" && h.Zone == a.Zone
}

// CanPlace reports whether it is known if h is in the area or not.
func (a Area) CanPlace(h election.Holder) bool {
	return h.Node != "" && (a.Zone == "" || h.Zone != "")
}

func (a Area) excludes(h election.Holder) bool { return !a.Has(h) }

func (a Area) String() string {
	if a.Node != "" {
		return "node " + a.Node
	}
	return "zone " + a.Zone
}
