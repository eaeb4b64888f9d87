package cli

import (
	"context"
	"fmt"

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
	e, err := answer.Single()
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

// leaderOf fails unless exactly one pod is known to lead.
func (s *scope) leaderOf(e *election.Election) (*election.Holder, error) {
	if why := e.WhyNoPodLeads(); why != "" {
		return nil, fmt.Errorf("%s: %s; see: %s", e.Key, why, s.command(e.Namespace, "describe", e.Name))
	}
	return e.Leader(), nil
}
