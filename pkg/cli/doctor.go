package cli

import (
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/diagnose"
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

			# Check every cluster in the kubeconfig
			kubectl leader doctor -A --all-contexts

			# Find out why a controller does nothing
			kubectl leader doctor deploy/cert-manager -n cert-manager

			# Measure how often the leader changes
			kubectl leader doctor -n istio-system --observe 1m

			# Find out from a saved log why a leader stopped
			kubectl leader doctor -f manager.log

			# Check a dump, and fail on warnings too
			kubectl leader doctor -f dump.yaml --fail-on warning`),
		ValidArgsFunction: completer{env}.names,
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
	f.addShared(cmd)
	cmd.Flags().DurationVar(&f.observe, "observe", 0, "Watch for this long before checking; 0 to never wait. By default up to 10s, and only if needed")
	cmd.Flags().BoolVar(&f.list, "list", false, "List the codes of all findings, and check nothing")
	return cmd
}

// addShared adds the flags that audit has too.
func (f *doctorFlags) addShared(cmd *cobra.Command) {
	f.scope.addAllNamespaces(cmd.Flags())
	f.scope.addFiles(cmd.Flags())
	f.scope.addChunkSize(cmd.Flags())
	f.scope.addContexts(cmd.Flags())
	f.output.addFlags(cmd, "wide")
	cmd.Flags().StringVar(&f.failOn, "fail-on", diagnose.Error.String(), "Exit with 2 on a finding of this severity or worse: info, warning, error or "+failNever)
	cmd.Flags().StringSliceVar(&f.ignore, "ignore", nil, "Leave out findings with these codes")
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
	*fleet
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
	if len(f.scope.files.paths) > 0 && f.observe > 0 {
		return nil, usagef("--observe needs a cluster: files do not change")
	}
	f.scope.files.listUnused = o.output.format == "wide"
	o.fleet, err = f.scope.toFleet(env, args)
	return o, err
}
