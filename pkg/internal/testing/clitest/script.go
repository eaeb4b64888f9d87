package clitest

import (
	"context"
	"os"

	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/kubectl-leader/kubectl-leader/pkg/cli"
)

// Main is TestMain for a package with scripts, which can then exec kubectl-leader.
func Main(tests testscript.TestingM) {
	testscript.Main(tests, map[string]func(){"kubectl-leader": func() {
		os.Exit(cli.Run(context.Background(), os.Args, genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}))
	}})
}
