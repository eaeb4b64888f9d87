package plan

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
)

// Area is some nodes and zones. The zero value is nowhere.
type Area struct{ Nodes, Zones []string }

// IsZero reports whether the area is nowhere.
func (a Area) IsZero() bool { return len(a.Nodes)+len(a.Zones) == 0 }

// Has reports whether h is known to be in the area.
func (a Area) Has(h election.Holder) bool {
	return slices.Contains(a.Nodes, h.Node) || slices.Contains(a.Zones, h.Zone)
}

// Leaders returns the live locks of e whose holder is in the area.
func (a Area) Leaders(e *election.Election) []*election.Lock {
	return slices.DeleteFunc(e.Live(), func(l *election.Lock) bool { return !a.Has(l.Who) })
}

// MayHave reports whether e has a leader of which it is not known if it is in the area.
func (a Area) MayHave(e *election.Election) bool {
	if e.State == election.Unknown && a.Has(e.Primary().Who) {
		return true
	}
	return !a.IsZero() && e.State != election.Heartbeat && slices.ContainsFunc(e.Live(), func(l *election.Lock) bool {
		h := l.Who
		return h.Match != election.Placeholder && !a.Has(h) && (h.Node == "" || len(a.Zones) > 0 && h.Zone == "")
	})
}

// Parts returns an area for each node and each zone.
func (a Area) Parts() (parts []Area) {
	for _, node := range a.Nodes {
		parts = append(parts, Area{Nodes: []string{node}})
	}
	for _, zone := range a.Zones {
		parts = append(parts, Area{Zones: []string{zone}})
	}
	return parts
}

func (a Area) String() string { return strings.Join(a.each("node ", "zone "), " or ") }

// Flags returns the flags that name the area.
func (a Area) Flags() []string { return a.each("--node=", "--zone=") }

func (a Area) each(nodePrefix, zonePrefix string) (words []string) {
	for _, node := range a.Nodes {
		words = append(words, nodePrefix+node)
	}
	for _, zone := range a.Zones {
		words = append(words, zonePrefix+zone)
	}
	return words
}

// NoSuchPlace returns the error for a part of an area that the cluster does not have.
func NoSuchPlace(place string) error {
	return fmt.Errorf("%s does not exist; list the nodes and their zones with: kubectl get nodes -L %s", place, corev1.LabelTopologyZone)
}
