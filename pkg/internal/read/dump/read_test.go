package dump_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
	"sigs.k8s.io/yaml/kyaml"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/dump"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// noon is when the tests' dumps are made.
func noon() time.Time { return time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC) }

// lease returns a Lease in shop, last renewed age before noon.
func lease(name, holder string, age time.Duration) string {
	return fmt.Sprintf(`apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  name: %s
  namespace: shop
spec:
  holderIdentity: %s
  leaseDurationSeconds: 15
  leaseTransitions: 1
  renewTime: "%s"
`, name, holder, noon().Add(-age).Format("2006-01-02T15:04:05.000000Z"))
}

func configMapLock(name, holder string, age time.Duration) string {
	return fmt.Sprintf(`apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    control-plane.alpha.kubernetes.io/leader: '{"holderIdentity":"%s","leaseDurationSeconds":15,"renewTime":"%s"}'
  name: %s
  namespace: shop
`, holder, noon().Add(-age).Format(time.RFC3339), name)
}

func event(kind, object string) string {
	return "object:\n" + indent(object, "  ") + "type: " + kind + "\n"
}

// description is a Lease as kubectl describe prints it.
func description(name, holder string, age time.Duration) string {
	return fmt.Sprintf(`Name:         %s
Namespace:    shop
Labels:       app=shop
              team=a
Annotations:  <none>
API Version:  coordination.k8s.io/v1
Kind:         Lease
Metadata:
  Creation Timestamp:  2026-02-20T10:00:00Z
  Owner References:
    API Version:     apps/v1
    Kind:            Deployment
    Name:            owner
Spec:
  Holder Identity:         %s
  Lease Duration Seconds:  15
  Lease Transitions:       1
  Renew Time:              %s
Events:                    <none>
`, name, holder, noon().Add(-age).Format("2006-01-02T15:04:05.000000Z"))
}

func pod(namespace, name string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Pod\nmetadata:\n  name: %s\n  namespace: %s\n", name, namespace)
}

// list returns the objects as kubectl get -o yaml prints them.
func list(objects ...string) string {
	var items strings.Builder
	for _, object := range objects {
		items.WriteString("- " + indent(object, "  ")[2:])
	}
	return "apiVersion: v1\nitems:\n" + items.String() + "kind: List\nmetadata:\n  resourceVersion: \"\"\n"
}

func indent(text, margin string) string {
	return margin + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+margin) + "\n"
}

func asJSON(text string) string {
	converted, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		panic(err)
	}
	return string(converted) + "\n"
}

func asKYAML(t *testing.T, text string) string {
	t.Helper()
	var converted strings.Builder
	if err := new(kyaml.Encoder).FromYAML(strings.NewReader(text), &converted); err != nil {
		t.Fatal(err)
	}
	return converted.String()
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

func inUTF16(text string, order binary.AppendByteOrder) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = order.AppendUint16(encoded, unit)
	}
	return string(encoded)
}

func tryReading(t testing.TB, r io.Reader) (*dump.Dump, error) {
	return dump.Read(t.Context(), dump.Input{Paths: []string{"-"}, Stdin: r})
}

func read(t testing.TB, text string) *dump.Dump {
	t.Helper()
	dump, err := tryReading(t, strings.NewReader(text))
	if err != nil {
		t.Fatalf("%v, in:\n%s", err, text)
	}
	return dump
}

