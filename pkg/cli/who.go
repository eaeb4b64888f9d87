package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
)

func newWhoCommand(env *environment) *cobra.Command {
	flags := newScopeFlags()
	cmd := &cobra.Command{
		Use:   "who NAME",
		Short: "Print the leader's pod, for use in other commands",
		Long: `Print the leader's pod as pod/NAME, and nothing else. It fails unless exactly one
pod is known to lead.

` + nameHelp,
		Example: examples(`
			# Read the leader's log
			kubectl logs -n shop $(kubectl leader who cart -n shop)

			# Give the workload's name; its lock may be in any namespace
			kubectl leader who deploy/cert-manager -n cert-manager`),
		Args: arguments(cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := flags.toScope(env, args)
			if err != nil {
				return err
			}
			return runWho(cmd.Context(), s)
		},
	}
	flags.addFiles(cmd.Flags())
	return cmd
}

func runWho(ctx context.Context, s *scope) error {
	answer, err := s.readAll(ctx, election.DepthNames)
	if err != nil {
		return err
	}
	var leader *election.Holder
	for _, e := range answer.Elections {
		if why := noSingleLeader(e); why != "" {
			return fmt.Errorf("%s: %s; see: %s", e.Key, why, s.env.kubectl().Line(e.Namespace, "leader", "describe", e.Name))
		}
		if leader != nil && leader.PodKey != e.Leader().PodKey {
			return fmt.Errorf("%s names elections that different pods lead: %s; name one", s.question.Refs[0], leadersOf(answer.Elections))
		}
		leader = e.Leader()
	}
	if namespace := leader.PodKey.Namespace; s.question.Namespace != "" && namespace != s.question.Namespace {
		s.env.warn("the pod is in another namespace: use -n %s", namespace)
	}
	if leader.Pod.Terminating() {
		s.env.warn("the pod is terminating")
	}
	render.Line(s.env.Out, "pod/%s", leader.PodKey.Name)
	return nil
}

// noSingleLeader says why no one pod can be named as the leader, or returns "".
func noSingleLeader(e *election.Election) string {
	h := e.Leader()
	switch {
	case e.State == election.SplitBrain, e.State == election.Disputed:
		var holders []string
		for _, l := range e.Live() {
			holders = append(holders, render.HolderName(e, l))
		}
		return fmt.Sprintf("its state is %s, between %s", e.State, strings.Join(slices.Compact(holders), " and "))
	case h == nil:
		return fmt.Sprintf("no leader is known: its state is %s", e.State)
	case h.Match == election.Vanished:
		return fmt.Sprintf("its holder, pod %s, is gone", h.Name())
	case h.Match == election.Ambiguous:
		return fmt.Sprintf("its holder, %s, is ambiguous: %s", h.Identity, h.Evidence)
	case h.Pod == nil:
		return fmt.Sprintf("its holder, %s, is unresolved: %s", h.Identity, h.Evidence)
	}
	return ""
}

func leadersOf(elections []*election.Election) string {
	var pairs []string
	for _, e := range elections {
		pairs = append(pairs, fmt.Sprintf("%s (%s)", e.Key, e.Primary().Who.Name()))
	}
	return strings.Join(pairs, ", ")
}
