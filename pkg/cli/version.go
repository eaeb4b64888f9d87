package cli

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
)

// version is set by the linker, and never by code.
var version string

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

func newVersionCommand(env *environment) *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print the plugin's version",
		Example: examples(`
			# Print the version
			kubectl leader version`),
		Args: arguments(cobra.NoArgs),
		RunE: func(*cobra.Command, []string) error {
			info := struct {
				Version   string `json:"version"`
				GoVersion string `json:"goVersion"`
				Platform  string `json:"platform"`
			}{buildVersion(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
			if format == "json" {
				return render.JSON(env.Out, info)
			}
			render.Line(env.Out, "kubectl-leader %s (%s, %s)", info.Version, info.GoVersion, info.Platform)
			return nil
		},
	}
	cmd.Flags().VarP(newChoice(&format, "json"), "output", "o", "Output format: json")
	return cmd
}
