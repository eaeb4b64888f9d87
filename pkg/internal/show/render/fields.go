package render

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
)

// fields writes labelled values in the manner of kubectl describe.
type fields struct {
	out     *bufio.Writer
	palette Palette
	// column is where values begin.
	column int
}

func newFields(w io.Writer, palette Palette, column int) fields {
	return fields{bufio.NewWriter(w), palette, column}
}

// add writes a label, which is indented by its leading spaces, and its values
// below one another. Empty values are left out, and then so is a lone label.
func (f fields) add(label string, tone Tone, values ...string) {
	label += ":"
	for _, value := range values {
		if value != "" {
			f.palette.wrap(f.out, fmt.Sprintf("%-*s ", f.column-1, label), tone, value)
			label = ""
		}
	}
}

// placed returns a holder's name, and where it runs.
func placed(h election.Holder) string {
	var where []string
	if h.Node != "" {
		where = append(where, "node "+h.Node)
	}
	if h.Zone != "" {
		where = append(where, "zone "+h.Zone)
	}
	if h.Condition != election.Healthy {
		where = append(where, string(h.Condition))
	}
	if len(where) == 0 {
		return h.Name()
	}
	return h.Name() + " (" + strings.Join(where, ", ") + ")"
}

func standbyList(standbys []election.Holder, known bool) []string {
	const most = 10
	switch {
	case len(standbys) > most:
		return append(report.Each(standbys[:most], placed), fmt.Sprintf("and %d more", len(standbys)-most))
	case !known:
		return []string{unknown}
	case len(standbys) == 0:
		return []string{none}
	}
	return report.Each(standbys, placed)
}
