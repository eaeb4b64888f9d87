package live

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// TestTracker plays steps, each "SECOND VERB [KIND HOLDER]", against an election
// with a term of 15 s whose Lease "a" has just renewed. The holder - is nobody. A write
// that is sent arrives with the next "store".
func TestTracker(t *testing.T) {
	for name, test := range map[string]struct{ steps, want string }{
		"renewals are quiet":          {"2 write Lease a, 4 write Lease a, 18 reread", ""},
		"time alone expires nothing":  {"100 tick", ""},
		"a crash":                     {"2 write Lease a, 18 reread, 20 write Lease b", "Expired a> 16s, Elected a>b 18s"},
		"a label is no renewal":       {"2 write Lease a, 10 label Lease, 18 reread", "Expired a> 16s"},
		"a release":                   {"3 write Lease -, 5 write Lease b", "Released a> 0s, Elected a>b 2s"},
		"a late release":              {"2 write Lease a, 13 write Lease -, 15 write Lease b", "Released a> 11s, Elected a>b 13s"},
		"a release after the term":    {"2 write Lease a, 18 reread, 20 write Lease -", "Expired a> 16s, Released a> 18s"},
		"an exit after a pause":       {"2 write Lease a, 4 write Lease a, 14 write Lease a, 18 exit", "Ended a>"},
		"a late renewal":              {"2 write Lease a, 18 reread, 19 write Lease a", "Expired a> 16s, Elected a>a 17s"},
		"a write that is stored late": {"2 write Lease a, 4 send Lease a, 18 store Lease, 22 reread", "Expired a> 18s"},
		"the same, after the term":    {"2 write Lease a, 4 send Lease a, 18 reread, 25 store Lease, 26 reread", "Expired a> 16s"},
		"a watch that catches up":     {"2 write Lease a, 4 send Lease a, 25 store Lease, 25 write Lease a, 38 reread", ""},
		"a holder whose clock stood":  {"2 write Lease a, 14 lag Lease a, 28 reread", ""},
		"a yield":                     {"2 write Lease a, 4 write Lease fence, 5 write Lease fence, 21 write Lease b", "Yielding a>, Elected a>b 19s"},
		"a late yield":                {"2 write Lease a, 13 write Lease fence, 14 write Lease fence", "Yielding a> since 2"},
		"a late deletion":             {"2 write Lease a, 13 delete Lease", "Deleted a> since 2"},
		"a deletion":                  {"2 delete Lease, 3 write Lease b", "Deleted a>, Elected a>b 3s"},
		"a multilock's handover":      {"1 write ConfigMap a, 1 write Lease a, 3 write ConfigMap b, 3 write Lease b, 9 tick", "Elected a>b 2s"},
		"a newcomer's dispute":        {"2 write ConfigMap b, 4 tick, 16 write Lease a, 18 reread", "Disputed a>, Resolved >a"},
		"a hold on one side": {"2 write ConfigMap b, 4 write Lease a, 4 write ConfigMap b, 6 write ConfigMap fence, 16 write Lease a, 22 reread",
			"Disputed a>, SplitBrain a>, Resolved >a, Yielding a>a, Resolved >a"},
		"a pod that shows the exit": {"2 write Lease a, 4 write Lease a, 6 exit, 8 exit, 20 reread, 21 write Lease b", "Ended a>, Expired a> 16s, Elected a>b 17s"},
		"a renewal after that":      {"2 write Lease a, 4 write Lease a, 8 exit, 9 write Lease a", "Ended a>, Elected a>a 5s"},
		"a split brain":             {"2 write ConfigMap b, 4 write Lease a, 4 write ConfigMap b, 6 delete ConfigMap", "Disputed a>, SplitBrain a>, Resolved >a"},
	} {
		p := &player{tracker: NewTracker(Options{}), objects: map[lock.Kind]lock.Object{}}
		p.write(lock.Lease, "a", p.at(-100))
		first := lock.Decode(p.write(lock.Lease, "a", p.at(0)))
		initial := p.tracker.Sync(map[snapshot.LockKey]snapshot.Reading{p.key(lock.Lease): {Locks: first, At: p.at(0)}}, func(snapshot.LockKey) bool { return true }, p.at(0))
		if len(initial) != 1 || initial[0].Type != history.Observed || initial[0].To != "a" {
			t.Fatalf("initial changes: %+v", initial)
		}
		var got []string
		for step := range strings.SplitSeq(test.steps, ", ") {
			for _, c := range p.play(append(strings.Fields(step), "", "")) {
				text := fmt.Sprintf("%s %s>%s", c.Type, c.From, c.To)
				if c.LeaderlessSeconds != nil {
					text += fmt.Sprintf(" %gs", *c.LeaderlessSeconds)
				}
				if c.Type != history.Ended && c.Type != history.Resolved && !c.LastRenewal.IsZero() {
					text += fmt.Sprintf(" since %d", c.LastRenewal.Second())
				}
				got = append(got, text)
			}
		}
		if strings.Join(got, ", ") != test.want {
			t.Errorf("%s:\n got %s\nwant %s", name, strings.Join(got, ", "), test.want)
		}
	}
}

type player struct {
	tracker *Tracker
	objects map[lock.Kind]lock.Object
	sent    lock.Object
	version int
	// behind is how slow the holder's clock is.
	behind time.Duration
}

