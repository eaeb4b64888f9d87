package lock_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

const (
	samples    = "../../testdata/samples/written"
	annotation = "control-plane.alpha.kubernetes.io/leader"
)

func sample(t testing.TB, name string) lock.Object {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(samples, name+".yaml"))
	if err != nil {
		t.Fatal(err)
	}
	obj, _, err := scheme.Codecs.UniversalDeserializer().Decode(text, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	return obj.(lock.Object)
}

// sampleLocks returns every lock in the written samples.
func sampleLocks(t testing.TB) []lock.Lock {
	t.Helper()
	entries, err := os.ReadDir(samples)
	if err != nil {
		t.Fatal(err)
	}
	var locks []lock.Lock
	for _, e := range entries {
		locks = append(locks, lock.Decode(sample(t, strings.TrimSuffix(e.Name(), ".yaml")))...)
	}
	return locks
}

func annotated(record string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "cart", Annotations: map[string]string{annotation: record}}}
}

func only(t testing.TB, obj lock.Object) lock.Lock {
	t.Helper()
	locks := lock.Decode(obj)
	if len(locks) != 1 {
		t.Fatalf("decoded %d locks, want 1", len(locks))
	}
	return locks[0]
}

func at(text string) time.Time {
	t, err := time.Parse(time.RFC3339, "2026-03-10T"+text+"Z")
	if err != nil {
		panic(err)
	}
	return t
}

func TestDecode(t *testing.T) {
	precise := func(holder string, seconds int) lock.Record {
		return lock.Record{Holder: holder, Duration: time.Duration(seconds) * time.Second, AcquireTime: at("09:15:04.218733"), RenewTime: at("12:00:00.481902"), Transitions: 2}
	}
	for name, want := range map[string]lock.Lock{
		"client-go-lease": {Kind: lock.Lease, Format: lock.FormatLease, Counted: true, Record: precise("billing-6c9d7f8b54-x2k7q", 15)},
		"client-go-endpoints": {Kind: lock.Endpoints, Format: lock.FormatAnnotation, Counted: true, Record: lock.Record{
			Holder: "mailer-6c9d7f8b54-x2k7q_5966337f-3d22-4fca-8b89-97feb7e892dc", Duration: 15 * time.Second, AcquireTime: at("09:15:04"), RenewTime: at("12:00:00"), Transitions: 2,
		}},
		"client-go-configmap-released-old": {Kind: lock.ConfigMap, Format: lock.FormatAnnotation, Counted: true, Record: lock.Record{Transitions: 2}},
		"java-client-lease-released":       {Kind: lock.Lease, Format: lock.FormatLease, Counted: true, Record: lock.Record{Duration: 10 * time.Second, Transitions: 2}},
		"istio-configmap": {Kind: lock.ConfigMap, Format: lock.FormatIstio, Counted: true, HolderKey: "default", Record: lock.Record{
			Holder: "istiod-6c9d7f8b54-x2k7q", Duration: 30 * time.Second, AcquireTime: at("09:15:04"), RenewTime: at("12:00:00"), Transitions: 2,
		}},
		"fabric8-configmap": {Kind: lock.ConfigMap, Format: lock.FormatFabric8, Counted: true, Record: precise("pricing-6c9d7f8b54-x2k7q", 15)},
		"flink":             {Kind: lock.ConfigMap, Format: lock.FormatFlink, Counted: true, HolderHost: "10.244.2.31", Record: precise("68c03a76-152d-453f-9d2c-7c7ab07f2721", 15)},
		"patroni-endpoints": {Kind: lock.Endpoints, Format: lock.FormatPatroni, Counted: true, Record: precise("orders-db-0", 30)},
		"python-client": {Kind: lock.ConfigMap, Format: lock.FormatPython, Zoneless: true, Record: lock.Record{
			Holder: "dfed5bc1-77b8-4ab3-97c5-84e06566adc6", Duration: 17 * time.Second, AcquireTime: at("10:15:04.218733"), RenewTime: at("13:00:00.481902"),
		}},
		"coordinated-lease": {Kind: lock.Lease, Format: lock.FormatCoordinated, Counted: true, Record: lock.Record{
			Holder: "cp-1_849ca9f0-2f3a-4a3c-acc8-120da8e64adb", Duration: 15 * time.Second, RenewTime: at("12:00:00.481902"), PreferredHolder: "cp-2_afeebb46-e7ff-43d7-b76e-ae16387f036d",
		}},
		"pekko-native-lease":      {Kind: lock.Lease, Format: lock.FormatPekko, HolderHost: "10.244.1.9", Record: lock.Record{Holder: "carts@10.244.1.9:17355", RenewTime: at("12:00:00.481902")}},
		"spring-cloud-kubernetes": {Kind: lock.ConfigMap, Format: lock.FormatSpring, Role: "scheduler", Record: lock.Record{Holder: "catalog-6c9d7f8b54-x2k7q"}},
		"camel-configmap":         {Kind: lock.ConfigMap, Format: lock.FormatCamel, Role: "ingest", Record: lock.Record{Holder: "router-6c9d7f8b54-x2k7q", AcquireTime: at("09:15:04")}},
		"operator-lib-leader-for-life": {Kind: lock.ConfigMap, Format: lock.FormatLeaderForLife, Record: lock.Record{
			Holder: "gadget-operator-6c9d7f8b54-x2k7q", HolderUID: "50b40ef6-87b2-42ac-9a85-427b49c97e66", AcquireTime: at("09:00:00"),
		}},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(want, only(t, sample(t, name)), cmpopts.IgnoreFields(lock.Lock{}, "Object")); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestHeartbeatsAreNotElections(t *testing.T) {
	ocm := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Name: "managed-cluster-lease"},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: ptr.To("managed-cluster-lease"), LeaseTransitions: ptr.To(int32(0))},
	}
	for purpose, obj := range map[string]lock.Object{
		"node heartbeat":                    sample(t, "not-node-heartbeat"),
		"API server identity":               sample(t, "not-apiserver-identity"),
		"Konnectivity server heartbeat":     sample(t, "not-konnectivity"),
		"Open Cluster Management heartbeat": ocm,
		"Karmada cluster heartbeat":         sample(t, "not-karmada-heartbeat"),
		"controller shard membership":       sample(t, "not-controller-shard"),
		"Longhorn share manager heartbeat":  sample(t, "not-longhorn-share-manager"),
		"medik8s node maintenance mutex":    sample(t, "not-medik8s-maintenance"),
		"Kyverno health check":              sample(t, "not-kyverno-health"),
		"VPA admission controller status":   sample(t, "not-vpa-status"),
		"unused Lease":                      &coordinationv1.Lease{},
	} {
		l := only(t, obj)
		if l.Format != lock.FormatHeartbeat || l.Purpose != purpose {
			t.Errorf("%s: format %q, purpose %q", purpose, l.Format, l.Purpose)
		}
		if _, err := l.Rewrite(lock.Record{Holder: "x"}); err == nil {
			t.Errorf("%s was rewritten", purpose)
		}
	}
}

