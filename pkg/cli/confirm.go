package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
)

var (
	errNeedsYes = errors.New("nothing was written: there is no terminal to ask on, so give --yes to go ahead")
	errDeclined = errors.New("cancelled; nothing was written")
)

// The values of kubectl's --dry-run.
const (
	dryRunNone   = "none"
	dryRunClient = "client"
	dryRunServer = "server"
)

// writeFlags are those of the commands that write.
type writeFlags struct {
	dryRun string
	yes    bool
}

func (f *writeFlags) addWriteFlags(flags *pflag.FlagSet) {
	f.addDryRun(flags)
	flags.BoolVarP(&f.yes, "yes", "y", false, "Do not ask; required without a terminal")
}

func (f *writeFlags) addDryRun(flags *pflag.FlagSet) {
	f.dryRun = dryRunNone
	flags.Var(newChoice(&f.dryRun, dryRunNone, dryRunClient, dryRunServer), "dry-run", "Write nothing: client only prints the plan, and server also has the API server check the write")
	flags.Lookup("dry-run").NoOptDefVal = dryRunClient
}

// dryRunSuffix is what kubectl puts in brackets after the result.
func (f *writeFlags) dryRunSuffix() string {
	return strings.TrimPrefix(f.dryRun+" dry run", dryRunClient+" ")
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

// clusterName says in a plan which cluster will be written to.
func (s *scope) clusterName() string {
	if context := s.env.config.ContextName(); context != "" {
		return fmt.Sprintf("context %s, server %s", context, s.client.Server())
	}
	return "server " + s.client.Server()
}
