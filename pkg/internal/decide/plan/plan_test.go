package plan

import (
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	coordinationv1beta1 "k8s.io/api/coordination/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

const suffix = "_849ca9f0-2f3a-4a3c-acc8-120da8e64adb"

func noon() time.Time { return time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC) }

func meta(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "shop", Name: name} }

func held(obj lock.Object, holder string) lock.Object {
	return must(lock.Init(obj, lock.Record{Holder: holder, Duration: 15 * time.Second, AcquireTime: noon().Add(-time.Hour), RenewTime: noon()}))
}

func lease(holder string) lock.Object {
	return held(&coordinationv1.Lease{ObjectMeta: meta("cart")}, holder)
}
func configMap(holder string) lock.Object {
	return held(&corev1.ConfigMap{ObjectMeta: meta("cart")}, holder)
}

func coordinated(holder string) lock.Object {
	l := lease(holder).(*coordinationv1.Lease)
	l.Spec.Strategy = ptr.To(coordinationv1.OldestEmulationVersion)
	return l
}

func candidate(identity string) snapshot.Object {
	return &coordinationv1beta1.LeaseCandidate{ObjectMeta: meta(identity), Spec: coordinationv1beta1.LeaseCandidateSpec{LeaseName: "cart", RenewTime: ptr.To(metav1.NewMicroTime(noon()))}}
}

func replica(name, revision string, edits ...func(*corev1.Pod)) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: meta(name), Spec: corev1.PodSpec{NodeName: "node-" + name}, Status: corev1.PodStatus{Phase: corev1.PodRunning}}
	pod.Labels, pod.OwnerReferences = map[string]string{"controller-revision-hash": revision}, []metav1.OwnerReference{{Kind: "StatefulSet", Name: "cart"}}
	pod.UID, pod.Spec.Containers = types.UID(name), []corev1.Container{{Name: "istio-proxy"}, {Name: "app", Image: "cart:1"}}
	for _, c := range pod.Spec.Containers {
		running := &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(noon().Add(-2 * time.Hour))}
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{Name: c.Name, Ready: true, State: corev1.ContainerState{Running: running}})
	}
	for _, edit := range edits {
		edit(pod)
	}
	return pod
}

// snapshotOf has the pods a and b, unless objects has others of those names.
func snapshotOf(objects ...snapshot.Object) *snapshot.Snapshot {
	s := snapshot.New()
	for _, obj := range append([]snapshot.Object{replica("a", "1"), replica("b", "1"), node("node-a", false)}, objects...) {
		s.Add(obj, snapshot.Origin{At: noon()})
	}
	s.Cover(snapshot.Pods, "")
	return s
}

func planFor(named lock.Kind, options Options, unreadable snapshot.Resource, objects ...snapshot.Object) (*Plan, error) {
	s := snapshotOf(objects...)
	s.Miss(unreadable, "shop", snapshot.Reason{Kind: snapshot.Forbidden})
	return New(election.Ask(s, election.Question{}).All[0], election.NewPodIndex(s), named, options)
}

func TestNewPlan(t *testing.T) {
	type objects = []snapshot.Object
	spring := &corev1.ConfigMap{ObjectMeta: meta("leaders"), Data: map[string]string{"leader.id.cron": "a"}}
	camel := lease("a")
	camel.SetLabels(map[string]string{"provider": "camel"})
	offering := must(lock.Decode(lease("a" + suffix))[0].WithHandover(true, lock.Handover{}))

	for name, test := range map[string]struct {
		objects    objects
		named      lock.Kind
		options    Options
		unreadable snapshot.Resource
		// want is in the action, or else in the refusal.
		want string
	}{
		"a Lease":                        {objects: objects{lease("a")}, want: "block lease/cart for 16s"},
		"cautious":                       {objects: objects{lease("a")}, options: Options{Cautious: true}, want: "for 32s"},
		"a multilock, by its other half": {objects: objects{lease("a"), configMap("a")}, named: lock.ConfigMap, want: "block lease/cart for 16s with a placeholder holder, so that the leader stops before a standby takes over$"},
		"a multilock in a rollout":       {objects: objects{lease("a"), configMap("a"), replica("c", "0")}, want: "configmap/cart too"},
		"--to on a multilock":            {objects: objects{lease("a"), configMap("a")}, options: Options{To: "b", Force: true}, want: "cannot work when the leader holds two locks"},
		"--to, by a fixed suffix":        {objects: objects{lease("a-external-cert-manager-controller")}, options: Options{To: "b"}, want: "give it to b-external-cert-manager-controller"},
		"--to, in full":                  {objects: objects{lease("a" + suffix)}, options: Options{To: "b" + suffix}, want: "give it to b" + suffix},
		"Leases unreadable":              {objects: objects{configMap("a")}, unreadable: snapshot.Leases, want: "can give two leaders (--force"},
		"a split brain":                  {objects: objects{lease("a"), configMap("b")}, options: Options{Force: true}, want: "split brain"},
		"one side of it":                 {objects: objects{lease("a"), configMap("b")}, named: lock.ConfigMap, options: Options{Hold: time.Hour}, want: "block configmap/cart for 60m"},
		"released":                       {objects: objects{lease("")}, options: Options{Force: true}, want: "no leader to step down"},
		"coordinated":                    {objects: objects{coordinated("a" + suffix), candidate("b" + suffix)}, want: "set spec.preferredHolder"},
		"coordinated, --to":              {objects: objects{coordinated("a" + suffix)}, options: Options{To: "b", Force: true}, want: "--to cannot work"},
		"coordinated, stable names":      {objects: objects{coordinated("a"), candidate("a"), candidate("b")}, want: "may pick it again"},
		"Spring":                         {objects: objects{spring}, want: "evict pod a"},
		"Camel's Lease":                  {objects: objects{camel}, want: "evict pod a"},
		"an offer":                       {objects: objects{offering}, options: Options{To: "b"}, want: "hand lease/cart over to b"},
		"an offer, --hold":               {objects: objects{offering}, options: Options{Hold: time.Hour}, want: "the leader may restart (--force"},
		"an offer, forced --hold":        {objects: objects{offering}, options: Options{Hold: time.Hour, Force: true}, want: "block lease/cart for 60m"},
		"no standby elsewhere":           {objects: objects{lease("a")}, options: Options{Avoid: Area{Nodes: []string{"node-b"}}}, want: "no standby outside node node-b"},
	} {
		p, err := planFor(test.named, test.options, test.unreadable, test.objects...)
		var got string
		if err != nil {
			got = err.Error()
		} else {
			got = p.Action() + "$"
		}
		if !strings.Contains(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestTheControlPlaneGoesLast(t *testing.T) {
	scheduler := lease("b")
	scheduler.SetNamespace("kube-system")
	scheduler.SetName("kube-scheduler")
	first, second, third := must(planFor("", Options{}, "", scheduler)), must(planFor("", Options{}, "", lease("a"))), must(planFor("", Options{}, "", configMap("a")))
	if batches := Batches([]*Plan{first, second, third}); len(batches) != 2 || len(batches[0]) != 2 || batches[1][0] != first {
		t.Errorf("batches: %v", batches)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
