// Package report defines what -o json prints. These types are a promise to
// programs: fields may be added, but never renamed or removed. A value that is
// not known is left out.
package report

import (
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// APIVersion is that of every kind of ours.
const APIVersion = "kubectl-leader/v1"

// Header begins every item.
type Header struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Metadata   Metadata `json:"metadata"`
}

// Metadata names an election.
type Metadata struct {
	Namespace string            `json:"namespace,omitempty"`
	Name      string            `json:"name,omitempty"`
	Labels    map[string]string `json:"labels,omitempty"`
}

// newHeader returns the header of an item about the election key.
func newHeader(kind string, key snapshot.Key) Header {
	return Header{APIVersion: APIVersion, Kind: kind, Metadata: Metadata{Namespace: key.Namespace, Name: key.Name}}
}

// List is a Kubernetes List that also says what its items do not cover.
type List[Item any] struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Time is when the items were judged, by Clock.
	Time       time.Time      `json:"time,omitzero"`
	Clock      snapshot.Clock `json:"clock,omitempty"`
	NotChecked []NotChecked   `json:"notChecked,omitempty"`
	Items      []Item         `json:"items"`
}

// NewList returns a list of items that were made from answer, which may be nil.
func NewList[Item any](answer *election.Answer, items []Item) List[Item] {
	list := List[Item]{APIVersion: "v1", Kind: "List", Items: append([]Item{}, items...)}
	if answer != nil {
		list.Time, list.Clock, list.NotChecked = answer.Snapshot.Now.Truncate(time.Millisecond), answer.Snapshot.Clock, Gaps(answer.Gaps)
	}
	return list
}

// Each returns a report on each item, or a text. It never returns nil, which JSON would print as null.
func Each[Item, Report any](items []Item, reportOn func(Item) Report) []Report {
	reports := make([]Report, len(items))
	for i, item := range items {
		reports[i] = reportOn(item)
	}
	return reports
}

// Append adds the list of one of several contexts. Each has its own clock, so l gets no Time.
func (l *List[Item]) Append(context string, other List[Item]) {
	l.Items = append(l.Items, other.Items...)
	for _, entry := range other.NotChecked {
		entry.Context = context
		l.NotChecked = append(l.NotChecked, entry)
	}
}
