package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	utilerrors "k8s.io/apimachinery/pkg/util/errors"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/watchlog"
)

// The exit statuses.
const (
	exitDone        = 0
	exitFailed      = 1
	exitFindings    = 2
	exitUnconfirmed = 3
)

// usageError is a mistake on the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// statusError ends a command that has already said all there is to say.
type statusError int

func (s statusError) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// exitStatus reports err and any failure of standard output. It is the one place
// that turns errors into statuses.
func exitStatus(ctx context.Context, w io.Writer, cmd *cobra.Command, err, outErr error) int {
	var status statusError
	if outErr != nil {
		printError(w, outErr)
	}
	switch {
	case outErr != nil && (err == nil || errors.Is(err, outErr) || errors.Is(err, statusError(exitFindings))):
	case err == nil:
		return exitDone
	case errors.As(err, &status):
		return int(status)
	case ctx.Err() != nil && !errors.Is(err, watchlog.ErrDropped):
		render.Line(w, "error: interrupted")
	case errors.As(err, new(usageError)), !cmd.HasParent():
		// Only here may a message have lines: it holds nothing from a cluster.
		for line := range strings.Lines("error: " + strings.TrimSpace(err.Error())) {
			render.Line(w, "%s", strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "  "))
		}
		render.Line(w, "See '%s -h' for help and examples.", cmd.CommandPath())
	default:
		printError(w, err)
	}
	return exitFailed
}

// printError writes a line for each failure.
func printError(w io.Writer, err error) {
	errs := []error{err}
	if several, ok := err.(utilerrors.Aggregate); ok { //nolint:errorlint // Unwrapping would drop what the wrapper says.
		errs = several.Errors()
	}
	for _, err := range errs {
		render.Line(w, "error: %v", err)
	}
}
