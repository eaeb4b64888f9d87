package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/diagnose"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/collect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
)

// failNever is the --fail-on that no finding reaches.
const failNever = "never"

type doctorFlags struct {
	scope   scopeFlags
	output  outputFlags
	failOn  string
	ignore  []string
	observe time.Duration
	list    bool
}

func newDoctorCommand(env *environment) *cobra.Command {
	f := &doctorFlags{scope: newScopeFlags()}
	cmd := &cobra.Command{
		Use:   "doctor [NAME...]",
		Short: "Explain what is wrong with elections, and what to do",
		Long: `Look for split brains, missing leaders, stuck locks, missing permissions and more.
Each finding has its evidence and the next command to run. The worst come first.
The last line says what could not be checked; -o wide has the details. Nothing is
written to the cluster.

Given a workload, it also checks the lock that its flags name, even if that does
not exist. It watches a lock for up to 10s if it needs to know whether anybody
renews it.

It says why a leader stopped, from container statuses, Events and the electors' own
log lines. It reads logs only after a restart, or if nobody leads. -f takes logs too.

The exit status is 2 if a finding reaches --fail-on, whatever the output format.

` + nameHelp,
		Example: examples(`
			# Check every election
			kubectl leader doctor -A

			# Find out why a controller does nothing
			kubectl leader doctor deploy/cert-manager -n cert-manager

			# Measure how often the leader changes
			kubectl leader doctor -n istio-system --observe 1m

			# Find out from a saved log why a leader stopped
			kubectl leader doctor -f manager.log

			# Check a dump, and fail on warnings too
			kubectl leader doctor -f dump.yaml --fail-on warning`),
		RunE: func(cmd *cobra.Command, args []string) error {
			if f.list {
				return f.printRules(env, args)
			}
			o, err := f.toOptions(env, args, cmd.Flags().Changed("observe"))
			if err != nil {
				return err
			}
			return o.run(cmd.Context())
		},
	}
	f.scope.addAllNamespaces(cmd.Flags())
	f.scope.addFiles(cmd.Flags())
	f.scope.addChunkSize(cmd.Flags())
	f.output.addFlags(cmd, "wide")
	cmd.Flags().StringVar(&f.failOn, "fail-on", diagnose.Error.String(), "Exit with 2 on a finding of this severity or worse: info, warning, error or "+failNever)
	cmd.Flags().StringSliceVar(&f.ignore, "ignore", nil, "Leave out findings with these codes")
	cmd.Flags().DurationVar(&f.observe, "observe", 0, "Watch for this long before checking; 0 to never wait. By default up to 10s, and only if needed")
	cmd.Flags().BoolVar(&f.list, "list", false, "List the codes of all findings, and check nothing")
	return cmd
}

func findingCodes() []string {
	var codes []string
	for _, rule := range diagnose.Rules() {
		codes = append(codes, string(rule.Code))
	}
	return codes
}

func (f *doctorFlags) printRules(env *environment, args []string) error {
	output, err := f.output.toOutput()
	switch {
	case err != nil:
		return err
	case len(args) > 0:
		return usagef("--list takes no names")
	case output.structured():
		return printList(env.Out, output, report.NewRules(diagnose.Rules()))
	}
	return render.Rules(env.Out, env.palette(env.Out), diagnose.Rules(), output.noHeaders)
}

type doctorOptions struct {
	*scope
	output output
	// failOn is zero for never.
	failOn diagnose.Severity
	ignore []diagnose.Code
	// observe is nil to watch only what is in doubt.
	observe *time.Duration
}

func (f *doctorFlags) toOptions(env *environment, args []string, observes bool) (o *doctorOptions, err error) {
	o = &doctorOptions{}
	if o.output, err = f.output.toOutput(); err != nil {
		return nil, err
	}
	if !strings.EqualFold(f.failOn, failNever) {
		if o.failOn, err = diagnose.ParseSeverity(f.failOn); err != nil {
			return nil, usagef("--fail-on: %w, or %s", err, failNever)
		}
	}
	for _, code := range f.ignore {
		if !slices.Contains(findingCodes(), code) {
			return nil, usagef("--ignore: unknown code %q; list the codes with: kubectl leader doctor --list", code)
		}
		o.ignore = append(o.ignore, diagnose.Code(code))
	}
	if f.observe < 0 {
		return nil, usagef("--observe must not be negative")
	}
	if observes {
		o.observe = &f.observe
	}
	if o.scope, err = f.scope.toScope(env, args); err != nil {
		return nil, err
	}
	if o.client == nil && f.observe > 0 {
		return nil, usagef("--observe needs a cluster: files do not change")
	}
	return o, nil
}

func (o *doctorOptions) run(ctx context.Context) error {
	answer, err := o.ask(ctx, election.DepthEverything) // Its gaps are part of the diagnosis.
	if err != nil {
		return err
	}
	if o.client != nil && o.question.Namespace != "" && len(answer.Elections) == 0 {
		if err := collect.CheckNamespace(ctx, o.client, o.question.Namespace); err != nil {
			return err
		}
	}
	if !answer.Snapshot.Now.IsZero() {
		render.Clock(o.env.ErrOut, o.env.palette(o.env.ErrOut), answer.Snapshot)
	}
	options := diagnose.Options{Question: o.question, Kubectl: o.env.kubectl(), Ignore: o.ignore}
	result := diagnose.Run(answer, options)
	if o.watch(ctx, result) {
		// Everything is read again, since pods come and go as leaders change.
		switch later, err := o.ask(ctx, election.DepthEverything); {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil:
			o.env.warn("cannot read the cluster again, so the findings are from before watching: %v", err)
		default:
			options.Earlier, answer = answer, later
			result = diagnose.Run(answer, options)
		}
	}

	if err := o.print(answer, result); err != nil {
		return err
	}
	if err := missing(&election.Answer{Missing: result.Missing}); err != nil {
		return err
	}
	if len(result.Findings) > 0 && o.failOn != 0 && result.Findings[0].Severity >= o.failOn {
		return statusError(exitFindings)
	}
	return nil
}

// watch lets time pass if that would show more, and reports whether it did.
func (o *doctorOptions) watch(ctx context.Context, result diagnose.Result) bool {
	progress := o.env.progress()
	defer progress.Pause()
	switch {
	case o.observe != nil && *o.observe > 0:
		progress.Step(fmt.Sprintf("Watching for %s...", *o.observe), *o.observe)
		select {
		case <-time.After(*o.observe):
		case <-ctx.Done():
		}
	case o.observe == nil && len(result.Doubts) > 0:
		limit := result.WatchTime()
		progress.Step(fmt.Sprintf("Watching %s for up to %s, to see whether anybody renews...", render.Count(len(result.Doubts), "lock"), limit), limit)
		collect.AwaitWrites(ctx, o.client, result.Doubts, limit)
	default:
		return false
	}
	return true
}

func (o *doctorOptions) print(answer *election.Answer, result diagnose.Result) error {
	nothing, wide := result.Elections+len(result.Findings) == 0, o.output.format == "wide"
	switch {
	case nothing && len(result.Missing) > 0:
		render.Unchecked(o.env.ErrOut, o.env.palette(o.env.ErrOut), result.Unchecked, wide)
	case o.output.structured():
		return printList(o.env.Out, o.output, report.NewDiagnosis(answer, result))
	case nothing:
		o.sayEmpty()
		render.Unchecked(o.env.ErrOut, o.env.palette(o.env.ErrOut), result.Unchecked, wide)
	default:
		return render.Diagnosis(o.env.Out, o.env.palette(o.env.Out), result, wide)
	}
	return nil
}
