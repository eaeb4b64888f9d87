package reloader

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func testKey() key { return key{home: "reloader", secret: []byte("one")} }

// The records here are of version 1, so this also tests that an upgrade rolls only for a change.
func TestPlan(t *testing.T) {
	const a, b source = "configmap/a", "secret/b"
	for name, tc := range map[string]struct {
		recorded string
		current  digests
		want     plan
	}{
		"first install":     {"", digests{a: "1"}, plan{record: digests{a: "1"}}},
		"damaged record":    {`{"configmap/a":7}`, digests{a: "1"}, plan{record: digests{a: "1"}}},
		"reads nothing":     {"", digests{}, plan{}},
		"unchanged":         {`{"configmap/a":"1"}`, digests{a: "1"}, plan{record: digests{a: "1"}}},
		"changed":           {`{"configmap/a":"1"}`, digests{a: "2"}, plan{record: digests{a: "2"}, changed: []source{a}}},
		"reference added":   {`{"configmap/a":"1"}`, digests{a: "1", b: "1"}, plan{record: digests{a: "1", b: "1"}}},
		"reference removed": {`{"configmap/a":"1"}`, digests{}, plan{record: digests{}}},
		"source deleted":    {`{"configmap/a":"1"}`, digests{a: absent}, plan{record: digests{a: "1"}}},
		"source appears":    {`{"configmap/a":"absent"}`, digests{a: "1"}, plan{record: digests{a: "1"}, changed: []source{a}}},
	} {
		d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{plainAnnotation: tc.recorded}}}
		if tc.want.record != nil {
			tc.want.record = testKey().hide("", tc.want.record)
		}
		if diff := cmp.Diff(tc.want, planFor(d, tc.current, testKey()), cmp.AllowUnexported(plan{})); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

// reconcileWith applies the plan for current to d, and reports whether it rolls.
func reconcileWith(t *testing.T, d *appsv1.Deployment, current digests) bool {
	t.Helper()
	p := planFor(d, current, testKey())
	if p.record == nil {
		return false
	}
	patch, err := p.patch(d, testKey())
	if err == nil {
		err = json.Unmarshal(patch, d)
	}
	if err != nil {
		t.Fatal(err)
	}
	return len(p.changed) > 0
}

func TestNoPlainDigestStaysOnTheDeployment(t *testing.T) {
	const a source = "secret/a"
	current := digests{a: secretDigest(&corev1.Secret{})}
	old := `{"secret/a":"` + string(current[a]) + `"}`
	d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{
		Annotations: map[string]string{plainAnnotation: old}, Labels: map[string]string{sealLabel: sealOf(old)},
	}}
	if reconcileWith(t, d, current) {
		t.Error("the upgrade rolled")
	}
	if text := d.String(); strings.Contains(text, string(current[a])) || strings.Contains(text, sealOf(old)) {
		t.Errorf("the Deployment still gives the digest away: %s", text)
	}
	if p := planFor(d, current, testKey()); p.record != nil {
		t.Errorf("it is written again: %+v", p)
	}
	newKey := key{home: "reloader", secret: []byte("two")}
	if p := planFor(d, current, newKey); p.changed != nil || p.record[a] == recordOf(d, testKey())[a] {
		t.Errorf("under a new key: %+v", p)
	}
	if k := testKey(); k.hide("shop", current)[a] == k.hide("mine", current)[a] {
		t.Error("another namespace gets the same digest")
	}
	if !reconcileWith(t, d, digests{a: "2"}) {
		t.Error("a change after the upgrade did not roll")
	}
}

func TestTwoReloadersKeepEachOthersRecords(t *testing.T) {
	current, other := digests{"secret/a": "1"}, key{home: "other", secret: []byte("two")}
	d := &appsv1.Deployment{}
	reconcileWith(t, d, current)
	patch, err := planFor(d, current, other).patch(d, other)
	if err == nil {
		err = json.Unmarshal(patch, d)
	}
	if err != nil {
		t.Fatal(err)
	}
	if planFor(d, current, testKey()).record != nil || planFor(d, current, other).record != nil {
		t.Errorf("they write in turn for ever: %v", d.Annotations)
	}
	if !reconcileWith(t, d, digests{"secret/a": "2"}) {
		t.Error("a change did not roll")
	}
}

