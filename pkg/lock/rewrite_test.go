package lock_test

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

func toJSON(t testing.TB, obj lock.Object) string {
	t.Helper()
	text, err := json.Marshal(obj)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// dialects has each spelling of the annotation, before and after a fence.
func dialects() map[string][2]string {
	return map[string][2]string{
		"client-go": {
			`{"holderIdentity":"a","leaseDurationSeconds":15,"acquireTime":"2026-03-10T09:15:04Z","renewTime":"2026-03-10T12:00:00Z","leaderTransitions":2}`,
			`{"holderIdentity":"fence","leaseDurationSeconds":16,"acquireTime":"2026-03-10T09:15:04Z","renewTime":"2026-03-10T12:00:02Z","leaderTransitions":2}`,
		},
		"Istio": {
			`{"holderIdentity":"a","holderKey":"^canary","leaseDurationSeconds":30,"renewTime":"2026-03-10T12:00:00Z"}`,
			`{"holderIdentity":"fence","holderKey":"^canary","leaseDurationSeconds":16,"renewTime":"2026-03-10T12:00:02Z"}`,
		},
		"Java": {
			`{"holderIdentity":"a","leaseDurationSeconds":10,"renewTime":"2026-03-10T13:00:00.481+01:00","ownerReference":{"renewTime":1}}`,
			`{"holderIdentity":"fence","leaseDurationSeconds":16,"renewTime":"2026-03-10T13:00:02.123+01:00","ownerReference":{"renewTime":1}}`,
		},
		"Java, released": {
			`{"leaseDurationSeconds":10,"leaderTransitions":2}`,
			`{"leaseDurationSeconds":16,"leaderTransitions":2,"holderIdentity":"fence","renewTime":"2026-03-10T12:00:02Z"}`,
		},
		"C#": {
			`{"acquireTime":"2026-03-10T09:15:04Z","holderIdentity":"a","leaseDurationSeconds":10,"renewTime":"2026-03-10T12:00:00.481902Z"}`,
			`{"acquireTime":"2026-03-10T09:15:04Z","holderIdentity":"fence","leaseDurationSeconds":16,"renewTime":"2026-03-10T12:00:02.123456Z"}`,
		},
		"Python": {
			`{"holderIdentity": "a", "leaseDurationSeconds": "17", "acquireTime": "2026-03-10 10:15:04.218733", "renewTime": "2026-03-10 12:00:00.481902"}`,
			`{"holderIdentity": "fence", "leaseDurationSeconds": "16", "acquireTime": "2026-03-10 10:15:04.218733", "renewTime": "2026-03-10 12:00:02.123456"}`,
		},
		"fabric8": {
			`{"holderIdentity":"a","leaseDuration":"PT1M30S","renewTime":"2026-03-10T12:00:00.481902Z"}`,
			`{"holderIdentity":"fence","leaseDuration":"PT16S","renewTime":"2026-03-10T12:00:02.123456Z"}`,
		},
		"fabric8 before 6.13": {
			`{"holderIdentity":"a","leaseDuration":15.000000000,"renewTime":1773144000.481902000}`,
			`{"holderIdentity":"fence","leaseDuration":16.000000000,"renewTime":1773144002.123456789}`,
		},
	}
}

func TestRewriteKeepsTheDialect(t *testing.T) {
	for name, texts := range dialects() {
		l := only(t, annotated(texts[0]))
		to := l.Record
		to.Holder, to.Duration, to.RenewTime = "fence", 15500*time.Millisecond, at("12:00:02.123456789")
		obj, err := l.Rewrite(to)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got := obj.GetAnnotations()[annotation]; got != texts[1] {
			t.Errorf("%s:\n got %s\nwant %s", name, got, texts[1])
		}
	}
}

// TestRewriteChangesOnlyWhatIsAsked changes random fields of every sample. The
// result must decode to exactly those changes, and undoing them must give back
// the original object byte for byte.
func TestRewriteChangesOnlyWhatIsAsked(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	locks := sampleLocks(t)
	for _, texts := range dialects() {
		locks = append(locks, only(t, annotated(texts[1])))
	}
	rewritten := map[lock.Format]int{}
	for _, l := range locks {
		original := toJSON(t, l.Object)
		for range 100 {
			to := mutate(random, l.Record)
			obj, err := l.Rewrite(to)
			if toJSON(t, l.Object) != original {
				t.Fatalf("%s: Rewrite changed its receiver", l.Name())
			}
			if err != nil {
				if !strings.Contains(err.Error(), "has no") && l.Format != lock.FormatHeartbeat {
					t.Fatalf("%s: %v", l.Name(), err)
				}
				continue
			}
			rewritten[l.Format]++
			after := only(t, obj)
			if diff := cmp.Diff(to, after.Record); diff != "" || after.Format != l.Format {
				t.Fatalf("%s became %s (-want +got):\n%s", l.Name(), after.Format, diff)
			}
			undone, err := after.Rewrite(l.Record)
			if err != nil || toJSON(t, undone) != original {
				t.Fatalf("%s: undoing gave %s, %v; want %s", l.Name(), toJSON(t, undone), err, original)
			}
		}
	}
	if len(rewritten) != 13 {
		t.Errorf("not every format but the heartbeat was rewritten: %v", rewritten)
	}
}

// mutate changes some of the fields that r has.
func mutate(random *rand.Rand, r lock.Record) lock.Record {
	pick := func(present bool) bool { return present && random.IntN(2) == 0 }
	someTime := func() time.Time { return at("00:00:00").Add(time.Duration(random.IntN(1e8)) * time.Second) }
	if pick(r.Holder != "") {
		awkward := []string{`"`, `\`, "\x1b", "é", "}", `,"renewTime":`, "<", "\u2028", "pod"}
		r.Holder = awkward[random.IntN(len(awkward))] + awkward[random.IntN(len(awkward))]
	}
	if pick(r.Duration != 0) {
		r.Duration = time.Duration(1+random.IntN(1000)) * time.Second
	}
	if pick(!r.AcquireTime.IsZero()) {
		r.AcquireTime = someTime()
	}
	if pick(!r.RenewTime.IsZero()) {
		r.RenewTime = someTime()
	}
	if pick(r.Transitions != 0) {
		r.Transitions = random.IntN(1e6)
	}
	if pick(r.PreferredHolder != "") {
		r.PreferredHolder = "other"
	}
	if pick(r.HolderUID != "") {
		r.HolderUID = "another"
	}
	return r
}

func TestRewriteRefusesWhatCannotBeStored(t *testing.T) {
	for want, edit := range map[string]func(*lock.Record){
		"duration 0s":             func(r *lock.Record) { r.Duration = 0 },
		"transitions -1":          func(r *lock.Record) { r.Transitions = -1 },
		"UTF-8":                   func(r *lock.Record) { r.Holder = "\xff" },
		"time is out of range":    func(r *lock.Record) { r.RenewTime = r.RenewTime.AddDate(9000, 0, 0) },
		"has no preferred holder": func(r *lock.Record) { r.PreferredHolder = "b" },
	} {
		l := only(t, sample(t, "client-go-lease"))
		to := l.Record
		edit(&to)
		if _, err := l.Rewrite(to); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "Lease shop/billing") {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	if _, err := (lock.Lock{}).Rewrite(lock.Record{}); err == nil {
		t.Error("the zero Lock was rewritten")
	}
}

func TestInitWritesWhatClientGoWrites(t *testing.T) {
	r := lock.Record{Holder: "a", Duration: 15 * time.Second, AcquireTime: at("09:15:04.5"), RenewTime: at("12:00:00.25")}
	theirs := resourcelock.LeaderElectionRecord{HolderIdentity: "a", LeaseDurationSeconds: 15}
	theirs.AcquireTime.Time, theirs.RenewTime.Time = r.AcquireTime, r.RenewTime

	lease, err := lock.Init(&coordinationv1.Lease{}, r)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(resourcelock.LeaderElectionRecordToLeaseSpec(&theirs), lease.(*coordinationv1.Lease).Spec); diff != "" {
		t.Errorf("Lease (-client-go +ours):\n%s", diff)
	}
	cm, err := lock.Init(&corev1.ConfigMap{}, r)
	if err != nil {
		t.Fatal(err)
	}
	want := `{"holderIdentity":"a","leaseDurationSeconds":15,"acquireTime":"2026-03-10T09:15:04Z","renewTime":"2026-03-10T12:00:00Z","leaderTransitions":0}`
	if got := cm.GetAnnotations()[annotation]; got != want {
		t.Errorf("ConfigMap:\n got %s\nwant %s", got, want)
	}
	for _, taken := range []lock.Object{lease, cm} {
		if _, err := lock.Init(taken, r); err == nil {
			t.Errorf("the record in a %T was overwritten", taken)
		}
	}
}

// checkRecord holds for any annotation: decoding does not panic, and what can be
// decoded can be given a new holder without any other change.
func checkRecord(t *testing.T, record string) {
	l := only(t, annotated(record))
	if l.Err != nil {
		return
	}
	to := l.Record
	to.Holder = "fence"
	obj, err := l.Rewrite(to)
	if err != nil {
		t.Fatalf("%q: %v", record, err)
	}
	if diff := cmp.Diff(to, only(t, obj).Record); diff != "" {
		t.Fatalf("%q (-want +got):\n%s", record, diff)
	}
}

func TestDecodeSurvivesDamage(t *testing.T) {
	const alphabet = `{}[]":,.\-+0189 eEnulPTSZ` + "\x00\xff"
	for name, texts := range dialects() {
		random := rand.New(rand.NewPCG(3, uint64(len(name))))
		for range 1000 {
			text := []byte(texts[0])
			for range 1 + random.IntN(3) {
				i := random.IntN(len(text))
				if text[i] = alphabet[random.IntN(len(alphabet))]; random.IntN(3) == 0 {
					text = append(text[:i], text[min(i+random.IntN(20), len(text)-1):]...)
				}
			}
			checkRecord(t, string(text))
		}
	}
}

func FuzzRecord(f *testing.F) {
	for _, texts := range dialects() {
		f.Add(texts[0])
	}
	f.Add(`{"holderIdentity":"a","HOLDERIDENTITY":null,"holderIdentity":"b"}`)
	f.Fuzz(checkRecord)
}
