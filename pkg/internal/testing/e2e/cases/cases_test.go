// Package cases_test runs the cases of testdata/cases. It needs no control plane.
package cases_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/itchyny/gojq"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
)

func TestCases(t *testing.T) {
	t.Chdir("../../../../../testdata/cases")
	tables, err := filepath.Glob("*.tsv")
	if err != nil || len(tables) == 0 {
		t.Fatalf("no tables of cases: %v", err)
	}
	for _, table := range tables {
		runTable(t, table)
	}
}

func runTable(t *testing.T, path string) {
	table, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for row := range strings.Lines(string(table)) {
		cells := strings.Split(strings.TrimSpace(row), "\t")
		if len(cells) != 4 {
			t.Fatalf("row %q does not have four cells", row)
		}
		name, args, filter, answer := cells[0], cells[1], cells[2], cells[3]
		t.Run(name, func(t *testing.T) {
			query, err := gojq.Parse(filter)
			if err != nil {
				t.Fatal(err)
			}
			command := clitest.Plugin{T: t}.Run(strings.Fields(args)...)
			var outputs []any // As jq takes them.
			for decoder := json.NewDecoder(strings.NewReader(command.Stdout())); decoder.More() || len(outputs) == 0; {
				outputs = append(outputs, nil)
				if err := decoder.Decode(&outputs[len(outputs)-1]); err != nil {
					t.Fatalf("%v: %s", err, command)
				}
			}
			program, err := gojq.Compile(query, gojq.WithInputIter(gojq.NewIter(outputs[1:]...)))
			if err != nil {
				t.Fatal(err)
			}
			if got, _ := program.Run(outputs[0]).Next(); got != true {
				t.Errorf("%s\nThe filter gives %v: %s", answer, got, command)
			}
		})
	}
}