func TestAnUndoRollsNothing(t *testing.T) {
	const a source = "configmap/a"
	d := &appsv1.Deployment{}
	reconcileWith(t, d, digests{a: "1"})
	old := d.DeepCopy()
	if !reconcileWith(t, d, digests{a: "2"}) {
		t.Error("a change did not roll")
	}
	d.Annotations, d.Spec.Template = old.Annotations, old.Spec.Template // As kubectl does.
	if reconcileWith(t, d, digests{a: "2"}) {
		t.Error("the undo rolled")
	}
	if !reconcileWith(t, d, digests{a: "3"}) {
		t.Error("a change after the undo did not roll")
	}
}

func TestOnlyAnOptionalSourceRollsByAppearing(t *testing.T) {
	const a source = "secret/a"
	for pod, want := range map[string]bool{
		`volumes: [{secret: {secretName: a}}]`:                                            false,
		`volumes: [{secret: {secretName: a, optional: true}}]`:                            true,
		`volumes: [{secret: {secretName: a}}, {secret: {secretName: a, optional: true}}]`: false,
		`containers: [{envFrom: [{secretRef: {name: a, optional: false}}]}]`:              false,
		`containers: [{env: [{valueFrom: {secretKeyRef: {name: a, optional: true}}}]}]`:   true,
	} {
		d := &appsv1.Deployment{}
		if err := yaml.UnmarshalStrict([]byte(pod), &d.Spec.Template.Spec); err != nil {
			t.Fatal(err)
		}
		reconcileWith(t, d, digests{a: absent})
		if got := reconcileWith(t, d, digests{a: "1"}); got != want {
			t.Errorf("%s: rolled is %t", pod, got)
		}
		if !reconcileWith(t, d, digests{a: "2"}) {
			t.Errorf("%s: a later change did not roll", pod)
		}
	}
}

func TestSourcesOf(t *testing.T) {
	var pod corev1.PodSpec
	if err := yaml.UnmarshalStrict([]byte(`
initContainers:
- envFrom: [{configMapRef: {name: a}}, {secretRef: {name: a}}]
containers:
- env: [{value: x}, {valueFrom: {configMapKeyRef: {name: b}}}, {valueFrom: {secretKeyRef: {name: b}}}, {valueFrom: {fieldRef: {}}}]
volumes:
- configMap: {name: c}
- secret: {secretName: c}
- projected: {sources: [{configMap: {name: d}}, {secret: {name: d}}, {secret: {name: a}}, {downwardAPI: {}}]}
imagePullSecrets: [{name: e}]
`), &pod); err != nil {
		t.Fatal(err)
	}
	want := []source{"configmap/a", "configmap/b", "configmap/c", "configmap/d", "secret/a", "secret/b", "secret/c", "secret/d"}
	if diff := cmp.Diff(want, sourcesOf(&pod)); diff != "" {
		t.Error(diff)
	}
}

func TestDigestsTellContentsApart(t *testing.T) {
	seen := map[digest]int{}
	for i, cm := range []corev1.ConfigMap{
		{}, {Data: map[string]string{"a": ""}}, {Data: map[string]string{"a": "bc"}}, {Data: map[string]string{"ab": "c"}},
		{BinaryData: map[string][]byte{"a": {0}}}, {Data: map[string]string{"a": `"b"0:`}}, {Data: map[string]string{"a": "", "b": ""}},
	} {
		d := configMapDigest(&cm)
		if other, found := seen[d]; found {
			t.Errorf("ConfigMaps %d and %d share a digest", other, i)
		}
		seen[d] = i
	}
}
