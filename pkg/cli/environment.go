package cli

import (
	"cmp"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/term"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/client-go/rest"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/shell"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/kubeconfig"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
)

// environment is what all commands share: the streams and the global flags.
type environment struct {
	genericiooptions.IOStreams
	config *kubeconfig.Source
	color  string
	// status writes to ErrOut, and keeps a line of progress below that on a terminal.
	status *render.StatusLine
}

func newEnvironment(streams genericiooptions.IOStreams) *environment {
	e := &environment{IOStreams: streams, config: kubeconfig.New(), color: "auto"}
	e.status = e.newStatusLine()
	return e
}

func (e *environment) addFlags(flags *pflag.FlagSet) {
	e.config.AddFlags(flags)
	flags.VisitAll(func(f *pflag.Flag) { // The command "options" shows the rest.
		f.Hidden = !slices.Contains([]string{"namespace", "context", "kubeconfig", "request-timeout"}, f.Name)
	})
	flags.Var(newChoice(&e.color, "auto", "always", "never"), "color", "When to use colour: auto (on a terminal, unless NO_COLOR is set), always or never")
}

// connect does not contact the server yet.
func (e *environment) connect() (*cluster.Client, error) {
	warnings := serverWarnings{rest.NewWarningWriter(e.ErrOut, rest.WarningWriterOptions{Deduplicate: true, Color: e.palette(e.ErrOut).Enabled})}
	client, err := e.config.Connect("kubectl-leader/"+buildVersion(), warnings, func(message string) { e.warn("%s", message) })
	if err != nil {
		return nil, err
	}
	client.OnWait = func(line string) { render.Line(e.status, "%s", line) }
	return client, nil
}

func (e *environment) kubectl() shell.Kubectl { return e.config.Kubectl() }

func (e *environment) palette(w io.Writer) render.Palette {
	palette := render.Palette{Enabled: e.color == "always" || e.color == "auto" && printers.AllowsColorOutput(underlying(w))}
	if file, ok := underlying(w).(*os.File); ok {
		palette.Width, _, _ = term.GetSize(int(file.Fd())) // It fails for a pipe, whose lines stay whole.
	}
	return palette
}

// newStatusLine is shown only on a terminal that can erase a line.
func (e *environment) newStatusLine() *render.StatusLine {
	if !printers.IsTerminal(e.ErrOut) || os.Getenv("TERM") == "dumb" {
		return render.NewStatusLine(e.ErrOut, 0)
	}
	return render.NewStatusLine(e.ErrOut, cmp.Or(e.palette(e.ErrOut).Width, 80))
}

func (e *environment) warn(format string, args ...any) {
	render.Warning(e.ErrOut, e.palette(e.ErrOut), format, args...)
}

// serverWarnings escapes the server's warnings.
type serverWarnings struct{ rest.WarningHandler }

func (s serverWarnings) HandleWarningHeader(code int, agent, text string) {
	// Endpoints are read for old electors' sake, which is not the user's doing.
	if !strings.Contains(text, "v1 Endpoints is deprecated") {
		s.WarningHandler.HandleWarningHeader(code, agent, render.Text(text))
	}
}
