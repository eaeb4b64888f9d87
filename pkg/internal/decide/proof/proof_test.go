package proof

import (
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

const uuid = "849ca9f0-2f3a-4a3c-acc8-120da8e64adb"

// scene is a leader that took its lock at second 1.5 of its container's run, renewed it
// at second 100.5, and crashed at second 101.
type scene struct {
	lease        *coordinationv1.Lease
	pod, current *corev1.Pod
	node         *snapshot.Node
	stamp, now   float64
	others       []*corev1.Pod
	namesakes    Namesakes
}

func at(seconds float64) time.Time {
	return time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC).Add(time.Duration(seconds * float64(time.Second)))
}

func exit(reason string, started, finished float64) corev1.ContainerState {
	return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: reason, StartedAt: metav1.NewTime(at(started)), FinishedAt: metav1.NewTime(at(finished))}}
}

func running(since float64) corev1.ContainerState {
	return corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(at(since))}}
}

func newScene() *scene {
	return &scene{
		lease: &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "cart", CreationTimestamp: metav1.NewTime(at(-1000))},
			Spec: coordinationv1.LeaseSpec{
				HolderIdentity: ptr.To("cart-0_" + uuid), LeaseDurationSeconds: ptr.To[int32](15),
				AcquireTime: &metav1.MicroTime{Time: at(1.5)}, RenewTime: &metav1.MicroTime{Time: at(100.5)},
			},
		},
		pod: &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: "shop", Name: "cart-0", UID: "1", CreationTimestamp: metav1.NewTime(at(0)), OwnerReferences: []metav1.OwnerReference{{Kind: "ReplicaSet"}},
			},
			Spec:   corev1.PodSpec{NodeName: "node-1", Containers: []corev1.Container{{Name: "app", Args: []string{"--leader-elect"}}}},
			Status: corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{{Name: "app", State: exit("Error", 0, 101)}}},
		},
		node: &snapshot.Node{Ready: corev1.ConditionTrue}, stamp: 100, now: 102,
	}
}

func (s *scene) judge() error {
	read := func(pod *corev1.Pod) *snapshot.Pod {
		if pod == nil {
			return nil
		}
		snap := snapshot.New()
		snap.Add(pod, snapshot.Origin{})
		return snap.Pods[snapshot.KeyOf(pod)]
	}
	l := lock.Decode(s.lease)[0]
	l.Stamp = at(s.stamp)
	for _, pod := range append(s.others, s.pod) {
		if pod != nil && MayUseName(l, read(pod)) {
			s.namesakes.Pods = append(s.namesakes.Pods, read(pod))
		}
	}
	_, err := Ended(l, Report{Pod: read(s.pod), Current: read(s.current), Node: s.node, Now: at(s.now), Namesakes: s.namesakes})
	return err
}

type edit = func(*scene)

func state(now corev1.ContainerState) edit {
	return func(s *scene) { s.pod.Status.ContainerStatuses[0].State = now }
}

func restartedAt(second float64) edit {
	return func(s *scene) {
		status := &s.pod.Status.ContainerStatuses[0]
		status.LastTerminationState, status.State = status.State, running(second)
	}
}

func holder(identity string) edit { return func(s *scene) { s.lease.Spec.HolderIdentity = &identity } }

func beside(name string, now corev1.ContainerState, args ...string) edit {
	return func(s *scene) {
		s.pod.Spec.Containers = append(s.pod.Spec.Containers, corev1.Container{Name: name, Args: args})
		s.pod.Status.ContainerStatuses = append(s.pod.Status.ContainerStatuses, corev1.ContainerStatus{Name: name, State: now})
	}
}

func createdAt(second float64) edit {
	return func(s *scene) { s.pod.CreationTimestamp.Time = at(second) }
}

func acquiredAt(second float64) edit {
	return func(s *scene) { s.lease.Spec.AcquireTime.Time = at(second) }
}

func replacedAt(second float64) edit {
	return func(s *scene) {
		s.current = s.pod.DeepCopy()
		s.current.UID, s.current.CreationTimestamp.Time, s.current.Status = "2", at(second), corev1.PodStatus{}
	}
}

// namesake adds a running copy of the pod.
func namesake(namespace, name, node string) edit {
	return func(s *scene) {
		other := s.pod.DeepCopy()
		other.Namespace, other.Name, other.Spec.NodeName, other.Status.ContainerStatuses[0].State = namespace, name, node, running(0)
		s.others = append(s.others, other)
	}
}

// debugCopy adds a running copy of the pod, as kubectl debug makes it.
func debugCopy(s *scene) {
	namesake("shop", "debug", "node-1")(s)
	s.others[0].Labels, s.others[0].OwnerReferences = nil, nil
}

