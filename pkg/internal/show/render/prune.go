package render

import (
	"io"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
)

// Removals writes what prune is about to do.
func Removals(w io.Writer, palette Palette, removals []plan.Removal) error {
	rows := [][]Cell{Cells("NAMESPACE", "LOCK", "ACTION", "REASON")}
	for _, r := range removals {
		action := "delete"
		if r.AnnotationOnly {
			action = "remove the annotation"
		}
		rows = append(rows, Cells(r.Election.Namespace, r.Lock.Key().String(), action, r.Why))
	}
	err := Table(w, palette, rows)
	for _, r := range removals {
		for _, warning := range r.Warnings {
			Warning(w, palette, "%s: %s", r.Lock.Key(), warning)
		}
	}
	return err
}
