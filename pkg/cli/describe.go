package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/diagnose"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/collect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

func newDescribeCommand(env *environment) *cobra.Command {
	flags := newScopeFlags()
	cmd := &cobra.Command{
		Use:   "describe NAME...",
		Short: "Show an election's locks, leader, standbys, events and findings",
		Long: `Show an election in full: its locks, the pod, node and workload behind each holder
and the evidence for that, its standbys, last leaders, Events and findings, and how
to move it.

` + nameHelp,
		Example: examples(`
			# Describe an election
			kubectl leader describe kube-scheduler -n kube-system

			# Describe those of a workload, from a dump
			kubectl leader describe deploy/cart -f incident.yaml`),
		Args:              arguments(cobra.MinimumNArgs(1)),
		ValidArgsFunction: completer{env}.names,
		RunE:              flags.runE(env, runDescribe),
	}
	flags.addAnyNamespace(cmd.Flags())
	flags.addFiles(cmd.Flags())
	return cmd
}

func runDescribe(ctx context.Context, s *scope) error {
	answer, err := s.read(ctx, election.DepthHistory)
	if err != nil {
		return err
	}
	// A healthy election is described quickly. For another, the cause is worth more.
	if s.client != nil && collect.LogsMayExplain(answer) {
		if answer, err = s.ask(ctx, election.DepthEverything); err != nil {
			return err
		}
		render.Gaps(s.env.ErrOut, s.env.palette(s.env.ErrOut), slices.DeleteFunc(slices.Clone(answer.Gaps), func(g snapshot.Gap) bool { return g.Resource != snapshot.PodLogs }))
	}
	diagnosis := diagnose.Run(answer, diagnose.Options{Kubectl: s.env.kubectl()})
	s.addLogged(answer)
	d := render.Description{Answer: answer, Diagnosis: diagnosis, Kubectl: s.env.kubectl(), Command: s.command}
	return cmp.Or(d.Write(s.env.Out, s.env.palette(s.env.Out)), answer.MissingErr())
}

// addLogged adds to an answer from files the elections that only logs show. On a cluster, a
// lock that was not found does not exist.
func (s *scope) addLogged(answer *election.Answer) {
	if s.files != nil {
		answer.AddLogged()
	}
}
