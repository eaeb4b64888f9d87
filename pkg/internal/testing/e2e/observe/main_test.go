// Package observe_test tests watch --record, timeline and exporter.
package observe_test

import (
	"os"
	"testing"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

var suite labtest.Suite

func TestMain(m *testing.M) { clitest.Main(suite.Wrap(m)) }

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
