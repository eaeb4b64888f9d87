package election_test

import (
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

func now() time.Time { return time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC) }

func ago(seconds int) time.Time { return now().Add(-time.Duration(seconds) * time.Second) }

// held returns the lock shop/cart, with a term of 15 s and times in seconds ago.
func held(kind lock.Kind, holder string, acquired, renewed int) lock.Object {
	meta := metav1.ObjectMeta{Namespace: "shop", Name: "cart"}
	var obj lock.Object = &coordinationv1.Lease{ObjectMeta: meta}
	if kind == lock.ConfigMap {
		obj = &corev1.ConfigMap{ObjectMeta: meta}
	}
	obj, err := lock.Init(obj, lock.Record{Holder: holder, Duration: 15 * time.Second, AcquireTime: ago(acquired), RenewTime: ago(renewed)})
	if err != nil {
		panic(err)
	}
	return obj
}

func stamped(obj lock.Object, seconds int) lock.Object {
	obj.SetManagedFields([]metav1.ManagedFieldsEntry{{
		Time: ptr.To(metav1.NewTime(ago(seconds))), FieldsV1: &metav1.FieldsV1{Raw: []byte(`{"f:renewTime":{},"f:control-plane.alpha.kubernetes.io/leader":{}}`)},
	}})
	return obj
}

func annotated(record string) lock.Object {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "cart", Annotations: map[string]string{"control-plane.alpha.kubernetes.io/leader": record}}}
}

func forLife(name string) lock.Object {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Namespace: "shop", Name: name, CreationTimestamp: metav1.NewTime(ago(100)),
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: "a", UID: "uid"}},
	}}
}

// take returns a snapshot in which every pod was read, if there is any.
func take(objects ...snapshot.Object) *snapshot.Snapshot {
	s := snapshot.New()
	for _, obj := range objects {
		s.Add(obj, snapshot.Origin{At: now()})
	}
	if len(s.Pods) > 0 {
		s.Cover(snapshot.Pods, "")
	}
	return s
}