func TestLookAlikes(t *testing.T) {
	forLife := func(edit func(*corev1.ConfigMap)) lock.Object {
		cm := sample(t, "operator-lib-leader-for-life").(*corev1.ConfigMap)
		edit(cm)
		return cm
	}
	for name, obj := range map[string]lock.Object{
		"Patroni's failover request": sample(t, "not-patroni-failover"),
		"a pod":                      &corev1.Pod{ObjectMeta: annotated("{}").ObjectMeta},
		"a nil Lease":                (*coordinationv1.Lease)(nil),
		"settings with Spring's key": &corev1.ConfigMap{Data: map[string]string{"leader.id.prefix": "x"}},
		"a pod's data":               forLife(func(cm *corev1.ConfigMap) { cm.Data = map[string]string{"a": "b"} }),
		"a pod's labelled ConfigMap": forLife(func(cm *corev1.ConfigMap) { cm.Name, cm.Labels = "scratch", map[string]string{"a": "b"} }),
		"a pod as controller":        forLife(func(cm *corev1.ConfigMap) { cm.OwnerReferences[0].Controller = ptr.To(true) }),
		"metadata that shows data": forLife(func(cm *corev1.ConfigMap) {
			cm.ManagedFields = []metav1.ManagedFieldsEntry{{FieldsV1: lock.NewFields(`{"f:data":{}}`)}}
		}),
	} {
		if locks := lock.Decode(obj); len(locks) != 0 {
			t.Errorf("%s was decoded as %s", name, locks[0].Format)
		}
	}
}