func mustRead(t *testing.T, in dump.Input) *dump.Dump {
	t.Helper()
	dump, err := dump.Read(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	return dump
}

// folderOf returns a new folder with texts at their paths.
func folderOf(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for path, text := range files {
		path = filepath.Join(dir, path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// readFolder reads the texts as the files of one folder, in order.
func readFolder(t *testing.T, texts ...string) *dump.Dump {
	t.Helper()
	files := map[string]string{}
	for i, text := range texts {
		files[fmt.Sprintf("%d.yaml", i)] = text
	}
	return mustRead(t, dump.Input{Paths: []string{folderOf(t, files)}})
}

// verdicts returns such as "cart Unknown cart-0; tax Expired tax-0".
func verdicts(dump *dump.Dump) string {
	var rows []string
	for _, e := range election.Ask(dump.Snapshot, election.Question{}).All {
		rows = append(rows, strings.TrimSpace(fmt.Sprint(e.Name, " ", e.State, " ", e.Primary().Holder)))
	}
	return strings.Join(rows, "; ")
}

func wantVerdicts(t *testing.T, dump *dump.Dump, want string) {
	t.Helper()
	if got := verdicts(dump); got != want {
		t.Errorf("read %q, want %q", got, want)
	}
}

// wantWarning takes "" for none at all.
func wantWarning(t *testing.T, dump *dump.Dump, pattern string) {
	t.Helper()
	if pattern == "" && len(dump.Warnings) > 0 || pattern != "" && !slices.ContainsFunc(dump.Warnings, regexp.MustCompile(pattern).MatchString) {
		t.Errorf("warnings are %q, want %q", dump.Warnings, pattern)
	}
}

func TestFormsReadLikeTheCleanFile(t *testing.T) {
	t.Parallel()
	cart, tax := lease("cart", "cart-0", 0), lease("tax", "tax-0", time.Hour)
	clean := list(cart, tax)
	kindless := strings.NewReplacer("apiVersion: coordination.k8s.io/v1\nkind: Lease\n", "")
	typed := strings.NewReplacer("apiVersion: v1", "apiVersion: coordination.k8s.io/v1", "kind: List", "kind: LeaseList").
		Replace(list(kindless.Replace(cart), kindless.Replace(tax)))
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	crlf := replace("\n", "\r\n")
	const logs = "==== START logs for container c of pod shop/p ====\n{\"msg\": \nkind: [\n==== END logs for container c of pod shop/p ====\n"

	for name, text := range map[string]string{
		"List":                      clean,
		"JSON List":                 asJSON(clean),
		"typed list":                typed,
		"typed JSON list":           asJSON(typed),
		"list in a list":            list(list(cart), tax),
		"documents":                 cart + "---\n" + tax,
		"empty documents":           "---\n---\n# nothing\n" + cart + "...\n--- # next\n\n---\nnull\n---\n" + tax + "---\n",
		"appended outputs":          list(cart) + list(tax),
		"appended objects":          cart + tax,
		"YAML, then JSON":           cart + asJSON(tax),
		"JSON lines":                asJSON(cart) + asJSON(tax),
		"JSON without breaks":       strings.TrimSpace(asJSON(cart)) + asJSON(tax),
		"JSON array":                "[" + asJSON(cart) + "," + asJSON(tax) + "]",
		"YAML sequence":             strings.Split(strings.Split(clean, "items:\n")[1], "kind: List")[0],
		"indented items":            "kind: List\nitems: # two\n\n" + indent(list(cart, tax)[len("apiVersion: v1\nitems:\n"):strings.Index(clean, "kind: List")], "  "),
		"KYAML":                     asKYAML(t, clean),
		"gzip":                      gzipped(clean),
		"joined gzips":              gzipped(list(cart)) + gzipped(list(tax)),
		"BOM":                       "\uFEFF" + clean,
		"BOMs of joined files":      "\uFEFF" + list(cart) + "\uFEFF" + asJSON(tax),
		"CRLF":                      crlf,
		"UTF-16":                    inUTF16("\uFEFF"+crlf, binary.LittleEndian),
		"UTF-16 big-endian":         inUTF16("\uFEFF"+asJSON(clean), binary.BigEndian),
		"UTF-16 in gzip":            gzipped(inUTF16("\uFEFF"+crlf, binary.LittleEndian)),
		"Latin-1 comment":           replace("  kind: Lease", "  kind: Lease # caf\xe9"),
		"no last line break":        strings.TrimSpace(clean),
		"sh prompts":                "$ kubectl get leases -A -o yaml\n" + clean + "$ ",
		"bash prompts":              "ops@jump:~$ k get lease cart -o yaml\n" + cart + "[ops@jump ~]$ k get lease tax -o json\n" + asJSON(tax) + "ops@jump:~$",
		"PowerShell prompts":        "PS C:\\Users\\ops> kubectl get leases -o yaml\r\n" + crlf + "PS C:\\Users\\ops>",
		"fancy prompt":              "~/work on main\n❯ k get leases -o json\n" + asJSON(clean) + "❯",
		"kubectl's warning":         "Warning: v1 Endpoints is deprecated in v1.33+; use: EndpointSlice\n" + clean,
		"Markdown":                  "Here are the leases\n\n```yaml\n" + clean + "```\n",
		"quoted in a mail":          "From: Support <support@example.com>\nSubject: Re: leases: urgent\n\nOn Monday they wrote:\n" + indent(clean, "> ") + ">\n> Thanks, and: good luck\n-- \nSupport\n",
		"quoted twice":              indent(asJSON(clean), ">> "),
		"quoted twice, with spaces": indent(crlf, "> > "),
		"fences that touch":         "robin  10:01\nhere: ```" + strings.TrimSpace(clean) + "```\nsam  10:03\nlooks fine?\n",
		"fences that touch JSON":    "```" + strings.TrimSpace(asJSON(clean)) + "```\n",
		"no-break spaces":           replace("  ", "\u00a0\u00a0"),
		"watch events": asJSON(event("ADDED", lease("cart", "old", time.Minute))) + asJSON(event("ADDED", tax)) + asJSON(event("ADDED", lease("gone", "g", time.Minute))) +
			asJSON(event("BOOKMARK", "kind: Lease\n")) + asJSON(event("DELETED", lease("gone", "g", time.Minute))) + asJSON(event("MODIFIED", cart)),
		"watch events in YAML":       event("ADDED", tax) + "---\n" + event("MODIFIED", cart),
		"descriptions":               "$ kubectl describe leases\n" + description("cart", "cart-0", 0) + "\n\n" + description("tax", "tax-0", time.Hour),
		"descriptions in a chat":     "```" + regexp.MustCompile(` +`).ReplaceAllString(description("cart", "cart-0", 0)+description("tax", "tax-0", time.Hour), " ") + "```\nthanks\n",
		"a table beside the objects": "NAMESPACE NAME HOLDER AGE\nshop cart other 3d\n" + clean + "NAMESPACE NAME HOLDER AGE\nshop tax other 3d\n",
		"indented as a whole":        indent(clean, "    "),
		"cluster-info dump":          asJSON(list(cart)) + logs + asJSON(typed) + "Cluster info dumped to standard output\n",
		"the same in YAML":           list(cart) + logs + "---\n" + tax,
		"whole seconds":              replace(".000000Z", "Z"),
		"nanoseconds":                replace(".000000Z", ".000000000Z"),
		"offsets":                    replace("T12:00:00.000000Z", "T13:00:00+01:00"),
		"PyYAML's times":             replace(`"2026-03-10T12:00:00.000000Z"`, "2026-03-10 12:00:00+00:00"),
		"old API version":            replace("coordination.k8s.io/v1", "coordination.k8s.io/v1beta1"),
		"aliases across items":       list(strings.Replace(cart, "spec:", "spec: &terms", 1), strings.NewReplacer("spec:", "spec:\n  <<: *terms", "  leaseDurationSeconds: 15\n", "").Replace(tax)),
		"other kinds": list(cart, tax, "apiVersion: pekko.apache.org/v1\nkind: Lease\nmetadata: {name: pekko}\nspec: {owner: x}\n",
			"apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n", "apiVersion: example.com/v1\nkind: Basket\nmetadata: {name: b}\nitems: 3\n"),
		"YAML in a string": list(cart, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c, namespace: shop}\ndata:\n  x: |\n"+indent("---\n"+list(lease("no", "no", 0)), "    "), tax),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dump, err := tryReading(t, iotest.OneByteReader(strings.NewReader(text)))
			if err != nil {
				t.Fatalf("%v, in:\n%s", err, text)
			}
			wantVerdicts(t, dump, "cart Unknown cart-0; tax Expired tax-0")
			wantWarning(t, dump, "")
			if !dump.Snapshot.Now.Equal(noon()) {
				t.Errorf("now is %s, want %s", dump.Snapshot.Now, noon())
			}
		})
	}
}

func TestSentencesAroundFencedBlocksLoseNothing(t *testing.T) {
	t.Parallel()
	fences := map[string]func(string) string{
		"plain":    func(text string) string { return "```yaml\n" + text + "```\n" },
		"touching": func(text string) string { return "```" + strings.TrimSpace(text) + "```\n" },
		"indented": func(text string) string { return indent("```\n"+text+"```\n", "  ") },
		"tildes":   func(text string) string { return "~~~\n" + text + "~~~\n" },
		"Jira":     func(text string) string { return "{code:yaml}\n" + text + "{code}\n" },
	}
	cart := lease("cart", "cart-0", 0)
	tax := configMapLock("tax", "tax-0", 0) + "data:\n  README: |\n    Run ```this```\n    ```\n    or this\n    ```\n    end: here\n"
	for name, fence := range fences {
		for _, sentence := range []string{
			"And the other one:", "note: this is odd: look", `also: "quoted`, "- first: a thing\n- second", "{not json} ok", "Name: Robin",
			"update:\n\nit broke: again", "kind: of odd, no?", "Thanks.\n  foo: bar", "@sam: look", "* one", "",
		} {
			sentence += "\n"
			d, err := tryReading(t, strings.NewReader(sentence+fence(cart)+sentence+fence(tax)+sentence))
			if err != nil || verdicts(d) != "cart Held cart-0; tax Held tax-0" {
				t.Errorf("%s fences, %q: the error is %v, or a lock is missing", name, sentence, err)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	clean := list(lease("cart", "cart-0", 0), lease("tax", "tax-0", 0))
	laughs := "apiVersion: v1\nkind: ConfigMap\na0: &a0 " + strings.Repeat("x", 1000) + "\n"
	for i := range 12 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	for _, test := range []struct{ name, text, want string }{
		{"empty", " \n\n", `standard input: it is empty`},
		{"prose", "hello\nworld\n", `no Kubernetes objects`},
		{"other JSON", `{"a": 1}`, `no Kubernetes objects`},
		{"table", "$ kubectl get pods\nNAME   READY   AGE\ncart   1/1   3d\n", `-o yaml`},
		{"Events", "LAST SEEN   REASON           MESSAGE\n5m          LeaderElection   cart-0 became leader\n", `-o yaml`},
		{"describe", "Name:         cart\nNamespace:    shop\n", `-o yaml`},
		{"a value that a mail wrapped", indent(strings.Replace(clean, "holderIdentity: ", "holderIdentity:\n", 1), "> "), `not valid YAML`},
		{"archive", "7z\xbc\xaf\x27\x1c", `unpack this one first`},
		{"report", `{"kind": "List", "items": [{"apiVersion": "kubectl-leader/v1", "kind": "Election"}]}`, `results but not the lock objects`},
		{"recording", `{"apiVersion": "kubectl-leader/v1", "kind": "Change"}`, `kubectl leader timeline`},
		{"later snapshot", list("apiVersion: kubectl-leader/v1\nkind: Snapshot\nversion: 2\ntime: {}\n"), `later format.*upgrade`},
		{"later snapshot API", list("apiVersion: kubectl-leader/v2\nkind: Snapshot\n"), `later format.*upgrade`},
		{"YAML cut between items", strings.Split(clean, "kind: List")[0], `line 22: the list is cut short`},
		{"YAML cut in a string", clean[:strings.LastIndex(clean, "00Z")], `line 22: .*cut short`},
		{"JSON cut", asJSON(clean)[:100], `line 1, column 101: the file is cut short`},
		{"gzip cut", gzipped(clean)[:100], `cut short`},
		{"bad JSON", "{\"items\": [\n{\n  \"a\": 1,\n  \"password\": hunter2}]}", `line 4: this is not valid JSON`},
		{"bad YAML", strings.Replace(clean, "name: tax", "name: hunter2: x", 1), `line 16: this is not valid YAML`},
		{"bad YAML after the items", clean + "x: hunter2: y\n", `line 26: this is not valid YAML`},
		{"alias without anchor", "apiVersion: v1\nkind: Secret\npassword: *hunter2\n", `alias has no anchor`},
		{"no kind", list("metadata: {name: x}\n"), `line 3: this object has no kind`},
		{"deep JSON", `{"a":` + strings.Repeat("[", 1e5), `limit of 10,000 levels`},
		{"very deep YAML", "a: " + strings.Repeat("[", 1e5), `limit of 10,000 levels`},
		{"alias of itself", "data: &a [*a]\n", `not valid YAML`},
		{"merge of itself", "data: &a {<<: *a}\n", `not valid YAML`},
		{"aliases", laughs, `aliases stand for more than the limit`},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			_, err := tryReading(t, strings.NewReader(test.text))
			if err == nil || !regexp.MustCompile(test.want).MatchString(err.Error()) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("error is %v, want %q and no secret", err, test.want)
			}
		})
	}
}

// endless repeats a text for ever.
type endless string

func (e endless) Read(p []byte) (int, error) { return copy(p, e), nil }

func TestSizeLimits(t *testing.T) {
	t.Parallel()
	filler := strings.Repeat("x", 8000)
	for name, test := range map[string]struct {
		r    io.Reader
		want string
	}{
		"line":        {endless(filler), "limit of 32 MiB"},
		"JSON object": {io.MultiReader(strings.NewReader(`{"items": [{"a": "`), endless(filler)), "limit of 32 MiB"},
		"YAML object": {io.MultiReader(strings.NewReader("items:\n- a: |\n"), endless("    "+filler+"\n")), "limit of 32 MiB"},
		"gzip":        {strings.NewReader(strings.Repeat(gzipped(strings.Repeat(strings.Repeat(" ", 60000)+"\n", 20)), 40)), "limit of 500 times"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if _, err := tryReading(t, test.r); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("error is %v, want %q", err, test.want)
			}
		})
	}

	t.Run("file", func(t *testing.T) {
		t.Parallel()
		sparse := filepath.Join(t.TempDir(), "dump.json")
		if err := errors.Join(os.WriteFile(sparse, nil, 0o600), os.Truncate(sparse, 4<<30+1)); err != nil {
			t.Fatal(err)
		}
		if _, err := dump.Read(t.Context(), dump.Input{Paths: []string{sparse}}); err == nil || !strings.Contains(err.Error(), "limit of 4 GiB") {
			t.Errorf("error is %v, want the limit", err)
		}
	})
}

