package collect

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilrand "k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/fakeapi"
)

// world is a cluster at one moment.
type world struct {
	now     time.Time
	objects map[snapshot.Resource][]snapshot.Object
	// questions are about all namespaces, one namespace, and each election and workload in it.
	questions []election.Question
}

func (w *world) put(r snapshot.Resource, obj snapshot.Object) {
	w.objects[r] = append(w.objects[r], obj)
}

func (w *world) serve(t *testing.T) *fakeapi.Server {
	server := fakeapi.Start(t)
	server.Date = w.now
	for r, objects := range w.objects {
		for _, obj := range objects {
			server.Put(r, obj)
		}
	}
	return server
}

type generator struct {
	*world
	*rand.Rand
	serial int
}

const uuid = "_849ca9f0-2f3a-4a3c-acc8-120da8e64adb"

func newGenerator(seed uint64) *generator {
	return &generator{Rand: rand.New(rand.NewPCG(seed, 0)), world: &world{
		now: time.Date(2026, time.March, 10, 12, 0, 0, 0, time.UTC), objects: map[snapshot.Resource][]snapshot.Object{},
		questions: []election.Question{{}, {Namespace: "a"}},
	}}
}

// generate makes a cluster in which each way of tracing a holder occurs, among pods that
// have nothing to do with any. fillers is the number of further healthy elections.
func generate(seed uint64, fillers int) *world {
	g := newGenerator(seed)
	for i := range 4 {
		ready := []corev1.ConditionStatus{corev1.ConditionTrue, corev1.ConditionUnknown}[i/3]
		g.put(snapshot.Nodes, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("node%d.internal", i), Labels: map[string]string{corev1.LabelTopologyZone: fmt.Sprint("zone-", i%2)}},
			Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}},
		})
	}
	for _, namespace := range []string{"a", "b"} {
		g.deployment(namespace, "bystander", 3)
		for i := range 1 + g.IntN(3) {
			g.election(namespace, fmt.Sprintf("shop%s%d", namespace, i))
		}
	}
	g.fill(fillers)
	return g.world
}

func (g *generator) fill(elections int) {
	for i := range elections {
		name := fmt.Sprint("filler", i)
		g.lease("c", name, g.deployment("c", name, 1)[0].Name+uuid, 0)
	}
}

func (g *generator) election(namespace, name string) {
	home := namespace
	if g.IntN(8) == 0 {
		home = "elsewhere"
	}
	pods := g.deployment(home, name, 2+g.IntN(2))
	leader := pods[len(pods)-1]
	holder, age := leader.Name+uuid, []time.Duration{0, 0, time.Hour}[g.IntN(3)]
	switch g.IntN(11) {
	case 0:
		holder = ""
	case 1:
		holder = leader.Name[:len(leader.Name)-5] + "zzzzz" + uuid
	case 2:
		holder = "laptop-of-" + name + uuid
	case 3:
		leader.Spec.Hostname, holder = "host-of-"+name, "host-of-"+name+uuid
	case 4:
		for _, pod := range pods {
			pod.Spec.HostNetwork = true
		}
		holder = leader.Spec.NodeName[:len("node0")+g.IntN(2)*len(".internal")] + uuid
	case 5:
		leader.Status.Phase, leader.Status.Reason = corev1.PodFailed, "Evicted"
	case 6:
		for _, pod := range pods {
			pod.OwnerReferences = nil
		}
		g.objects[snapshot.Deployments] = slices.DeleteFunc(g.objects[snapshot.Deployments], func(d snapshot.Object) bool { return d.GetName() == name })
	case 7:
		g.put(snapshot.ConfigMaps, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: name + "-lock", OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: leader.Name, UID: leader.UID}},
		}})
	case 8:
		at := metav1.NewTime(g.now.Add(-time.Minute))
		g.put(snapshot.Events, &corev1.Event{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, InvolvedObject: corev1.ObjectReference{Kind: "Lease", Namespace: namespace, Name: name},
			Reason: snapshot.ReasonElection, Message: g.deployment(namespace, "rival"+name, 2)[1].Name + uuid + " became leader", FirstTimestamp: at, LastTimestamp: at,
		})
	}
	g.lease(namespace, name, holder, age)
	if namespace == "a" {
		g.questions = append(g.questions, election.Question{Namespace: namespace, Refs: []election.Ref{{Name: name}}})
	}
	if namespace == "a" && home == namespace {
		g.questions = append(g.questions, election.Question{Namespace: namespace, Refs: []election.Ref{{WorkloadKind: snapshot.KindDeployment, Name: name}}})
	}
}

// deployment returns its pods, which may still be changed. Like most dumps, it has no ReplicaSet.
func (g *generator) deployment(namespace, name string, replicas int) (pods []*corev1.Pod) {
	code := func(digits int) string {
		g.serial++
		return utilrand.SafeEncodeString(fmt.Sprintf("%0*d", digits, g.serial))
	}
	hash, created := code(10), metav1.NewTime(g.now.Add(-48*time.Hour))
	for range replicas {
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: namespace, Name: name + "-" + hash + "-" + code(5), UID: types.UID(code(8)), CreationTimestamp: created,
				Labels:          map[string]string{"app": name, appsv1.DefaultDeploymentUniqueLabelKey: hash},
				OwnerReferences: []metav1.OwnerReference{{Kind: snapshot.KindReplicaSet, Name: name + "-" + hash, Controller: ptr.To(true)}},
			},
			Spec:   corev1.PodSpec{NodeName: fmt.Sprintf("node%d.internal", g.IntN(4)), Containers: []corev1.Container{{Name: "main", Image: name}}},
			Status: corev1.PodStatus{Phase: corev1.PodRunning},
		}
		g.put(snapshot.Pods, pod)
		pods = append(pods, pod)
	}
	g.put(snapshot.Deployments, &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, CreationTimestamp: created},
		Spec: appsv1.DeploymentSpec{
			Replicas: ptr.To(int32(replicas)), Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}},
			Template: corev1.PodTemplateSpec{Spec: pods[0].Spec},
		},
	})
	return pods
}

func (g *generator) lease(namespace, name, holder string, age time.Duration) {
	g.put(snapshot.Leases, &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity: &holder, LeaseDurationSeconds: ptr.To[int32](600), LeaseTransitions: ptr.To[int32](1),
			AcquireTime: ptr.To(metav1.NewMicroTime(g.now.Add(-2 * time.Hour))), RenewTime: ptr.To(metav1.NewMicroTime(g.now.Add(-age))),
		},
	})
}
