package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func newOptionsCommand(env *environment) *cobra.Command {
	return &cobra.Command{
		Use:   "options",
		Short: "List the flags that all commands take, the rarer kubeconfig ones too",
		Example: examples(`
			# See how to pass a token or impersonate a user
			kubectl leader options`),
		Args: arguments(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			flags := cmd.Root().PersistentFlags()
			flags.VisitAll(func(f *pflag.Flag) { f.Hidden = false })
			_, err := fmt.Fprintf(env.Out, "These flags can be passed to any command:\n\n%s", flags.FlagUsages())
			return err
		},
	}
}
