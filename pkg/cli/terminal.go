package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
)

var (
	errNeedsYes = errors.New("nothing was written: there is no terminal to ask on, so give --yes to go ahead")
	errDeclined = errors.New("cancelled; nothing was written")
)

func addYesFlag(flags *pflag.FlagSet, yes *bool) {
	flags.BoolVarP(yes, "yes", "y", false, "Do not ask; required without a terminal")
}

// confirm asks before a write, unless yes is set.
func (e *environment) confirm(ctx context.Context, yes bool, question string) error {
	if yes {
		return nil
	}
	if !printers.IsTerminal(e.In) {
		return errNeedsYes
	}
	fmt.Fprintf(e.ErrOut, "%s [y/N] ", render.Text(question))
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(e.In).ReadString('\n') // The end of input is a no.
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case line := <-answer:
		if line == "y" || line == "yes" {
			return nil
		}
		return errDeclined
	case <-ctx.Done():
		fmt.Fprintln(e.ErrOut)
		return context.Cause(ctx)
	}
}

func (e *environment) progress() *render.Progress {
	return render.NewProgress(e.ErrOut, printers.IsTerminal(e.ErrOut) && os.Getenv("TERM") != "dumb")
}
