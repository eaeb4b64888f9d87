package cli

import (
	"context"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/collect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// What yield --node and --zone say about the leaders that they do not move.

func (o *yieldOptions) warnUnplaced(unplaced []snapshot.Key) {
	if len(unplaced) > 0 {
		o.env.warn("could not tell whether the leader is in %s for %s, such as %s; see: %s",
			o.options.Avoid, render.Count(len(unplaced), "election"), unplaced[0], o.options.Kubectl.Line("", "leader", "ls", "-A", "-o", "wide"))
	}
}

func (o *yieldOptions) sayNoLeader() {
	if namespace := o.question.Namespace; namespace != "" {
		render.Line(o.env.ErrOut, "No election of namespace %s has its leader in %s.", namespace, o.options.Avoid)
	} else {
		render.Line(o.env.ErrOut, "No leader was found in %s.", o.options.Avoid)
	}
}

// otherNamespaces warns of the elections that are led from the area and were left out
// for lack of -A, and returns them.
func (o *yieldOptions) otherNamespaces(ctx context.Context) (others []report.Metadata) {
	area := o.options.Avoid
	if area.IsZero() || o.question.Namespace == "" || ctx.Err() != nil {
		return nil
	}
	command := o.options.Kubectl.Line("", append([]string{"leader", "yield", "-A"}, area.Flags()...)...)
	answer, err := collect.Live(ctx, o.client, election.Question{Depth: election.DepthDetails, Fallback: o.env.knownNamespaces()})
	if err != nil {
		o.env.warn("other namespaces could not be checked (%s), and may have leaders in %s", cluster.Reason(err), area)
		return nil
	}
	var names []string
	for _, e := range answer.Elections {
		if e.Namespace != o.question.Namespace && len(area.Leaders(e)) > 0 {
			names, others = append(names, e.String()), append(others, report.Metadata{Namespace: e.Namespace, Name: e.Name})
		}
	}
	if len(names) > 0 {
		o.env.warn("in other namespaces, %s still has the leader of: %s. To move those too: %s", area, strings.Join(names, ", "), command)
	}
	if len(answer.Gaps) > 0 {
		o.env.warn("other namespaces could not be checked in full, and may have more leaders in %s. For details: %s --dry-run", area, command)
	}
	return others
}