func TestInterruption(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	terminal, keyboard := io.Pipe()
	defer keyboard.CloseWithError(nil)
	go func() {
		fmt.Fprintln(keyboard, "apiVersion: v1")
		cancel()
	}()
	if _, err := dump.Read(ctx, dump.Input{Paths: []string{"-"}, Stdin: terminal}); !errors.Is(err, context.Canceled) {
		t.Errorf("error is %v, want %v", err, context.Canceled)
	}
}

func TestDamagedObjectsHideNoOthers(t *testing.T) {
	t.Parallel()
	dump := read(t, list(
		strings.Replace(lease("bad-number", "x", 0), "15", "hunter2", 1),
		strings.Replace(lease("bad-time", "x", 0), "2026-03", "hunter2", 1),
		configMapLock("bad-data", "x", 0)+"data: [hunter2]\n",
		lease("cart", "cart-0", 0), lease("tax", "tax-0", 0),
		pod("shop", "good"), pod("shop", "bad")+"spec: {containers: [{resources: {limits: {cpu: hunter2}}}]}\n",
	))

	wantVerdicts(t, dump, "bad-data Unknown; bad-number Unknown; bad-time Unknown; cart Held cart-0; tax Held tax-0")
	wantWarning(t, dump, `Pod "bad" is left out`)
	if dump.Snapshot.Covers(snapshot.Pods, "shop") {
		t.Error("pods are covered, although one is missing")
	}
	said := fmt.Sprint(dump.Warnings)
	for _, e := range election.Ask(dump.Snapshot, election.Question{}).All {
		said += fmt.Sprint(e.Notes)
	}
	if strings.Contains(said, "hunter2") || !strings.Contains(said, "spec.leaseDurationSeconds has the wrong type: found string (standard input, line 3)") {
		t.Errorf("want the field and its place, and no value: %s", said)
	}
}

