package cli

import (
	"bufio"
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
)

// row is an election that ls shows.
type row struct {
	member   *member
	election *election.Election
	pods     *election.PodIndex
}

func (r row) report() report.Election {
	item := report.NewElection(r.election, r.pods)
	item.Context = r.member.name
	return item
}

// keeps reports whether an election passes the flags.
func (o *listOptions) keeps(m *member, e *election.Election) bool {
	return m.selects(e) && (len(o.states) == 0 || slices.Contains(o.states, e.State)) && (o.area.IsZero() || len(o.area.Leaders(e)) > 0)
}

func (o *listOptions) table(namespaces bool) render.ElectionTable {
	return render.ElectionTable{Contexts: o.several, Namespaces: namespaces, Wide: o.output.format == "wide", NoHeaders: o.output.noHeaders}
}

func cellsOf(table render.ElectionTable, rows []row) (cells [][]render.Cell) {
	for _, r := range rows {
		cells = append(cells, table.Row(r.member.name, r.election))
	}
	return cells
}

func (o *listOptions) printRows(rows []row) error {
	if o.output.format == "name" {
		return o.printNames(rows)
	}
	namespaces := slices.ContainsFunc(rows, func(r row) bool {
		return r.election.Namespace != r.member.question.Namespace || r.election.Namespace != rows[0].election.Namespace
	})
	table := o.table(namespaces)
	out := table.Stream(o.env.Out, o.env.palette(o.env.Out))
	if err := out.Write(cellsOf(table, rows)); err != nil {
		return err
	}
	if out.Shortened && !o.output.noHeaders {
		render.Line(o.env.ErrOut, "Shortened to fit the terminal; -o wide has it all.")
	}

	told := map[*member]bool{}
	for _, r := range rows {
		if r.election.Troubled() && !o.output.noHeaders && !told[r.member] {
			told[r.member] = true
			r.member.env.palette(r.member.env.ErrOut).Wrap(r.member.env.ErrOut, "", "Not every election is Held. To learn why: "+r.member.doctorCommand(r.election))
		}
	}
	// A row has no room for why something is not known.
	var elections []*election.Election
	for i, r := range rows {
		if elections = append(elections, r.election); i == len(rows)-1 || rows[i+1].member != r.member {
			for _, caveat := range election.AllCaveats(elections) {
				r.member.env.warn("%s", caveat)
			}
			elections = nil
		}
		if r.election.HolderEnded() {
			r.member.env.warn("%s: %s", r.election.Key, r.election.Primary().HolderNote())
		}
		if note := r.election.Primary().SteerNote(); note != "" && !o.output.noHeaders {
			render.Line(r.member.env.ErrOut, "%s: %s", r.election.Key, note)
		}
	}
	return nil
}

// printNames puts the context first if there are several, since a name alone would not
// say where it is.
func (o *listOptions) printNames(rows []row) error {
	out := bufio.NewWriter(o.env.Out)
	for _, r := range rows {
		for _, name := range render.Names(r.election) {
			render.Line(out, "%s", strings.TrimPrefix(r.member.name+" "+name, " "))
		}
	}
	return out.Flush()
}

func (s *scope) doctorCommand(example *election.Election) string {
	switch {
	case s.question.Namespace != "":
		return s.command(example.Namespace, "doctor")
	case s.files != nil:
		return s.command("", "doctor")
	}
	return s.command("", "doctor", "-A")
}
