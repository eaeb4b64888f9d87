package recording_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/recording"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// lineOf returns what watch writes for a change of shop/cart.
func lineOf(second int, kind history.ChangeType, to string) string {
	c := history.Change{Time: time.Date(2026, 3, 10, 12, 0, second, 0, time.UTC), Type: kind, To: to}
	if !kind.AboutWatch() {
		c.Election = snapshot.Key{Namespace: "shop", Name: "cart"}
	}
	text, _ := json.Marshal(report.NewChange(c))
	return string(text) + "\n"
}

func handover() string {
	return lineOf(0, history.Observed, "a") + lineOf(10, history.Released, "") + lineOf(12, history.Elected, "b") + lineOf(20, history.Stopped, "")
}

func read(t *testing.T, text string) (*history.Recording, string) {
	t.Helper()
	r, warnings, err := recording.Read(strings.NewReader(text), nil)
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return r, strings.Join(warnings, "; ")
}

func TestUntidyRecordingsReadLikeTheCleanOne(t *testing.T) {
	clean := handover()
	var indented, array bytes.Buffer
	for line := range strings.Lines(clean) {
		if err := json.Indent(&indented, []byte(line), "", "  "); err != nil {
			t.Fatal(err)
		}
	}
	compact := "[" + strings.ReplaceAll(strings.TrimSpace(clean), "\n", ",") + "]"
	if err := json.Indent(&array, []byte(compact), "", "  "); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ name, text, warning string }{
		{"BOM and CRLF", "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), ""},
		{"blank lines and indentation", strings.ReplaceAll("\n"+clean, "\n", "\n\n    "), ""},
		{"no last newline", strings.TrimSpace(clean), ""},
		{"no newlines", strings.ReplaceAll(clean, "\n", ""), ""},
		{"a paste", "```\n$ kubectl leader watch -o json\n" + strings.Replace(clean, "\n{", "\n^C{", 1) + "me@host:~$\n```\n", ""},
		{"jq", indented.String(), ""},
		{"jq -s", array.String(), ""},
		{"jq -sc", compact, ""},
		{"a new field", strings.ReplaceAll(clean, `"type"`, `"later":{"a":[1]},"type"`), ""},
		{"a new type", strings.Replace(clean, "\n", "\n"+lineOf(5, "Pinged", ""), 1), "skipped line 2, which is of a type that this release does not know"},
		{"standard error", "Warning: one\nWarning: two\n" + clean, "skipped line 1, which is not a Change, and 1 more like it"},
		{"a last line cut off", clean + clean[:50], "skipped line 5, which is cut off"},
		{"appended to a line cut off", clean[:50] + clean, "skipped line 1, which is cut off"},
	} {
		t.Run(test.name, func(t *testing.T) {
			got, warnings := read(t, test.text)
			if warnings != test.warning {
				t.Errorf("warnings: %q, want %q", warnings, test.warning)
			}
			if want, _ := read(t, clean); got.Len() != 4 || !reflect.DeepEqual(got, want) {
				t.Errorf("%d changes, which differ from the clean ones", got.Len())
			}
		})
	}
}

func TestARecordingMayBeCutAnywhere(t *testing.T) {
	clean := handover()
	for n := strings.IndexByte(clean, '\n'); n < len(clean); n++ {
		whole := clean[:strings.LastIndexByte(clean[:n+1], '\n')]
		for _, rest := range []string{"", lineOf(50, history.Observed, "c")} {
			got, _ := read(t, clean[:n]+rest)
			if want, _ := read(t, whole+"\n"+rest); !reflect.DeepEqual(got, want) {
				t.Fatalf("cut after %d bytes: %d changes, want %d", n, got.Len(), want.Len())
			}
		}
	}
}

func TestWhatIsNoRecordingIsRefused(t *testing.T) {
	clean := handover()
	for _, test := range []struct{ name, text, message string }{
		{"empty", "\n", "the recording is empty"},
		{"the log", "2026-03-10T12:00:00.000Z  cart  Held        a leads\n", "what watch prints for people, which cannot be drawn; make a recording with: kubectl leader watch --record"},
		{"a list", "{\n  \"kind\": \"List\",\n  \"items\": [\n    {\n    }\n  ]\n}\n", "not a recording"},
		{"YAML", "kind: Lease\n", "not a recording"},
		{"half a line", clean[:50], "line 1 is cut off"},
		{"damage", strings.Replace(clean, `"Released"`, `Released`, 1), "line 2: not a valid change: invalid character"},
		{"a wrong value", strings.Replace(clean, `"to":"b"`, `"to":1`, 1), "line 3: not a valid change: to cannot be a JSON number"},
		{"no zone", strings.Replace(clean, "00Z", "00", 1), `"2026-03-10T12:00:00" is not a time such as`},
		{"no time", `{"kind":"Change","type":"Blind"}`, "line 1: not a valid change: it has no time"},
		{"no name", strings.ReplaceAll(clean, `"name":"cart"`, `"name":""`), "line 1: not a valid change: it has no metadata.name"},
		{"another version", strings.ReplaceAll(clean, "/v1", "/v2"), `line 1: a change of "kubectl-leader/v2" needs a later release`},
		{"an endless line", clean + strings.Repeat("x", 17<<20), "line 5: over the limit of 16 MiB"},
	} {
		t.Run(test.name, func(t *testing.T) {
			if _, _, err := recording.Read(strings.NewReader(test.text), nil); err == nil || !strings.Contains(err.Error(), test.message) {
				t.Errorf("error: %v, want %q", err, test.message)
			}
		})
	}
}