func TestDamagedFileInAFolder(t *testing.T) {
	t.Parallel()
	pods := list(pod("shop", "a"), pod("shop", "b"))
	dump := readFolder(t, list(lease("cart", "cart-0", 0), lease("tax", "tax-0", 0)), pods[:len(pods)/2], "{{ template }}: [", "", "NAME   AGE\n")

	wantVerdicts(t, dump, "cart Held cart-0; tax Held tax-0")
	wantWarning(t, dump, `1.yaml: line \d+: .*cut short`)
	if dump.Snapshot.Covers(snapshot.Pods, "shop") || len(dump.Warnings) != 1 {
		t.Errorf("want pods not covered, and no word of the other files: %+v, %q", dump.Snapshot.Evidence, dump.Warnings)
	}
}

func TestObjectWithoutNamespace(t *testing.T) {
	t.Parallel()
	text := strings.Replace(lease("cart", "cart-0", 0), "  namespace: shop\n", "", 1)
	for given, want := range map[string]string{"": "default", "shop": "shop"} {
		dump, err := dump.Read(t.Context(), dump.Input{Paths: []string{"-"}, Stdin: strings.NewReader(text), Namespace: given})
		if err != nil {
			t.Fatal(err)
		}
		if got := election.Ask(dump.Snapshot, election.Question{}).All[0].Namespace; got != want {
			t.Errorf("with -n %q the namespace is %q, want %q", given, got, want)
		}
		wantWarning(t, dump, "taken to be in "+want)
	}
}

