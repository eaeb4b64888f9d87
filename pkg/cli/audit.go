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
	f, maxGap := &doctorFlags{scope: newScopeFlags()}, time.Minute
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
			o, err := f.toOptions(env, args, false)
			if err != nil {
				return err
			}
			return auditOptions{o, maxGap}.run(cmd.Context())
		},
	}
	f.addShared(cmd)
	cmd.Flags().DurationVar(&maxGap, "max-gap", maxGap, "Report slow-failover for a longer time without a leader")
	return cmd
}

type auditOptions struct {
	*doctorOptions
	maxGap time.Duration
}

func (o auditOptions) run(ctx context.Context) error {
	results := make([]audit.Result, len(o.members))
	err := o.readEach(ctx, func(i int, m *member) error {
		answer, seen, err := readForAudit(ctx, m.scope)
		if err == nil {
			results[i] = audit.Run(answer, seen, diagnose.Options{Question: m.question, Kubectl: m.env.kubectl(), Ignore: o.ignore}, o.maxGap)
			results[i].Context, m.missing = m.name, results[i].Missing
		}
		if err == nil && m.client != nil && len(results[i].Rows)+len(m.missing) == 0 {
			m.sayEmpty()
		}
		return err
	})
	switch {
	case err != nil:
	case o.output.structured():
		err = printList(o.env.Out, o.output, mergeLists(o.fleet, report.NewAudits(results)))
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
