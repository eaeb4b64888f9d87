package render

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"k8s.io/cli-runtime/pkg/printers"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/shell"
)

// Removals writes what prune is about to do.
func Removals(w io.Writer, palette Palette, cluster string, removals []plan.Removal) error {
	Line(w, "Cluster: %s", cluster)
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

// WouldPrune writes the result of a dry run. dryRun is what kubectl appends to that.
func WouldPrune(w io.Writer, r plan.Removal, dryRun string) {
	verb := "pruned"
	if r.Finalizers != "" {
		verb = "marked for deletion"
	}
	Line(w, "%s would be %s (%s)", r.Lock.Key(), verb, dryRun)
}

// Backup writes what restores a lock.
func Backup(w io.Writer, kubectl shell.Kubectl, r plan.Removal) error {
	if !r.AnnotationOnly {
		fmt.Fprintln(w, "---")
		return YAML(w, &printers.YAMLPrinter{}, r.Manifest())
	}
	// The object is still there, and its data is not ours to print.
	args, record := []string{"annotate", r.Lock.Key().String()}, r.Annotations()
	for _, key := range slices.Sorted(maps.Keys(record)) {
		args = append(args, key+"="+record[key])
	}
	_, err := fmt.Fprintln(w, "# To restore:", kubectl.Line(r.Election.Namespace, args...))
	return err
}