func TestNewestCopyWins(t *testing.T) {
	t.Parallel()
	with := func(object, field string) string {
		return strings.Replace(object, "  name:", "  "+field+"\n  name:", 1)
	}
	for name, test := range map[string]struct{ older, newer, want string }{
		"by renewal": {lease("cart", "old", time.Hour), lease("cart", "new", 0), "cart Unknown new"},
		"by resourceVersion, not a fast clock": {
			with(lease("cart", "old", 0), `resourceVersion: "99"`), with(lease("cart", "new", time.Hour), `resourceVersion: "100"`), "cart Unknown new",
		},
		"by creation": {
			with(lease("cart", "old", 0), "creationTimestamp: 2025-01-01T00:00:00Z"), with(lease("cart", "new", 0), "creationTimestamp: 2026-01-01T00:00:00Z"), "cart Held new",
		},
		"no longer a lock": {
			with(configMapLock("cart", "old", 0), `resourceVersion: "1"`), `{apiVersion: v1, kind: ConfigMap, metadata: {name: cart, namespace: shop, resourceVersion: "2"}}`, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wantVerdicts(t, readFolder(t, test.older, test.newer), test.want)
			wantVerdicts(t, readFolder(t, test.newer, test.older), test.want)
		})
	}
}

func TestTables(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ text, want string }{
		"all namespaces": {
			"NAMESPACE NAME HOLDER AGE\nkube-node-lease cp-1 cp-1 41d\nkube-system apiserver-x apiserver-x_1 1h\nshop cart cart-0 6d2h\nshop tax   5m\nwhat do you think\n",
			"cp-1 Heartbeat cp-1; apiserver-x Heartbeat apiserver-x_1; cart Unknown cart-0; tax Released",
		},
		"cut, in color": {"\x1b[1mNAME HOLDER AGE\x1b[0m\ncart \x1b[32mcart-0\x1b[0m 3d\n...\ntax tax-0 3d\n", "cart Unknown cart-0; tax Unknown tax-0"},
		"with labels":   {"> NAME   HOLDER   AGE   LABELS\r\n> cart   cart-0   3d    app=cart\r\n", "cart Unknown cart-0"},
		"with remarks": {
			"NAME   HOLDER   AGE\ncart   cart-0   3d   <- stuck for 5m\nit has been 5m\ntax             3d, odd\nfee    a b      2d (was 1d)\n",
			"cart Unknown cart-0; fee Unknown a b; tax Released",
		},
		"with remarks, in a chat": {"NAME HOLDER AGE\ncart cart-0 3d this one\nstuck for 5m now\nSince 5m\n", "cart Unknown cart-0"},
		"several kinds":           {"NAME HOLDER AGE\nlease.coordination.k8s.io/cart cart-0 3d\n\nNAME READY AGE\npod/cart-0 1/1 3d\n", "cart Unknown cart-0"},
		"watch events":            {"EVENT NAME HOLDER AGE\nADDED cart a 3d\nADDED tax a 3d\nMODIFIED cart b 3d\nDELETED tax a 3d", "cart Unknown b"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dump := read(t, test.text)
			wantVerdicts(t, dump, test.want)
			for _, e := range election.Ask(dump.Snapshot, election.Question{}).All {
				if e.State == election.Unknown && (!strings.Contains(e.Notes[0], "-o yaml") || e.Primary().Counted) {
					t.Errorf("%s: notes are %q, and counted is %t", e.Name, e.Notes, e.Primary().Counted)
				}
			}
		})
	}
}

