// Package promises_test checks that what a release offered and stored still works.
// It needs no control plane. The exporter's own tests check the metrics.
package promises_test

import (
	"encoding"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
)

// released returns the file of that name of every release.
func released(t *testing.T, name string) []string {
	t.Helper()
	paths, err := filepath.Glob("../../../../../testdata/releases/*/" + name)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no release has %s: %v", name, err)
	}
	return paths
}

func releasedLines(t *testing.T, name string) (lines []string) {
	t.Helper()
	for _, path := range released(t, name) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, strings.Split(strings.TrimSpace(string(text)), "\n")...)
	}
	return lines
}

func TestFlags(t *testing.T) {
	t.Parallel()
	for _, line := range releasedLines(t, "flags.txt") {
		command, flag, _ := strings.Cut(line, " ")
		clitest.Plugin{T: t}.Run(command, flag+"=1", "--help").NeverSays("unknown (shorthand )?flag", "unknown command")
	}
	clitest.Plugin{T: t}.Run("ls", "--no-such-flag=1", "--help").Says("unknown flag")
}

func TestFindingCodes(t *testing.T) {
	t.Parallel()
	rules := clitest.JSON[report.List[report.Rule]](clitest.Plugin{T: t}.Run("doctor", "--list", "-o", "json")).Items
	for _, code := range releasedLines(t, "codes.txt") {
		if !slices.ContainsFunc(rules, func(r report.Rule) bool { return string(r.Code) == code }) {
			t.Errorf("the code %s is gone", code)
		}
	}
}

func TestJSONKeys(t *testing.T) {
	t.Parallel()
	have := slices.Concat(
		keys("List", reflect.TypeFor[report.List[report.Rule]]()), keys("Election", reflect.TypeFor[report.Election]()),
		keys("Finding", reflect.TypeFor[report.Finding]()), keys("Rule", reflect.TypeFor[report.Rule]()),
		keys("Change", reflect.TypeFor[report.Change]()), keys("Yield", reflect.TypeFor[report.Yield]()),
	)
	for _, key := range releasedLines(t, "json-keys.txt") {
		if !slices.Contains(have, key) {
			t.Errorf("%s is gone, or has another type", key)
		}
	}
}

// keys returns the path and the JSON type of each value in t.
func keys(path string, t reflect.Type) (found []string) {
	switch {
	case t.Implements(reflect.TypeFor[encoding.TextMarshaler]()), t.Kind() == reflect.String:
		return []string{path + " string"}
	case t.Kind() == reflect.Bool:
		return []string{path + " boolean"}
	case t.Kind() == reflect.Pointer:
		return keys(path, t.Elem())
	case t.Kind() == reflect.Slice:
		return keys(path+"[]", t.Elem())
	case t.Kind() == reflect.Map:
		return []string{path + " object"}
	case t.Kind() != reflect.Struct:
		return []string{path + " number"}
	}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" && isTopLevel(t, field) {
			found = append(found, keys(path+"."+name, field.Type)...)
		}
	}
	return found
}

// isTopLevel is false for a field that is promoted from a struct with a key of its own.
func isTopLevel(t reflect.Type, field reflect.StructField) bool {
	name, _, _ := strings.Cut(t.Field(field.Index[0]).Tag.Get("json"), ",")
	return len(field.Index) == 1 || name == ""
}

func TestSnapshotsOpen(t *testing.T) {
	t.Parallel()
	for _, path := range released(t, "snapshot.yaml") {
		want, err := os.ReadFile(filepath.Join(filepath.Dir(path), "snapshot.txt"))
		if err != nil {
			t.Fatal(err)
		}
		const columns = "custom-columns=NAME:.metadata.name,STATE:.state,POD:.leader.pod,ZONE:.leader.zone,STANDBYS:.standbys[*].pod"
		ls := clitest.Plugin{T: t}.Run("ls", "-f", path, "-o", columns).Exits(0).Says("when the snapshot was taken").NeverSays("Warning")
		if ls.Stdout() != string(want) {
			t.Errorf("want:\n%s\ngot: %s", want, ls)
		}
		clitest.Plugin{T: t}.Run("ls", "cart", "-f", path, "--at", "2036-01-01T00:00:00Z").Says("Expired")
	}
}

func TestRecordingsOpen(t *testing.T) {
	t.Parallel()
	for _, path := range released(t, "recording.jsonl") {
		clitest.Plugin{T: t}.Run("timeline", path).Exits(0).Says(`^  A `, `^  B `).NeverSays("Warning")
	}
}
