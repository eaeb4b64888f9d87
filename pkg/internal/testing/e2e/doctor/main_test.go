// Package doctor_test tests doctor as a user runs it.
package doctor_test

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

var suite labtest.Suite

func TestMain(m *testing.M) { clitest.Main(suite.Wrap(m)) }

func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{Dir: "testdata", RequireExplicitExec: true, Setup: func(env *testscript.Env) error {
		fixtures, err := filepath.Abs("../../../decide/diagnose/testdata")
		env.Setenv("FIXTURES", fixtures)
		env.Setenv("AT", "--at=2026-03-10T12:00:00Z")
		env.Setenv("GORACE", "atexit_sleep_ms=0")
		return err
	}})
}

func admin(t *testing.T, env *labtest.Env) clitest.Plugin {
	t.Helper()
	return clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(env.Config)}
}

// findings returns each as "SEVERITY CODE NAME".
func findings(doctor *clitest.Command) (lines []string) {
	for _, f := range clitest.JSON[report.List[report.Finding]](doctor).Items {
		lines = append(lines, fmt.Sprint(f.Severity, " ", f.Code, " ", f.Metadata.Name))
	}
	return lines
}

// awaitFinding runs doctor until it finds this and nothing else, and returns that run.
func awaitFinding(t *testing.T, plugin clitest.Plugin, want string, args ...string) (doctor *clitest.Command) {
	t.Helper()
	labtest.Eventually(t, func(context.Context) error {
		if doctor = plugin.Run(append([]string{"doctor", "-o", "json"}, args...)...); doctor.Stdout() == "" || !slices.Equal(findings(doctor), []string{want}) {
			return fmt.Errorf("want only %q: %s", want, doctor)
		}
		return nil
	})
	return doctor
}

// savesTheSame checks that a snapshot gives the finding that the cluster does.
func savesTheSame(t *testing.T, plugin clitest.Plugin, want string, args ...string) {
	t.Helper()
	saved := plugin.Run("snapshot").Exits(0).Stdout()
	doctor := clitest.Plugin{T: t, Stdin: saved}.Run(append([]string{"doctor", "-f", "-", "-o", "json"}, args...)...)
	if !slices.Equal(findings(doctor), []string{want}) {
		t.Errorf("want only %q from the snapshot: %s\n%s", want, doctor, saved)
	}
}
