package dialect_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog/dialect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog/unwrap"
)

func recognise(line string) (s dialect.Statement, ok bool) {
	lines := unwrap.Lines{Wanted: dialect.Mentions, Emit: func(r unwrap.Record) { s, ok = dialect.Recognise(r) }}
	_, _ = lines.Write([]byte(line))
	lines.Flush()
	return s, ok
}

func describe(s dialect.Statement) string {
	text := map[dialect.Event]string{
		dialect.Mentioned: "Mentioned", dialect.Attempting: "Attempting", dialect.Recovering: "Recovering", dialect.Acquired: "Acquired",
		dialect.Renewed: "Renewed", dialect.NewLeader: "NewLeader", dialect.HeldByOther: "HeldByOther", dialect.RequestFailed: "RequestFailed",
		dialect.CreateFailed: "CreateFailed", dialect.Lost: "Lost", dialect.LostInPause: "LostInPause", dialect.LastWord: "LastWord", dialect.Stopped: "Stopped",
		dialect.ShuttingDown: "ShuttingDown", dialect.Misconfigured: "Misconfigured", dialect.Crashed: "Crashed", dialect.ThreadCrashed: "ThreadCrashed",
		dialect.Panicked: "Panicked", dialect.LockAbsent: "LockAbsent", dialect.Blocked: "Blocked", dialect.OwnerDeleted: "OwnerDeleted",
	}[s.Event]
	if s.Lock.Name != "" {
		text += fmt.Sprint(" ", s.Lock)
	}
	for _, f := range []unwrap.Field{{Key: "holder", Value: s.Holder}, {Key: "id", Value: s.Identity}, {Key: "error", Value: s.Error}} {
		if f.Value != "" {
			text += " " + f.Key + "=" + f.Value
		}
	}
	return text
}

func TestSamples(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil {
		t.Fatal(err)
	}
	seen := sets.New[dialect.Message]()
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for row := range strings.Lines(string(text)) {
			want, line, _ := strings.Cut(row, " | ")
			got := "-"
			if s, ok := recognise(line); ok {
				got = describe(s)
				seen.Insert(s.Message)
			}
			if got != want {
				t.Errorf("%s: got %q, want %q from %s", path, got, want, line)
			}
			if named := strings.Contains(line, " lease") || strings.Contains(line, " leader"); named && want != "-" && !dialect.Mentions([]byte(line)) {
				t.Errorf("%s: a long log would lose %s", path, line)
			}
		}
	}
	for _, d := range dialect.All() {
		for _, m := range d.Messages {
			if !seen.Has(m) {
				t.Errorf("%s: no sample gives %q", d.Name, m.Text)
			}
		}
	}
}

func TestDocsNameEachElector(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("../../../../../docs/logs.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range dialect.Names() {
		if !strings.Contains(string(text), name) {
			t.Errorf("docs/logs.md lacks %s", name)
		}
	}
}
