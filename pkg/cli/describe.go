package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/diagnose"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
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
	past := history.NewPast(answer)
	if s.client != nil && slices.ContainsFunc(answer.Elections, func(e *election.Election) bool { return e.Troubled() || len(past.Restarts(e)) > 0 }) {
		if answer, err = s.ask(ctx, election.DepthEverything); err != nil {
			return err
		}
		render.Gaps(s.env.ErrOut, s.env.palette(s.env.ErrOut), slices.DeleteFunc(slices.Clone(answer.Gaps), func(g snapshot.Gap) bool { return g.Resource != snapshot.PodLogs }))
	}
	past = history.NewPast(answer)
	kubectl := s.env.kubectl()
	diagnosis := diagnose.Run(answer, diagnose.Options{Question: s.question, Kubectl: kubectl})
	s.addLogged(answer)
	for i, e := range answer.Elections {
		d := render.Description{
			Election: e, Terms: past.Story(e).Terms, Findings: diagnosis.About(e),
			Events: answer.PodIndex.Events(e), EventsKnown: answer.Snapshot.Covers(snapshot.Events, e.Namespace),
			Doctor: kubectl.Line(e.Namespace, slices.Concat([]string{"leader", "doctor", e.Name}, s.sourceFlags())...),
			Yield:  kubectl.Line(e.Namespace, "leader", "yield", e.Name),
		}
		d.Standbys, d.StandbysKnown = answer.PodIndex.Standbys(e, e.Primary())
		var refusal *plan.RefusalError
		if e.Unread() {
			d.Refusal = "its lock is not in the files"
		} else if d.Plan, err = plan.New(e, answer.PodIndex, "", plan.Options{Kubectl: kubectl}); errors.As(err, &refusal) {
			d.Refusal = refusal.Reason
		}
		if i > 0 {
			fmt.Fprintln(s.env.Out)
		}
		if err := render.Describe(s.env.Out, s.env.palette(s.env.Out), d); err != nil {
			return err
		}
	}
	return missing(answer)
}

// addLogged adds to an answer from files the elections that only logs show. On a cluster, a
// lock that was not found does not exist.
func (s *scope) addLogged(answer *election.Answer) {
	if s.files != nil {
		answer.AddLogged()
	}
}

// sourceFlags returns the flags with which another command reads the same files.
func (s *scope) sourceFlags() (flags []string) {
	if s.files == nil {
		return nil
	}
	for _, path := range s.files.Paths {
		flags = append(flags, "-f", path)
	}
	if s.files.Recursive {
		flags = append(flags, "-R")
	}
	if !s.files.At.IsZero() {
		flags = append(flags, "--at", s.files.At.Format(time.RFC3339Nano))
	}
	return flags
}
