package render

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Warning writes one warning as kubectl does.
func Warning(w io.Writer, palette Palette, format string, args ...any) {
	palette.Wrap(w, palette.Paint(Caution, "Warning:")+" ", fmt.Sprintf(format, args...))
}

// Gaps writes a warning for what could not be read, with like gaps on one line.
func Gaps(w io.Writer, palette Palette, gaps []snapshot.Gap) {
	for _, like := range groupBy(report.Gaps(gaps), func(g report.NotChecked) [2]string { return [2]string{g.Reason.String(), g.Consequence} }) {
		resources := slices.Compact(report.Each(like, func(g report.NotChecked) string { return string(g.Resource) }))
		where := ""
		switch in := sets.List(sets.New(report.Each(like, func(g report.NotChecked) string { return g.Namespace })...)); {
		case in[0] == "" && len(in) > 1 && len(in) <= 4:
			where = " in " + strings.Join(in[1:], ", ") + " or across namespaces"
		case in[0] == "" && like[0].Resource.Namespaced():
			where = " across namespaces"
		case len(in) > 3:
			where = " in " + Count(len(in), "namespace")
		case in[0] != "":
			where = " in " + strings.Join(in, ", ")
		}
		Warning(w, palette, "cannot read %s%s (%s): %s", strings.Join(resources, " or "), where, like[0].Reason, like[0].Consequence)
	}
}

// Clock says which time the locks were judged by, unless it was the server's.
func Clock(w io.Writer, palette Palette, clock snapshot.Clock, now time.Time) {
	if now.IsZero() { // Files may have no time in them.
		return
	}
	at := now.UTC().Format(time.RFC3339)
	switch clock {
	case snapshot.LocalClock:
		Warning(w, palette, "the server sent no Date header, so ages and expiry go by this machine's clock, and are only as right as that is")
	case snapshot.GivenClock:
		Line(w, "As of %s, given by --at.", at)
	case snapshot.SnapshotClock:
		Line(w, "As of %s, when the snapshot was taken.", at)
	case snapshot.RenewalClock:
		Line(w, "As of the times in the files; the newest is %s.", at)
	case snapshot.ServerClock:
	}
}
