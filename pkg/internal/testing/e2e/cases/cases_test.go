// Package cases_test runs the cases of testdata/cases. It needs no control plane.
package cases_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/itchyny/gojq"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
)

func TestCases(t *testing.T) {
	t.Chdir("../../../../../testdata/cases")
	table, err := os.ReadFile("expected.tsv")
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
			var output any // As jq takes it.
			if err := json.Unmarshal([]byte(command.Stdout()), &output); err != nil {
				t.Fatalf("%v: %s", err, command)
			}
			if got, _ := query.Run(output).Next(); got != true {
				t.Errorf("%s\nThe filter gives %v: %s", answer, got, command)
			}
		})
	}
}
