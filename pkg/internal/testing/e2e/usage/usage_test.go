// Package usage_test tests what is the same for all commands: help, mistakes on the
// command line, the kubeconfig and credentials.
package usage_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

var suite labtest.Suite

func TestMain(m *testing.M) { clitest.Main(suite.Wrap(m)) }

func TestScripts(t *testing.T) {
	t.Parallel()
	runScripts(t, "testdata", nil)
}

// runScripts adds a command to the scripts: "fails ARGS" runs the plugin, and wants
// exit status 1 and nothing on stdout. Scripts have no home, and so no kubeconfig.
func runScripts(t *testing.T, dir string, variables map[string]string) {
	testscript.Run(t, testscript.Params{
		Dir: dir, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			for name, value := range variables {
				env.Setenv(name, value)
			}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"fails": func(ts *testscript.TestScript, _ bool, args []string) {
			if err := ts.Exec("kubectl-leader", args...); err == nil || err.Error() != "exit status 1" || ts.ReadFile("stdout") != "" {
				ts.Fatalf("got %v, want exit status 1 and nothing on stdout", err)
			}
		}},
	})
}

func TestEveryCommandHasExamplesWithItsOwnFlags(t *testing.T) {
	t.Parallel()
	plugin := clitest.Plugin{T: t}
	_, list, _ := strings.Cut(plugin.Run("--help").Exits(0).Stdout(), "Available Commands:\n")
	list, _, found := strings.Cut(list, "\n\n")
	if !found {
		t.Fatal("the help lists no commands")
	}
	global := plugin.Run("options").Exits(0).Stdout()
	for row := range strings.Lines(list) {
		name := strings.Fields(row)[0]
		if name == "help" {
			continue
		}
		help := plugin.Run(name, "--help").Exits(0).Says(`^Examples:\n  # `, `kubectl leader `+name+`\b`).NeverSays(`^ +kubectl-leader `).Stdout()
		text, own, _ := strings.Cut(help, "\nFlags:\n")
		for _, example := range regexp.MustCompile(`(?m)^  kubectl leader `+name+` [^|)>\n]*`).FindAllString(text, -1) {
			for _, flag := range regexp.MustCompile(` --?[a-zA-Z][a-z-]*`).FindAllString(example, -1) {
				if !regexp.MustCompile(flag + `[ ,]`).MatchString(own + global) {
					t.Errorf("%s has no flag%s, but its help says:%s", name, flag, example)
				}
			}
		}
	}
}