// namesakeEnded gives the first namesake the status of a pod that ended before the term.
func namesakeEnded(conditions ...corev1.PodCondition) edit {
	return func(s *scene) {
		status := &s.others[0].Status
		status.Phase, status.Conditions, status.ContainerStatuses[0].State = corev1.PodFailed, conditions, exit("Error", 0, 1)
	}
}

// otherLease adds a Lease of the same name to the namespace "other".
func otherLease(created, renewed float64) edit {
	return func(s *scene) {
		other := s.lease.DeepCopy()
		other.Namespace, other.CreationTimestamp.Time, other.Spec.RenewTime.Time = "other", at(created), at(renewed)
		s.namesakes.Leases = lock.Decode(other)
	}
}

func hidden(s *scene)    { s.namesakes.Hidden = true }
func finished(s *scene)  { s.pod.Status.Phase = corev1.PodFailed }
func elsewhere(s *scene) { s.pod.Namespace = "other" }

func stateful(s *scene) {
	s.pod.OwnerReferences[0].Kind, s.pod.Spec.Hostname = "StatefulSet", s.pod.Name
}

func static(s *scene) {
	s.pod.Spec.Containers[0].Name, s.pod.Status.ContainerStatuses[0].Name = "cart", "cart"
	s.pod.Name, s.pod.OwnerReferences[0].Kind, s.pod.Labels = "cart-node-1", "Node", map[string]string{"component": "cart"}
	holder("node-1_" + uuid)(s)
}