func TestWherePodsAreCovered(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		text string
		want []string
	}{
		"none dumped":             {list(lease("cart", "x", 0)), nil},
		"one by name":             {pod("shop", "a"), nil},
		"a namespace":             {list(pod("shop", "a")), []string{"shop"}},
		"documents":               {pod("a", "a") + "---\n" + lease("cart", "x", 0), []string{"a"}},
		"with locks in one list":  {list(pod("a", "a"), lease("cart", "x", 0)), []string{"a", "shop"}},
		"with locks in another":   {list(pod("a", "a")) + list(lease("cart", "x", 0)), []string{"a"}},
		"filtered across cluster": {list(pod("a", "a"), pod("shop", "b")), []string{"a", "shop"}},
		"the cluster":             {list(pod("kube-system", "a"), pod("shop", "b")), []string{"", "a", "shop"}},
		"one page":                {list(pod("shop", "a")) + "  continue: more\n", nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			snap := read(t, test.text).Snapshot
			var got []string
			for _, namespace := range []string{"", "a", "shop"} {
				if snap.Covers(snapshot.Pods, namespace) {
					got = append(got, namespace)
				}
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Errorf("covered namespaces (-want +got):\n%s", diff)
			}
		})
	}
}

func TestOtherVersionsOfAKind(t *testing.T) {
	t.Parallel()
	snap := read(t, `
apiVersion: coordination.k8s.io/v1alpha1
kind: LeaseCandidate
metadata: {name: c, namespace: shop}
spec: {leaseName: cart, renewTime: "2026-03-10T12:00:00Z", preferredStrategies: [OldestEmulationVersion]}
---
apiVersion: events.k8s.io/v1
kind: Event
metadata: {name: e, namespace: shop}
regarding: {kind: Lease, name: cart}
reason: LeaderElection
note: cart-0 became leader
eventTime: null
deprecatedLastTimestamp: "2026-03-10T12:00:00Z"
`).Snapshot
	if c := snap.Candidates[snapshot.Key{Namespace: "shop", Name: "c"}]; c == nil || c.Spec.LeaseName != "cart" || !c.Spec.RenewTime.Time.Equal(noon()) {
		t.Errorf("candidate is %+v", c)
	}
	if e := snap.Events[snapshot.Key{Namespace: "shop", Name: "e"}]; e == nil || e.Lock.Name != "cart" || e.Says != snapshot.BecameLeader || e.Identity != "cart-0" || !e.Last.Equal(noon()) {
		t.Errorf("event is %+v", e)
	}
}

func TestDataBesideALockIsNotKept(t *testing.T) {
	t.Parallel()
	dump := read(t, configMapLock("cart", "cart-0", 0)+"data: {password: hunter2}\n")
	if kept := fmt.Sprint(election.Ask(dump.Snapshot, election.Question{}).All[0].Primary().Object); strings.Contains(kept, "hunter2") {
		t.Errorf("kept %s", kept)
	}
}
