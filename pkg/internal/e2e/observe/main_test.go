// Package observe_test tests watch --record, timeline and exporter.
package observe_test

import (
	"context"
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/kubectl-leader/kubectl-leader/pkg/cli"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/lab/labtest"
)

var suite labtest.Suite

func TestMain(m *testing.M) {
	testscript.Main(suite.Wrap(m), map[string]func(){"kubectl-leader": func() {
		os.Exit(cli.Run(context.Background(), os.Args, genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}))
	}})
}

func setUp(t *testing.T) (*labtest.Env, clitest.Plugin) {
	t.Parallel()
	env := suite.Env(t)
	return env, clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(env.Config)}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return string(content)
}