func TestState(t *testing.T) {
	const (
		lease, cm = lock.Lease, lock.ConfigMap
		fence     = "kubectl-leader-yield_1"
		python    = `{"holderIdentity":"a","leaseDurationSeconds":"15","renewTime":"2026-03-10 21:00:00.5"}`
	)
	evicted := func(p *corev1.Pod) { p.Status.Phase, p.Status.Reason = corev1.PodFailed, "Evicted" }
	type objects = []snapshot.Object
	for name, test := range map[string]struct {
		objects objects
		want    election.State
	}{
		"renewed":                         {objects{held(lease, "a", 100, 1)}, election.Held},
		"within the allowance":            {objects{held(lease, "a", 100, 17)}, election.Held},
		"past it":                         {objects{held(lease, "a", 100, 18)}, election.Expired},
		"released":                        {objects{held(lease, "", 100, 100)}, election.Released},
		"a slow clock":                    {objects{stamped(held(lease, "a", 3700, 3600), 1)}, election.Held},
		"a fast clock, stopped":           {objects{stamped(held(lease, "a", 900, -3600), 60)}, election.Expired},
		"no zone and no stamp":            {objects{annotated(python)}, election.Unknown},
		"no zone, stamped":                {objects{stamped(annotated(python), 1)}, election.Held},
		"no renew time":                   {objects{annotated(`{"holderIdentity":"a","leaseDurationSeconds":15}`)}, election.Unknown},
		"fenced":                          {objects{held(lease, fence, 100, 1)}, election.Yielding},
		"a fence that fell":               {objects{held(lease, fence, 100, 30)}, election.Expired},
		"a multilock":                     {objects{held(lease, "a", 100, 1), held(cm, "a", 100, 1)}, election.Held},
		"a multilock, half fenced":        {objects{held(lease, "a", 100, 1), held(cm, fence, 100, 1)}, election.Yielding},
		"a multilock, its Lease fenced":   {objects{held(lease, fence, 100, 1), held(cm, "a", 100, 1)}, election.Yielding},
		"a split brain":                   {objects{held(lease, "a", 100, 1), held(cm, "b", 50, 2)}, election.SplitBrain},
		"a split brain, one clock off":    {objects{held(lease, "a", 100, 1), stamped(held(cm, "b", 3650, 3602), 2)}, election.SplitBrain},
		"taken, but never renewed":        {objects{held(lease, "a", 100, 1), held(cm, "b", 5, 5)}, election.Disputed},
		"not renewed since the other":     {objects{held(lease, "a", 5, 1), held(cm, "b", 100, 8)}, election.Disputed},
		"a takeover from a multilock":     {objects{held(lease, "a", 1, 0), held(cm, "b", 100, 16)}, election.Held},
		"a leftover":                      {objects{held(lease, "a", 100, 1), held(cm, "b", 900, 800)}, election.Held},
		"a rollback":                      {objects{held(lease, "a", 900, 800), held(cm, "b", 100, 1)}, election.Held},
		"released after a migration":      {objects{held(lease, "", 5, 5), held(cm, "b", 900, 800)}, election.Released},
		"expired after a migration":       {objects{held(lease, "a", 100, 50), held(cm, "", 800, 800)}, election.Expired},
		"an unreadable half":              {objects{held(lease, "a", 100, 1), stamped(annotated("{"), 5)}, election.Unknown},
		"an unreadable half, long unused": {objects{held(lease, "a", 100, 1), stamped(annotated("{"), 3600)}, election.Held},
		"for life, pods not read":         {objects{forLife("cart-lock")}, election.Held},
		"for life, evicted":               {objects{forLife("cart-lock"), pod("shop/a", evicted)}, election.Stuck},
		"for life, gone":                  {objects{forLife("cart-lock"), pod("shop/b")}, election.Stuck},
		"for life, replaced":              {objects{forLife("cart-lock"), pod("shop/a", func(p *corev1.Pod) { p.UID = "new" })}, election.Stuck},
		"for life, unreachable":           {objects{forLife("cart-lock"), pod("shop/a"), node("node-1", corev1.ConditionUnknown)}, election.Stuck},
		"for life and by Lease, one pod":  {objects{forLife("cart"), held(lease, "a"+suffix, 50, 1)}, election.Held},
		"for life and by Lease, two pods": {objects{forLife("cart"), held(lease, "b"+suffix, 50, 1)}, election.SplitBrain},
	} {
		elections := election.Ask(take(test.objects...), election.Question{}).All
		if e := elections[0]; len(elections) != 1 || e.State != test.want || (e.Leader() != nil) != (test.want == election.Held) {
			t.Errorf("%s: %s with leader %v, want %s", name, e.State, e.Leader(), test.want)
		} else if test.want == election.Unknown && len(e.Caveats()) == 0 {
			t.Errorf("%s: no reason is given", name)
		}
	}
}

func TestTheCacheProvesOnlyHeld(t *testing.T) {
	for renewed, want := range map[int]election.State{1: election.Held, 60: election.Unknown} {
		s := snapshot.New()
		s.Add(held(lock.Lease, "a", 100, renewed), snapshot.Origin{At: now(), Cached: true})
		if got := election.Ask(s, election.Question{}).All[0].State; got != want {
			t.Errorf("renewed %d s ago: %s, want %s", renewed, got, want)
		}
	}
}

// labelled makes the manager of a stamped lock own a label too.
func labelled(obj lock.Object, manager string) lock.Object {
	entry := &obj.GetManagedFields()[0]
	entry.Manager, entry.FieldsV1.Raw = manager, []byte(`{"f:metadata":{"f:labels":{"f:team":{}}},"f:spec":{"f:renewTime":{}}}`)
	return obj
}

