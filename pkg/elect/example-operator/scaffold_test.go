package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	// The scaffold needs these, and "go mod tidy" does not look in testdata.
	_ "k8s.io/client-go/plugin/pkg/client/auth"
	_ "sigs.k8s.io/controller-runtime/pkg/log/zap"
)

const (
	scaffold     = "testdata/scaffold/"
	scaffoldMain = scaffold + "cmd/main.go"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return string(text)
}

// replace changes the one match of pattern.
func replace(t *testing.T, text, pattern, with string) string {
	t.Helper()
	re := regexp.MustCompile(pattern)
	if n := len(re.FindAllString(text, -1)); n != 1 {
		t.Fatalf("the scaffold has %d matches of %s, want 1", n, pattern)
	}
	return re.ReplaceAllString(text, with)
}

// port applies the diff in the users' docs to a main.go. A line that replaces none is an import.
func port(t *testing.T, source string) string {
	t.Helper()
	_, diff, _ := strings.Cut(read(t, "../../../docs/library.md"), "```diff\n")
	diff, _, _ = strings.Cut(diff, "```")
	removed := ""
	for line := range strings.Lines(diff) {
		switch {
		case line[0] == '-':
			removed = line[1:]
		case line[0] == '+' && removed != "":
			source, removed = replace(t, source, regexp.QuoteMeta(removed), line[1:]), ""
		case line[0] == '+':
			source = replace(t, source, `import \(\n`, "${0}"+line[1:])
		}
	}
	return source
}

func TestThePortChangesAtMostTenLines(t *testing.T) {
	t.Parallel()
	stock := read(t, scaffoldMain)
	ported := port(t, stock)
	onlyIn := func(a, b string) []string {
		others := slices.Collect(strings.Lines(b))
		return slices.DeleteFunc(slices.Collect(strings.Lines(a)), func(line string) bool {
			i := slices.Index(others, line)
			if i >= 0 {
				others = slices.Delete(others, i, i+1)
			}
			return i >= 0
		})
	}
	if changed := slices.Concat(onlyIn(stock, ported), onlyIn(ported, stock)); len(changed) > 10 || strings.Contains(ported, "ctrl.NewManager") {
		t.Errorf("the port removes and adds:\n%s", strings.Join(changed, ""))
	}
}

// buildScaffold builds the scaffold with this main.go, and with testdata/scene filled in.
// SCAFFOLD_FLAGS has further flags for "go build".
func buildScaffold(t *testing.T, source string) (program string) {
	t.Helper()
	const importScene = `"github.com/kubectl-leader/kubectl-leader/pkg/elect/example-operator/testdata/scene"`
	source = replace(t, source, `".*/metrics/filters"`, importScene)
	source = replace(t, source, `= filters\.\w+`, "= scene.NoFilter")
	source = replace(t, source, `(?s)ctrl\.Options\{.*?\n\t\}`, "scene.Adapt(${0})")
	sources := map[string]string{scaffoldMain: replace(t, source, `// \+kubebuilder:scaffold:builder`, "defer scene.Stray(mgr)()")}
	for name, logic := range map[string]string{"cart": "scene.Push(ctx, r, req)", "configmap": "scene.Tick()"} {
		path := scaffold + "internal/controller/" + name + "_controller.go"
		source = replace(t, read(t, path), `import \(\n`, "${0}"+importScene+"\n")
		sources[path] = replace(t, source, `// TODO\(user\): your logic here\s+return .*`, "return "+logic)
	}

	dir := t.TempDir()
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for path, text := range sources {
		overlay.Replace[path] = filepath.Join(dir, filepath.Base(path))
		check(t, os.WriteFile(overlay.Replace[path], []byte(text), 0o600))
	}
	text, err := json.Marshal(overlay)
	check(t, err)
	program, overlayPath := filepath.Join(dir, "manager"), filepath.Join(dir, "overlay.json")
	check(t, os.WriteFile(overlayPath, text, 0o600))
	args := slices.Concat([]string{"build", "-ldflags=-s -w", "-overlay", overlayPath, "-o", program},
		strings.Fields(os.Getenv("SCAFFOLD_FLAGS")), []string{"./" + filepath.Dir(scaffoldMain)})
	if output, err := exec.CommandContext(t.Context(), "go", args...).CombinedOutput(); err != nil {
		t.Fatalf("building the scaffold: %v\n%s", err, output)
	}
	return program
}
