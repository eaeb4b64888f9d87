package cli

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/audit"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/diagnose"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/failover"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/collect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
)

func newAuditCommand(env *environment) *cobra.Command {
	o, maxGap := &doctorOptions{scope: newScopeFlags()}, time.Minute
	cmd := &cobra.Command{
		Use:   "audit [NAME...]",
		Short: "Say how each election will fail over, in a cluster or in manifests",
		Long: `Estimate for how long nobody leads after a drain, and after the loss of the leader's
node, and say what is wrong. The worst come first. Nothing is written to the cluster.

With -f it also checks manifests, such as the output of helm template. They are taken
to be complete, so a role that they lack is missing.

Exit status: 2 if a finding reaches --fail-on; 1 if nothing in the files could be checked.

` + nameHelp,
		Example: examples(`
			# Before an upgrade of every cluster
			kubectl leader audit -A --all-contexts

			# Check a chart before it is deployed
			helm template cart ./chart | kubectl leader audit -f -`),
		ValidArgsFunction: completer{env}.names,
		RunE: func(cmd *cobra.Command, args []string) error {
			if maxGap <= 0 {
				return usagef("--max-gap must be above 0")
			}
			if err := o.complete(env, args); err != nil {
				return err
			}
			return o.runAudit(cmd.Context(), maxGap)
		},
	}
	o.addShared(cmd)
	cmd.Flags().DurationVar(&maxGap, "max-gap", maxGap, "Report slow-failover for a longer time without a leader")
	return cmd
}

func (o *doctorOptions) runAudit(ctx context.Context, maxGap time.Duration) error {
	results, err := readEach(ctx, o.fleet, func(m *member) (audit.Result, error) {
		answer, seen, err := readForAudit(ctx, m.scope)
		if err != nil {
			return audit.Result{}, err
		}
		result := audit.Run(answer, seen, diagnose.Options{Kubectl: m.env.kubectl(), Ignore: o.ignore}, maxGap)
		result.Context, m.missing = m.name, result.Missing
		if m.client != nil && len(result.Rows)+len(m.missing) == 0 {
			m.sayEmpty()
		}
		return result, nil
	})
	switch {
	case err != nil:
	case o.output.structured():
		err = printList(o.env.Out, o.output, mergeLists(o.fleet, results, report.NewAudits))
	default:
		err = render.AuditTable{Wide: o.output.format == "wide", NoHeaders: o.output.noHeaders}.Write(o.env.Out, o.env.palette(o.env.Out), results)
	}
	if err = cmp.Or(err, results[0].Err()); err != nil {
		return err
	}
	return o.status(slices.ContainsFunc(results, func(r audit.Result) bool { return r.Worst() >= o.failOn }))
}

func readForAudit(ctx context.Context, s *scope) (*election.Answer, failover.Seen, error) {
	if s.files == nil {
		return collect.ForAudit(ctx, s.client, s.question)
	}
	s.files.Manifests = true
	answer, err := s.ask(ctx, election.DepthEverything)
	return answer, failover.Seen{}, err
}