func (*player) at(second int) time.Time { return time.Date(2026, 3, 10, 12, 0, second, 0, time.UTC) }

func (*player) key(kind lock.Kind) snapshot.LockKey {
	return snapshot.LockKey{Kind: kind, Key: snapshot.Key{Namespace: "shop", Name: "cart"}}
}

func (p *player) write(kind lock.Kind, holder string, now time.Time) lock.Object {
	p.version++
	meta := metav1.ObjectMeta{Namespace: "shop", Name: "cart", ResourceVersion: strconv.Itoa(p.version)}
	if kind == lock.Lease {
		owned := &metav1.FieldsV1{Raw: []byte(`{"f:spec":{"f:renewTime":{}}}`)}
		meta.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "cart", Operation: metav1.ManagedFieldsOperationUpdate, Time: &metav1.Time{Time: now}, FieldsV1: owned}}
	}
	now = now.Add(-p.behind)
	empty := map[lock.Kind]lock.Object{lock.Lease: &coordinationv1.Lease{ObjectMeta: meta}, lock.ConfigMap: &corev1.ConfigMap{ObjectMeta: meta}}
	record := lock.Record{Holder: strings.NewReplacer("-", "", "fence", "kubectl-leader-yield_1").Replace(holder), Duration: 15 * time.Second, AcquireTime: now, RenewTime: now}
	if old := lock.Decode(p.objects[kind]); len(old) > 0 && (old[0].Holder == holder || holder == "fence") {
		record.AcquireTime = old[0].AcquireTime
	}
	p.objects[kind], _ = lock.Init(empty[kind], record)
	return p.objects[kind]
}

func (p *player) play(step []string) (changes []history.Change) {
	second, _ := strconv.Atoi(step[0])
	now, kind := p.at(second), lock.Kind(step[2])
	switch step[1] {
	case "exit": // The holder's pod shows it, but is read only if its renewal is late.
		for _, l := range p.tracker.Late(now, 1) {
			exited := func(lock.Lock) election.Holder {
				return election.Holder{Identity: l.Holder, Condition: election.Evicted}
			}
			changes = p.tracker.Trace(election.Judge([]snapshot.Reading{{Locks: []lock.Lock{l.Lock}, At: now}}, exited), now)
		}
		return changes
	case "send":
		stored := p.objects[kind]
		p.sent, p.objects[kind] = p.write(kind, step[3], now), stored
		return nil
	case "store":
		p.objects[kind] = p.sent
		return p.tracker.Observe(p.key(kind), p.sent, lock.Decode(p.sent), now)
	case "lag":
		p.behind = 10 * time.Second
		fallthrough
	case "write":
		p.write(kind, step[3], now)
		fallthrough
	case "label":
		return p.tracker.Observe(p.key(kind), p.objects[kind], lock.Decode(p.objects[kind]), now)
	case "delete":
		return p.tracker.Observe(p.key(kind), p.objects[kind], nil, now)
	case "reread":
		for key := range p.tracker.Due(now) {
			changes = append(changes, p.tracker.Reread(key, snapshot.Reading{Locks: lock.Decode(p.objects[key.Kind]), At: now}, now)...)
		}
		return changes
	}
	return p.tracker.Tick(now)
}

func TestAnEndSaysHowLongIsLeftOfTheTerm(t *testing.T) {
	p := &player{tracker: NewTracker(Options{}), objects: map[lock.Kind]lock.Object{}}
	p.tracker.Sync(nil, func(snapshot.LockKey) bool { return true }, p.at(0))
	p.play([]string{"0", "write", "Lease", "a"})
	if changes := p.play([]string{"6", "exit", ""}); len(changes) != 1 || !strings.HasSuffix(changes[0].Message, "can take over in 9s") {
		t.Errorf("changes: %+v", changes)
	}
}

func TestAListDoesNotReviveAnExpiredLock(t *testing.T) {
	p := &player{tracker: NewTracker(Options{}), objects: map[lock.Kind]lock.Object{}}
	list := func(second int) []history.Change {
		readings := map[snapshot.LockKey]snapshot.Reading{p.key(lock.Lease): {Locks: lock.Decode(p.objects[lock.Lease]), At: p.at(second)}}
		return p.tracker.Sync(readings, func(snapshot.LockKey) bool { return true }, p.at(second))
	}
	p.write(lock.Lease, "a", p.at(0))
	list(0)
	if changes := p.play([]string{"18", "reread", ""}); len(changes) != 1 {
		t.Fatalf("no expiry: %+v", changes)
	}
	if changes := list(17); len(changes) != 0 {
		t.Errorf("changes: %+v", changes)
	}
}

// Linkerd renews one second before its Lease expires.
func TestALateRenewerIsNeverOverdue(t *testing.T) {
	p := &player{tracker: NewTracker(Options{}), objects: map[lock.Kind]lock.Object{}}
	p.play([]string{"0", "write", "Lease", "a"})
	for second := 14; second < 100; second += 14 {
		now := p.at(second)
		if due, changes := p.tracker.Due(now), p.play([]string{strconv.Itoa(second), "write", "Lease", "a"}); len(due)+len(changes) > 0 {
			t.Errorf("at %d s: due %v, changes %+v", second, due, changes)
		}
		if s := p.tracker.Statuses(now)[0]; s.State != election.Held || s.Counts != (history.Counts{}) {
			t.Errorf("at %d s: %+v", second, s)
		}
	}
}
