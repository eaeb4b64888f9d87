package dump_test

import (
	"bytes"
	"encoding/json"
	"math/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/quick"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/dump"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

func samples(t testing.TB) []string {
	t.Helper()
	paths, _ := filepath.Glob("../../../../testdata/samples/*/*.yaml")
	if len(paths) == 0 {
		t.Fatal("no samples found")
	}
	texts := make([]string, len(paths))
	for i, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[i] = string(text)
	}
	return texts
}

func check(t *testing.T, count int, property func(r *rand.Rand) bool) {
	t.Helper()
	config := &quick.Config{MaxCount: count, Rand: rand.New(rand.NewSource(1))}
	if err := quick.Check(func(seed int64) bool { return property(rand.New(rand.NewSource(seed))) }, config); err != nil {
		t.Error(err)
	}
}

// awkward returns a string of what means something in YAML, JSON or a terminal.
func awkward(r *rand.Rand) string {
	pieces := []string{
		"\n", "\n", " ", "  ", "\t", "\r", "- ", "---", "...", "#", ": ", "items:", "kind: List", `"`, "'", `\`, "{", "}", "[", "]", ",",
		"&a", "*a", "|", "$ ", "é", "yes", "null", "~", "0x1f", "1e3", "1_000", "2026-03-10", "Warning: ", strings.Repeat("word ", 30),
	}
	var text string
	for range r.Intn(8) {
		text += pieces[r.Intn(len(pieces))]
	}
	return text
}

func TestCuttingAListIntoItemsChangesNoValue(t *testing.T) {
	t.Parallel()
	check(t, 300, func(r *rand.Rand) bool {
		want := map[string]string{}
		pods := corev1.PodList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PodList"}}
		for _, name := range []string{"a", "b", "c"} {
			want[name] = awkward(r)
			pods.Items = append(pods.Items, corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}, Status: corev1.PodStatus{Reason: want[name]}})
		}
		inJSON, _ := json.MarshalIndent(pods, "", "    ")
		inYAML, _ := yaml.Marshal(pods)
		for _, text := range [][]byte{inJSON, inYAML} {
			got := map[string]string{}
			for key, p := range read(t, string(text)).Snapshot.Pods {
				got[key.Name] = p.Reason
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("(-want +got):\n%s\nin:\n%s", diff, text)
			}
		}
		return !t.Failed()
	})
}

func TestAListThatIsCutShortNeverPassesForWhole(t *testing.T) {
	t.Parallel()
	whole := list(lease("cart", "cart-0", 0), configMapLock("tax", "tax-0", 0))
	want := verdicts(read(t, whole))
	for _, text := range []string{whole, asJSON(whole), gzipped(whole)} {
		for n := range len(text) {
			if dump, err := tryReading(t, strings.NewReader(text[:n])); err == nil && verdicts(dump) != want {
				t.Errorf("read %q without an error from:\n%s", verdicts(dump), text[:n])
			}
		}
	}
}

func TestSavingChangesNoAnswer(t *testing.T) {
	t.Parallel()
	answer := func(snap *snapshot.Snapshot) (items []report.Election) {
		for _, e := range election.Ask(snap, election.Question{}).All {
			items = append(items, report.NewElection(e, election.NewPodIndex(snap)))
		}
		return items
	}
	for _, text := range samples(t) {
		before := read(t, text).Snapshot
		if before.Now.IsZero() {
			before.Now = noon()
		}
		for key, reading := range before.Locks { // As a cluster would have them.
			before.Locks[key] = snapshot.Reading{Locks: reading.Locks, At: before.Now, ReadWithin: time.Duration(len(key.Name)) * time.Second, ManagedTime: reading.ManagedTime}
		}
		for _, p := range before.Pods {
			p.Brief = len(p.Name)%2 == 0
		}
		items, err := dump.Items(before, sets.KeySet(before.Locks), nil)
		if err != nil {
			t.Fatal(err)
		}
		saved, _ := yaml.Marshal(report.NewList(nil, items))
		after := read(t, string(saved)).Snapshot

		if diff := cmp.Diff(answer(before), answer(after)) + cmp.Diff(before.Covered, after.Covered) +
			cmp.Diff(report.Gaps(before.Gaps), report.Gaps(after.Gaps)) + cmp.Diff(before.Pods, after.Pods); diff != "" {
			t.Errorf("(-before +after):\n%s\nin:\n%s", diff, saved)
		}
	}
}

// readAnything checks what must hold for any input.
func readAnything(t *testing.T, data []byte) {
	dump, err := tryReading(t, bytes.NewReader(data))
	if err != nil {
		if !strings.HasPrefix(err.Error(), "standard input: ") {
			t.Errorf("the error does not name the file: %v", err)
		}
		return
	}
	for _, e := range election.Ask(dump.Snapshot, election.Question{}).All {
		if e.Namespace == "" || e.Name == "" || e.State == "" {
			t.Errorf("election %q has the state %q", e.Key, e.State)
		}
	}
}

func TestDamageNeverPanics(t *testing.T) {
	t.Parallel()
	texts := samples(t)
	check(t, 500, func(r *rand.Rand) bool {
		text := texts[r.Intn(len(texts))]
		if r.Intn(2) == 0 {
			text = asJSON(text)
		}
		for range 1 + r.Intn(3) {
			at := r.Intn(len(text) + 1)
			text = text[:at] + awkward(r) + text[min(at+r.Intn(20), len(text)):]
		}
		readAnything(t, []byte(text))
		return !t.Failed()
	})
}

func FuzzRead(f *testing.F) {
	small := list(lease("cart", "cart-0", 0), configMapLock("cart", "cart-1", 0), pod("shop", "cart-0"))
	for _, text := range []string{
		small, asJSON(small), gzipped(small), "$ kubectl\n- &a {kind: Lease, metadata: {name: a}}\n- <<: *a\n",
		list("{apiVersion: kubectl-leader/v1, kind: Snapshot, version: 1, time: \"2026-03-10T12:00:00Z\"}\n", lease("cart", "cart-0", 0)),
	} {
		f.Add([]byte(text))
	}
	f.Fuzz(readAnything)
}