func TestEnded(t *testing.T) {
	tie, stable := state(exit("Error", 0, 100)), holder("cart-0")
	young := []edit{stateful, createdAt(90), state(exit("Error", 91, 101)), acquiredAt(95)}
	ownLeases, twin := otherLease(0, 100), namesake("other", "cart-0", "node-2")
	collected := corev1.PodCondition{Reason: "DeletionByPodGC"}
	const unreported, another = "has not reported", "may be another pod"

	for name, test := range map[string]struct {
		edits []edit
		// want is in the reason against a proof; empty for a proof.
		want string
	}{
		"a crash":                           {nil, ""},
		"a restart":                         {[]edit{restartedAt(101)}, ""},
		"it led in the second of its start": {[]edit{state(exit("Error", 1, 101))}, ""},
		"it runs":                           {[]edit{state(running(0))}, unreported},
		"an earlier run has ended":          {[]edit{state(exit("Error", 0, 99)), stable}, unreported},
		"a later run has ended":             {[]edit{state(exit("Error", 50, 101))}, unreported},
		"the kubelet lost track":            {[]edit{state(exit("ContainerStatusUnknown", 0, 101)), finished}, unreported},
		"no pod":                            {[]edit{func(s *scene) { s.pod = nil }}, "not found"},
		"a newer status takes it back":      {[]edit{func(s *scene) { s.current = s.pod.DeepCopy(); s.current.Status = corev1.PodStatus{} }}, unreported},

		"a tie, with a UUID":            {[]edit{tie}, ""},
		"a tie, and a run in that time": {[]edit{tie, restartedAt(100)}, unreported},
		"a tie with the term's start":   {[]edit{tie, acquiredAt(100.4)}, unreported},
		"a tie, with a stable identity": {[]edit{tie, stable}, unreported},
		"a tie, with a fixed suffix":    {[]edit{tie, holder("cart-0_shop")}, unreported},
		"a tie, with the pod's UID":     {[]edit{tie, func(s *scene) { s.pod.UID = uuid }}, unreported},
		"a tie, and the pod has ended":  {[]edit{tie, stable, finished}, ""},
		"a tie, and its name is reused": {[]edit{tie, stable, finished, stateful}, unreported},
		"a term passed on to this run":  {[]edit{state(exit("Error", 50, 101)), stable}, ""},

		"beside a known sidecar":    {[]edit{beside("istio-proxy", running(0))}, ""},
		"only the sidecar ended":    {[]edit{state(running(0)), beside("istio-proxy", exit("Error", 0, 101))}, unreported},
		"beside another container":  {[]edit{beside("worker", running(0))}, "not certain which"},
		"a sidecar that elects":     {[]edit{beside("istio-proxy", running(0), "--leader-elect")}, "not certain which"},
		"all containers have ended": {[]edit{beside("worker", exit("Completed", 0, 90)), finished}, ""},
		"they may start again":      {[]edit{beside("worker", exit("Completed", 0, 101))}, "not certain which"},
		"a phase without exits":     {[]edit{state(running(0)), finished}, unreported},
		"a debug container":         {[]edit{func(s *scene) { s.pod.Spec.EphemeralContainers = make([]corev1.EphemeralContainer, 1) }}, "ephemeral"},
		"the garbage collector":     {[]edit{finished, func(s *scene) { s.pod.Status.Conditions = []corev1.PodCondition{{Reason: "DeletionByPodGC"}} }}, "garbage collector"},
		"a node that is not ready":  {[]edit{func(s *scene) { s.node.Ready = corev1.ConditionUnknown }}, "not ready"},
		"a node that is unreadable": {[]edit{func(s *scene) { s.node = nil }}, "cannot be read"},

		"a slow clock":              {[]edit{func(s *scene) { s.stamp = 104 }}, "clock is behind"},
		"a fast clock":              {[]edit{func(s *scene) { s.stamp, s.now = 40, 42 }}, ""},
		"a clock that was set back": {[]edit{restartedAt(40)}, unreported},
		"an exit in the future":     {[]edit{state(exit("Error", 0, 200))}, unreported},

		"another pod's identity":           {[]edit{holder("cart-1_" + uuid)}, "for certain"},
		"a node's name":                    {[]edit{holder("node-1_" + uuid)}, "for certain"},
		"another namespace":                {[]edit{elsewhere}, ""},
		"a StatefulSet":                    {[]edit{stateful}, ""},
		"of another namespace":             {[]edit{stateful, elsewhere}, "for certain"},
		"with a fast clock":                {[]edit{stateful, func(s *scene) { s.stamp, s.now = 40, 42 }}, another},
		"its predecessor led":              {[]edit{stateful, stable, createdAt(50), state(exit("Error", 51, 101))}, another},
		"its predecessor can still log in": {young, another},
		"and has made the Lease again":     {append(young[:4:4], func(s *scene) { s.lease.CreationTimestamp.Time = at(95) }), another},
		"with a kubeconfig":                {[]edit{stateful, func(s *scene) { s.pod.Spec.Containers[0].Args[0] += " --kubeconfig=/x" }}, another},
		"its replacement came later":       {[]edit{stateful, finished, replacedAt(102)}, ""},
		"its replacement may have renewed": {[]edit{stateful, finished, replacedAt(100)}, another},

		"a copy of the leader's pod":      {[]edit{elsewhere, namesake("shop", "cart-0", "node-2")}, "may be pod shop/cart-0"},
		"a namesake may share the Lease":  {[]edit{stateful, namesake("other", "cart-0", "node-2")}, "may be pod other/cart-0"},
		"a namesake with its own Lease":   {[]edit{stateful, ownLeases, namesake("other", "cart-0", "node-2")}, ""},
		"whose Lease is left over":        {[]edit{stateful, otherLease(0, 50), twin}, "may be pod other/cart-0"},
		"whose Lease was just restored":   {[]edit{stateful, otherLease(99, 95), twin}, "may be pod other/cart-0"},
		"a pod that has its own Lease":    {[]edit{elsewhere, ownLeases}, "its own namespace"},
		"a copy with its host name":       {[]edit{stateful, debugCopy}, "may be pod shop/debug"},
		"a copy of a static pod":          {[]edit{static, debugCopy}, "may be pod shop/debug"},
		"a copy with its own host name":   {[]edit{debugCopy}, ""},
		"a copy that has ended":           {[]edit{stateful, debugCopy, namesakeEnded()}, ""},
		"a copy that was collected":       {[]edit{stateful, debugCopy, namesakeEnded(collected)}, "may be pod shop/debug"},
		"a random name that was restored": {[]edit{finished, replacedAt(100)}, another},
		"a random name, and no rights":    {[]edit{hidden}, ""},
		"a usual name, and no rights":     {[]edit{stateful, hidden}, "cannot be listed"},
		"elsewhere, and no rights":        {[]edit{elsewhere, hidden}, "cannot be listed"},
		"a static pod beside its standby": {[]edit{static, namesake("shop", "cart-node-2", "node-2")}, ""},
		"two nodes with one short name":   {[]edit{static, namesake("shop", "cart-node-1.b", "node-1.b")}, "may be pod shop/cart-node-1.b"},
		"one of which was shut down":      {[]edit{static, namesake("shop", "cart-node-1.b", "node-1.b"), namesakeEnded()}, "may be pod shop/cart-node-1.b"},

		"a static pod":              {[]edit{static, createdAt(50)}, ""},
		"on another node":           {[]edit{static, holder("node-2_" + uuid)}, "for certain"},
		"of another component":      {[]edit{static, func(s *scene) { s.pod.Labels["component"] = "etcd" }}, "for certain"},
		"that came during the term": {[]edit{static, holder("node-1"), state(exit("Error", 50, 101))}, unreported},
	} {
		s := newScene()
		for _, edit := range test.edits {
			edit(s)
		}
		if err := s.judge(); (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", name, err, test.want)
		}
	}
}