func TestDamagedRecords(t *testing.T) {
	for record, want := range map[string]string{
		``:                       "not JSON",
		`{"holderIdentity":"a"`:  "not JSON",
		`{"holderIdentity":""}x`: "not JSON",
		`[]`:                     "not a JSON object",
		`{}`:                     "neither holderIdentity",
		`{"holderIdentity":7}`:   "holderIdentity is 7, not a string",
		`{"holderIdentity":"a","leaseDurationSeconds":"15","renewTime":"2026-03-10T12:00:00Z"}`: `leaseDurationSeconds is "15"`,
		`{"holderIdentity":"a","leaseDurationSeconds":99999999999}`:                             "leaseDurationSeconds is 99999999999",
		`{"holderIdentity":"a","leaderTransitions":-1}`:                                         "leaderTransitions is -1",
		`{"holderIdentity":"a","renewTime":"noon"}`:                                             "not an RFC 3339 time",
		`{"holderIdentity":"a","leaseDuration":"15s"}`:                                          "not a duration",
	} {
		l := only(t, annotated(record))
		if l.Err == nil || !strings.Contains(l.Err.Error(), want) || l.Record != (lock.Record{}) {
			t.Errorf("%s: error %v and record %+v, want %q and none", record, l.Err, l.Record, want)
		}
		if _, err := l.Rewrite(lock.Record{Holder: "x"}); err == nil {
			t.Errorf("%s was rewritten", record)
		}
	}
}

func TestStampComesFromTheOwnerOfTheRenewTime(t *testing.T) {
	entry := func(manager, clock, fields string) metav1.ManagedFieldsEntry {
		return metav1.ManagedFieldsEntry{Manager: manager, Time: ptr.To(metav1.NewTime(at(clock))), FieldsV1: lock.NewFields(fields)}
	}
	obj := sample(t, "client-go-lease")
	obj.SetManagedFields([]metav1.ManagedFieldsEntry{
		entry("billing", "12:00:01", `{"f:spec":{"f:renewTime":{}}}`),
		entry("kubectl-label", "12:30:00", `{"f:metadata":{"f:labels":{}}}`),
		{Manager: "undated", FieldsV1: lock.NewFields(`{"f:spec":{"f:renewTime":{}}}`)},
	})
	if l := only(t, obj); l.Manager != "billing" || !l.Stamp.Equal(at("12:00:01")) {
		t.Errorf("stamp %s by %q", l.Stamp, l.Manager)
	}
}

func TestMetadataIsEnoughUnlessNeedsData(t *testing.T) {
	for _, l := range sampleLocks(t) {
		cm, ok := l.Object.(*corev1.ConfigMap)
		if !ok {
			continue
		}
		partial := &corev1.ConfigMap{ObjectMeta: cm.ObjectMeta}
		if diff := cmp.Diff(lock.Decode(cm), lock.Decode(partial), cmpopts.IgnoreFields(lock.Lock{}, "Object")); diff != "" && !lock.NeedsData(partial) {
			t.Errorf("%s reads differently without its data:\n%s", cm.Name, diff)
		}
	}
	if lock.NeedsData(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "settings"}}) || lock.NeedsData(annotated("{}")) {
		t.Error("data would be downloaded without need")
	}
}

func TestTrimKeepsOnlyTheRecord(t *testing.T) {
	for _, l := range sampleLocks(t) {
		obj := l.Object
		if l.Format != lock.FormatLeaderForLife {
			if obj.GetAnnotations() == nil {
				obj.SetAnnotations(map[string]string{})
			}
			obj.GetAnnotations()["note"] = "hunter2"
			obj.SetManagedFields([]metav1.ManagedFieldsEntry{{
				Time: ptr.To(metav1.NewTime(at("12:00:01"))), FieldsV1: lock.NewFields(`{"f:hunter2":{},"f:renewTime":{},"f:` + annotation + `":{}}`),
			}})
			if cm, ok := obj.(*corev1.ConfigMap); ok && cm.Data != nil {
				cm.Data["password"] = "hunter2"
			}
		}
		trimmed := lock.Trim(obj)
		if text := toJSON(t, trimmed); strings.Contains(text, "hunter2") || strings.Contains(text, "subsets") {
			t.Errorf("%s kept too much: %s", l.Name(), text)
		}
		if diff := cmp.Diff(lock.Decode(obj), lock.Decode(trimmed), cmpopts.IgnoreFields(lock.Lock{}, "Object")); diff != "" {
			t.Errorf("%s lost part of its record:\n%s", l.Name(), diff)
		}
	}
}

func TestPlaceholder(t *testing.T) {
	seen := map[string]bool{}
	for range 200 {
		p := lock.NewPlaceholder("7")
		if !lock.IsPlaceholder(p) || strings.Contains(p, "7") || seen[p] {
			t.Fatalf("bad placeholder %q", p)
		}
		seen[p] = true
	}
	if !lock.IsPlaceholder("kubectl-leader-yield_1234") || lock.IsPlaceholder("kubectl-leader-0") {
		t.Error("version 1 placeholders are not told from pods")
	}
}
