// Package cli is the command line of kubectl leader.
//
// Each subcommand has a file in which its flags are checked and resolved into options,
// whose run does the work.
package cli

import (
	"context"
	"flag"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/klog/v2"
)

// Run runs the plugin and returns its exit status. args is as os.Args, and begins
// with the program's name; if that is kubectl_complete-leader, Run completes the
// rest instead of running it. Ending ctx interrupts the command.
func Run(ctx context.Context, args []string, streams genericiooptions.IOStreams) int {
	out := &checkedWriter{Writer: streams.Out}
	streams.Out = out
	env := newEnvironment(streams)
	root := newRootCommand(env)
	args, completing := commandLine(args)
	if completing {
		addCompletions(root, newCompleter(env))
		root.SetErr(io.Discard)
	}
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	return exitStatus(ctx, streams.ErrOut, cmd, err, out.failure())
}

func newRootCommand(env *environment) *cobra.Command {
	root := &cobra.Command{
		Use:         "kubectl-leader",
		Annotations: map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl leader"},
		Short:       "Inspect leader elections, and step leaders down safely",
		Long: `Inspect leader elections, and step leaders down safely.

Exit status: 0 done; 1 could not do it, or refused; 2 doctor or audit found
something; 3 yield wrote, and could not confirm the result.`,
		Example: examples(`
			# Who leads, in every namespace
			kubectl leader ls -A

			# Follow an election as it changes
			kubectl leader watch kube-scheduler -n kube-system

			# Make its leader step down
			kubectl leader yield kube-scheduler -n kube-system`),
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.SetIn(env.In)
	root.SetOut(env.Out)
	root.SetErr(env.ErrOut)
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError{err} })

	env.addFlags(root.PersistentFlags())
	// Any Level sets that of the process. The one from klog.InitFlags also reads it, without a lock.
	root.PersistentFlags().AddGoFlag(&flag.Flag{Name: "v", Value: new(klog.Level), Usage: "Log level: 6 shows each request, and 7 to 9 more of it"})

	root.AddCommand(
		newListCommand(env),
		newDescribeCommand(env),
		newWhoCommand(env),
		newLogsCommand(env),
		newWatchCommand(env),
		newWaitCommand(env),
		newYieldCommand(env),
		newAutoReleaseCommand(env),
		newPruneCommand(env),
		newDoctorCommand(env),
		newAuditCommand(env),
		newSnapshotCommand(env),
		newTimelineCommand(env),
		newExporterCommand(env),
		newVersionCommand(env),
		newOptionsCommand(env),
	)
	return root
}

// examples takes an example that is indented like the code around it, by three tabs.
func examples(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, "\n"), "\t\t\t", "  ")
}

// arguments makes a wrong number of arguments a usage error.
func arguments(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if err := check(cmd, args); err != nil {
			return usageError{err}
		}
		return nil
	}
}
