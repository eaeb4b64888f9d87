package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/collect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// What --node and --zone say of the leaders that they leave out, so that an empty result
// does not read as "nothing leads there".

// checkArea warns of the leaders that may be in the area and are not listed. It returns
// the parts of the area that the cluster does not have.
func (o *listOptions) checkArea(ctx context.Context, m *member, answer *election.Answer) (unknown []string) {
	if o.area.IsZero() {
		return nil
	}
	var unplaced []snapshot.Key
	for _, e := range answer.Elections {
		if e.State == election.Unknown && o.area.Has(e.Primary().Who) || o.area.MayHave(e) {
			unplaced = append(unplaced, e.Key)
		}
	}
	m.warnUnplaced(o.area, unplaced)
	if m.client == nil {
		return nil
	}

	unknown = collect.UnknownPlaces(ctx, m.client, o.area, answer.Elections)
	if len(m.question.Refs) == 0 && len(unknown) < len(o.area.Parts()) {
		m.leadersElsewhere(ctx, o.area, "ls")
	}
	return unknown
}

// unknownPlace fails for a node or zone that no cluster has.
func (o *listOptions) unknownPlace() error {
	for _, place := range o.members[0].unknownPlaces {
		if !slices.ContainsFunc(o.members, func(m *member) bool { return !slices.Contains(m.unknownPlaces, place) }) {
			return errNoSuchPlace(place)
		}
	}
	return nil
}

func errNoSuchPlace(place string) error {
	return fmt.Errorf("%s does not exist; list the nodes and their zones with: kubectl get nodes -L %s", place, corev1.LabelTopologyZone)
}

func (s *scope) warnUnplaced(area plan.Area, unplaced []snapshot.Key) {
	if len(unplaced) > 0 {
		s.env.warn("could not tell whether the leader is in %s for %s, such as %s; see: %s",
			area, render.Count(len(unplaced), "election"), unplaced[0], s.env.kubectl().Line("", "leader", "ls", "-A", "-o", "wide"))
	}
}

// leadersElsewhere warns of the elections that are led from the area, and that a command
// left out for lack of -A. It returns them.
func (s *scope) leadersElsewhere(ctx context.Context, area plan.Area, command string) (others []report.Metadata) {
	if area.IsZero() || s.question.Namespace == "" || ctx.Err() != nil {
		return nil
	}
	answer, err := collect.Live(ctx, s.client, election.Question{Depth: election.DepthPlaces, Fallback: s.env.knownNamespaces()})
	if err != nil {
		s.env.warn("other namespaces could not be checked (%s), and may have leaders in %s", cluster.Reason(err), area)
		return nil
	}
	var names []string
	for _, e := range answer.Elections {
		if e.Namespace != s.question.Namespace && len(area.Leaders(e)) > 0 {
			names, others = append(names, e.String()), append(others, report.Metadata{Namespace: e.Namespace, Name: e.Name})
		}
	}
	everywhere := func(command string) string {
		return s.env.kubectl().Line("", append([]string{"leader", command, "-A"}, area.Flags()...)...)
	}
	if len(names) > 0 {
		s.env.warn("in other namespaces, %s still has the leader of: %s. To include those: %s", area, strings.Join(names, ", "), everywhere(command))
	}
	if len(answer.Gaps) > 0 {
		s.env.warn("other namespaces could not be checked in full, and may have more leaders in %s. For details: %s", area, everywhere("ls"))
	}
	return others
}
