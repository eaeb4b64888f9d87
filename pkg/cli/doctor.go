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

// doctorOptions are audit's too.
type doctorOptions struct {
	*fleet
	scope       scopeFlags
	output      output
	failOnName  string
	ignoreCodes []string
	// observe counts only if observeGiven is set. Otherwise what is in doubt is watched.
	observe      time.Duration
	observeGiven bool

	// complete parses failOn, which is zero for never, and ignore.
	failOn diagnose.Severity
	ignore []diagnose.Code
}

func newDoctorCommand(env *environment) *cobra.Command {
	o, list := &doctorOptions{scope: newScopeFlags()}, false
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
			if list {
				return o.printRules(env, args)
			}
			o.observeGiven = cmd.Flags().Changed("observe")
			if err := o.complete(env, args); err != nil {
				return err
			}
			return o.run(cmd.Context())
		},
	}
	o.addShared(cmd)
	cmd.Flags().DurationVar(&o.observe, "observe", 0, "Watch for this long before checking; 0 to never wait. By default up to 10s, and only if needed")
	cmd.Flags().BoolVar(&list, "list", false, "List the codes of all findings, and check nothing")
	return cmd
}

// addShared adds the flags that audit has too.
func (o *doctorOptions) addShared(cmd *cobra.Command) {
	o.scope.addAllNamespaces(cmd.Flags())
	o.scope.addFiles(cmd.Flags())
	o.scope.addChunkSize(cmd.Flags())
	o.scope.addContexts(cmd.Flags())
	o.output.addFlags(cmd, "wide")
	cmd.Flags().StringVar(&o.failOnName, "fail-on", diagnose.Error.String(), "Exit with 2 on a finding of this severity or worse: info, warning, error or "+failNever)
	cmd.Flags().StringSliceVar(&o.ignoreCodes, "ignore", nil, "Leave out findings with these codes")
}

func findingCodes() []string {
	var codes []string
	for _, rule := range diagnose.Rules() {
		codes = append(codes, string(rule.Code))
	}
	return codes
}

func (o *doctorOptions) printRules(env *environment, args []string) error {
	switch err := o.output.complete(); {
	case err != nil:
		return err
	case len(args) > 0:
		return usagef("--list takes no names")
	case o.output.structured():
		return printList(env.Out, o.output, report.NewRules(diagnose.Rules()))
	}
	return render.Rules(env.Out, env.palette(env.Out), diagnose.Rules(), o.output.noHeaders)
}

func (o *doctorOptions) complete(env *environment, args []string) (err error) {
	if err := o.output.complete(); err != nil {
		return err
	}
	if !strings.EqualFold(o.failOnName, failNever) {
		if o.failOn, err = diagnose.ParseSeverity(o.failOnName); err != nil {
			return usagef("--fail-on: %w, or %s", err, failNever)
		}
	}
	for _, code := range o.ignoreCodes {
		if !slices.Contains(findingCodes(), code) {
			return usagef("--ignore: unknown code %q; list the codes with: kubectl leader doctor --list", code)
		}
		o.ignore = append(o.ignore, diagnose.Code(code))
	}
	if o.observe < 0 {
		return usagef("--observe must not be negative")
	}
	if len(o.scope.files.paths) > 0 && o.observe > 0 {
		return usagef("--observe needs a cluster: files do not change")
	}
	o.scope.files.listUnused = o.output.format == "wide"
	o.fleet, err = o.scope.toFleet(env, args)
	return err
}