func TestTheServersTimeCountsOnlyWhereItFollowsRenewals(t *testing.T) {
	const (
		unknown, move, stay = snapshot.ManagedTimeUnknown, snapshot.ManagedTimeMoves, snapshot.ManagedTimeStays
		day                 = 24 * 3600
	)
	lease := func(acquired, renewed, stamp int) lock.Object {
		return stamped(held(lock.Lease, "a", acquired, renewed), stamp)
	}
	python := func(renewed string, stamp int) lock.Object {
		return stamped(annotated(`{"holderIdentity":"a","leaseDurationSeconds":"15","renewTime":"2026-03-10 `+renewed+`"}`), stamp)
	}
	for name, test := range map[string]struct {
		stamps snapshot.ManagedTime
		lock   lock.Object
		pod    string
		want   election.State
	}{
		"old server":                           {stay, lease(900, 1, 900), "", election.Held},
		"old server, stopped":                  {stay, lease(900, 60, 900), "", election.Expired},
		"old server, edited in the term":       {stay, lease(900, 1, 300), "", election.Held},
		"old server, fast clock":               {stay, lease(900, -300, 1200), "", election.Held},
		"perhaps old":                          {unknown, lease(900, 1, 900), "", election.Held},
		"perhaps old, stamp of a former term":  {unknown, lease(900, 1, day), "", election.Held},
		"perhaps old, fast clock":              {unknown, lease(900, -300, 1200), "", election.Unknown},
		"fast clock, renewed":                  {unknown, lease(0, -300, 1), "", election.Held},
		"fast clock, stopped just so long ago": {move, lease(900, 1, 300), "", election.Expired},
		"relabelled by a tool":                 {move, labelled(lease(900, 600, 1), "kubectl-client-side-apply"), "", election.Expired},
		"relabelled after days":                {move, labelled(lease(9*day, 2*day, 1), "manager"), "", election.Expired},
		"relabelled, and no such pod":          {move, labelled(lease(900, 600, 1), "manager"), "shop/b", election.Expired},
		"relabelled, or a slow clock":          {move, labelled(lease(900, 600, 1), "manager"), "shop/a", election.Unknown},
		"labelled and renewed":                 {move, labelled(lease(900, 1, 1), "manager"), "", election.Held},
		"no zone, stopped":                     {move, python("20:51:07", 60), "", election.Expired},
		"no zone, stamp of the last renewal":   {unknown, python("20:59:00", 60), "", election.Expired},
		"no zone, perhaps old":                 {unknown, python("20:59:59", 60), "", election.Unknown},
		"no zone, old server":                  {stay, python("20:59:59", 60), "", election.Unknown},
	} {
		for _, obj := range []lock.Object{test.lock, lock.Trim(test.lock)} {
			s := take(obj)
			if test.pod != "" {
				s = take(obj, pod(test.pod))
			}
			s.SetManagedTime(test.stamps)
			e := election.Ask(s, election.Question{}).All[0]
			if e.State != test.want || e.State == election.Unknown && len(e.Caveats()) == 0 {
				t.Errorf("%s: %s (%q), want %s", name, e.State, e.Notes, test.want)
			}
			if test.stamps == unknown {
				if expired, known := e.Primary().Expired(now()); expired != (e.State == election.Expired) || known != (e.State != election.Unknown) {
					t.Errorf("%s: pkg/lock says expired %t and known %t of a lock that is %s", name, expired, known, e.State)
				}
			}
		}
	}
}

func TestASlowAnswerProvesNoTermThatMayHaveEndedSince(t *testing.T) {
	for _, test := range []struct {
		renewed int
		late    time.Duration
		want    election.State
	}{{1, 5 * time.Second, election.Held}, {1, 35 * time.Second, election.Unknown}, {60, 35 * time.Second, election.Expired}} {
		s := snapshot.New()
		s.Add(held(lock.Lease, "a", 100, test.renewed), snapshot.Origin{At: now()})
		for key, reading := range s.Locks {
			reading.ReadWithin = test.late
			s.Locks[key] = reading
		}
		if got := election.Ask(s, election.Question{}).All[0].State; got != test.want {
			t.Errorf("%+v: %s", test, got)
		}
	}
}
