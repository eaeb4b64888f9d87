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
pod is known to lead. A holder whose container has ended since the last renewal
does not lead, although its lock has not expired yet.

` + nameHelp,
		Example: examples(`
			# Open a shell in the leader's pod
			kubectl exec -it -n shop $(kubectl leader who cart -n shop) -- sh

			# Look in all namespaces
			kubectl leader who cart -A

			# Give the workload's name; its lock may be in any namespace
			kubectl leader who deploy/cert-manager -n cert-manager`),
		Args:              arguments(cobra.ExactArgs(1)),
		ValidArgsFunction: firstOnly(completer{env}.names),
		RunE:              flags.runE(env, runWho),
	}
	flags.addAnyNamespace(cmd.Flags())
	flags.addFiles(cmd.Flags())
	return cmd
}

func runWho(ctx context.Context, s *scope) error {
	answer, err := s.readAll(ctx, election.DepthNames)
	if err != nil {
		return err
	}
	e, err := s.oneElection(answer)
	if err != nil {
		return err
	}
	leader, err := s.leaderOf(e)
	if err != nil {
		return err
	}
	switch namespace := leader.PodKey.Namespace; {
	case s.question.Namespace == "" && s.files == nil:
		render.Line(s.env.ErrOut, "The pod is in namespace %s.", namespace)
	case s.question.Namespace != "" && namespace != s.question.Namespace:
		s.env.warn("the pod is in another namespace: use -n %s", namespace)
	}
	if trouble := leader.Trouble(); trouble != "" {
		s.env.warn("%s", trouble)
	}
	render.Line(s.env.Out, "pod/%s", leader.PodKey.Name)
	return nil
}

// oneElection returns the election that the name stands for. Several will do if one
// pod leads them all.
func (s *scope) oneElection(answer *election.Answer) (*election.Election, error) {
	first := answer.Elections[0]
	if !slices.ContainsFunc(answer.Elections[1:], func(e *election.Election) bool {
		return noSingleLeader(first) != "" || noSingleLeader(e) != "" || e.Leader().PodKey != first.Leader().PodKey
	}) {
		return first, nil
	}
	var matches []string
	for _, e := range answer.Elections {
		leader := string(e.State)
		if e.Leader() != nil {
			leader = e.Leader().Name()
		}
		matches = append(matches, fmt.Sprintf("%s (%s)", e.Key, leader))
	}
	return nil, fmt.Errorf("%s matches elections that no one pod leads: %s; name one, with its namespace in -n", s.question.Refs[0], strings.Join(matches, ", "))
}

// leaderOf fails unless exactly one pod is known to lead.
func (s *scope) leaderOf(e *election.Election) (*election.Holder, error) {
	if why := noSingleLeader(e); why != "" {
		return nil, fmt.Errorf("%s: %s; see: %s", e.Key, why, s.env.kubectl().Line(e.Namespace, append([]string{"leader", "describe", e.Name}, s.sourceFlags()...)...))
	}
	return e.Leader(), nil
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
	case e.HolderEnded():
		return "no leader is known: " + e.Primary().HolderNote()
	case h == nil:
		return strings.Join(append([]string{"no leader is known: its state is " + string(e.State)}, e.Caveats()...), "; ")
	case h.Match == election.Ambiguous:
		return fmt.Sprintf("its holder, %s, is ambiguous: %s", h.Identity, h.Evidence)
	case h.Pod == nil:
		return fmt.Sprintf("its holder, %s, is unresolved: %s", h.Identity, h.Evidence)
	}
	return ""
}
