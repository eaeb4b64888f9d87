package cli

import (
	"context"
	"slices"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/collect"
)

// checkArea warns of the leaders that may be in the area and are not listed. It returns
// the parts of the area that the cluster does not have.
func (o *listOptions) checkArea(ctx context.Context, m *member, answer *election.Answer) (unknown []string) {
	m.warnOf(o.area.Unplaced(answer), "ls")
	if m.client == nil {
		return nil
	}
	unknown = collect.UnknownPlaces(ctx, m.client, o.area, answer.Elections)
	if len(m.question.Refs) == 0 && len(unknown) < len(o.area.Parts()) {
		m.warnOf(m.leftOut(ctx, o.area), "ls")
	}
	return unknown
}

// unknownPlace fails for a node or zone that no cluster has.
func (o *listOptions) unknownPlace() error {
	for _, place := range o.members[0].unknownPlaces {
		if !slices.ContainsFunc(o.members, func(m *member) bool { return !slices.Contains(m.unknownPlaces, place) }) {
			return plan.NoSuchPlace(place)
		}
	}
	return nil
}

func (s *scope) leftOut(ctx context.Context, area plan.Area) plan.LeftOut {
	return collect.LeftOut(ctx, s.client, area, s.question.Namespace, s.env.config.KnownNamespaces())
}

func (s *scope) warnOf(left plan.LeftOut, command string) {
	for _, warning := range left.Warnings(s.env.kubectl(), command) {
		s.env.warn("%s", warning)
	}
}
