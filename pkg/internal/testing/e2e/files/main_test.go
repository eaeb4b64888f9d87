// Package files_test tests -f and snapshot.
package files_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

const samples = "../../../../../testdata/samples"

var suite labtest.Suite

func TestMain(m *testing.M) { clitest.Main(suite.Wrap(m)) }

func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{Dir: "testdata", RequireExplicitExec: true, Setup: func(env *testscript.Env) error {
		env.Setenv("GORACE", "atexit_sleep_ms=0")
		return nil
	}})
}

func TestSamples(t *testing.T) {
	t.Parallel()
	table, err := os.ReadFile(filepath.Join(samples, "expected.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	for row := range strings.Lines(string(table)) {
		cells := strings.Fields(row)
		if len(cells) != 4 {
			t.Fatalf("row %q does not have four cells", row)
		}
		path, at, name, want := cells[0], cells[1], cells[2], cells[3]
		t.Run(path+"/"+name, func(t *testing.T) {
			t.Parallel()
			ls := clitest.Plugin{T: t}.Run("ls", "-f", filepath.Join(samples, path), "--at", at, "-o", "json").Exits(0)
			got := "-"
			for _, e := range clitest.JSON[report.List[report.Election]](ls).Items {
				if e.Metadata.Name == name {
					got = string(e.State)
				}
			}
			if got != want {
				t.Errorf("state is %s, want %s: %s", got, want, ls)
			}
		})
	}
}
