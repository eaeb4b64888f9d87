package snapshot

import (
	"cmp"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Resources returns every Resource that a snapshot can hold, by name.
func Resources() []Resource { return slices.Sorted(maps.Keys(kinds)) }

// Objects is the inverse of Add: adding the result to an empty snapshot gives the
// same objects. They hold only what the snapshot does, have their kinds set, and
// are ordered by kind, namespace and name.
func (s *Snapshot) Objects() []Object {
	var objects []Object
	add := func(r Resource, obj Object) {
		obj.GetObjectKind().SetGroupVersionKind(r.GroupVersionKind())
		objects = append(objects, obj)
	}
	for key, reading := range s.Locks {
		if trimmed := lock.Trim(reading.Locks[0].Object); trimmed != nil {
			add(ResourceOf(key.Kind), trimmed)
		}
	}
	addEach(s.Pods, add)
	addEach(s.Nodes, add)
	addEach(s.Workloads, add)
	addCopies(LeaseCandidates, s.Candidates, add)
	addEach(s.Events, add)
	addEach(s.ProbeFailures, add)
	addCopies(Services, s.Services, add)
	addCopies(EndpointSlices, s.Slices, add)
	addEach(s.Roles, add)
	addEach(s.Bindings, add)
	for name, labels := range s.NamespaceLabels {
		add(Namespaces, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}})
	}
	for key, created := range s.EmptyConfigMaps {
		add(ConfigMaps, &corev1.ConfigMap{ObjectMeta: objectMeta(key, created, WorkloadRef{})})
	}
	for config, hooks := range s.Webhooks {
		add(config.Resource, config.object(hooks))
	}
	for access, allowed := range s.Allowed {
		add(AccessReviews, access.object(allowed))
	}
	slices.SortFunc(objects, func(a, b Object) int {
		return cmp.Or(
			cmp.Compare(a.GetObjectKind().GroupVersionKind().Kind, b.GetObjectKind().GroupVersionKind().Kind),
			cmp.Compare(a.GetNamespace(), b.GetNamespace()),
			cmp.Compare(a.GetName(), b.GetName()),
		)
	})
	return objects
}

// reversible is a part of a snapshot that can turn back into the object that it was made from.
type reversible interface{ object() (Resource, Object) }

func addEach[K comparable, V reversible](items map[K]V, add func(Resource, Object)) {
	for _, item := range items {
		add(item.object())
	}
}

func addCopies[T interface {
	Object
	DeepCopy() T
}](r Resource, objects map[Key]T, add func(Resource, Object)) {
	for _, obj := range objects {
		add(r, obj.DeepCopy())
	}
}

func named(key Key) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}
}

func objectMeta(key Key, created time.Time, owner WorkloadRef) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, CreationTimestamp: metav1.NewTime(created)}
	if !owner.IsZero() {
		version := ResourceOf(owner.Kind).GroupVersionKind().GroupVersion().String()
		meta.OwnerReferences = []metav1.OwnerReference{{APIVersion: version, Kind: owner.Kind, Name: owner.Name, Controller: ptr.To(true)}}
	}
	return meta
}

func (t *Template) spec() corev1.PodSpec {
	spec := corev1.PodSpec{ServiceAccountName: t.ServiceAccount, HostNetwork: t.HostNetwork}
	if t.RunsOnce {
		spec.RestartPolicy = corev1.RestartPolicyNever
	}
	for _, c := range t.Containers {
		container := corev1.Container{Name: c.Name, Image: c.Image}
		for _, f := range c.Flags {
			container.Args = append(container.Args, "--"+f.Name+"="+f.Value)
		}
		if c.Driver != "" {
			container.Args = append(container.Args, "--drivername="+c.Driver)
		}
		spec.Containers = append(spec.Containers, container)
	}
	return spec
}

func (p *Pod) object() (Resource, Object) {
	pod := &corev1.Pod{
		ObjectMeta: objectMeta(p.Key, p.Created, p.Owner),
		Spec:       p.spec(),
		Status:     corev1.PodStatus{Phase: p.Phase, Reason: p.Reason, PodIP: p.IP},
	}
	pod.UID, pod.Labels, pod.Spec.NodeName, pod.Spec.Hostname = p.UID, p.Labels, p.Node, p.Hostname
	if p.VolumeClaim != "" {
		claim := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: p.VolumeClaim}
		pod.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: claim}}}
	}
	if p.Terminating() {
		pod.DeletionTimestamp = ptr.To(metav1.NewTime(p.Deadline))
	}
	if p.Ready || p.Unready {
		ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.NewTime(p.ReadySince)}
		if p.Ready {
			ready.Status = corev1.ConditionTrue
		}
		pod.Status.Conditions = append(pod.Status.Conditions, ready)
	}
	if p.Collected {
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: byGarbageCollector})
	}
	for _, c := range p.Statuses {
		status := corev1.ContainerStatus{Name: c.Name, RestartCount: c.Restarts, Ready: p.Ready} // Only the pod's readiness is kept.
		if !c.Started.IsZero() {
			status.State.Running = &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(c.Started)}
		}
		if c.Waiting != "" {
			status.State.Waiting = &corev1.ContainerStateWaiting{Reason: c.Waiting}
		}
		if e := c.LastExit; e != nil {
			status.LastTerminationState.Terminated = e.state()
		}
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, status)
	}
	return Pods, pod
}

func (n *Node) object() (Resource, Object) {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.Name}}
	for key, value := range map[string]string{corev1.LabelHostname: n.Hostname, corev1.LabelTopologyZone: n.Zone} {
		if value != "" {
			metav1.SetMetaDataLabel(&node.ObjectMeta, key, value)
		}
	}
	node.Spec.Unschedulable, node.Status.NodeInfo.KubeletVersion = n.Cordoned, n.Version
	for _, label := range n.ProductLabels {
		metav1.SetMetaDataLabel(&node.ObjectMeta, label, "true")
	}
	if n.Ready != "" {
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: n.Ready, LastTransitionTime: metav1.NewTime(n.ReadySince)}}
	}
	return Nodes, node
}

func (w *Workload) object() (Resource, Object) {
	meta := objectMeta(Key{Namespace: w.Namespace, Name: w.Name}, w.Created, w.Owner)
	pod := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: w.Labels}, Spec: w.spec()}
	switch w.Kind {
	case KindDeployment:
		return Deployments, &appsv1.Deployment{
			ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Replicas: ptr.To(w.Replicas), Selector: w.Selector, Template: pod},
			Status: appsv1.DeploymentStatus{ReadyReplicas: w.ReadyReplicas},
		}
	case KindReplicaSet:
		return ReplicaSets, &appsv1.ReplicaSet{
			ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{Replicas: ptr.To(w.Replicas), Selector: w.Selector, Template: pod},
			Status: appsv1.ReplicaSetStatus{ReadyReplicas: w.ReadyReplicas},
		}
	case KindStatefulSet:
		return StatefulSets, &appsv1.StatefulSet{
			ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{Replicas: ptr.To(w.Replicas), Selector: w.Selector, Template: pod},
			Status: appsv1.StatefulSetStatus{ReadyReplicas: w.ReadyReplicas},
		}
	}
	return DaemonSets, &appsv1.DaemonSet{
		ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{Selector: w.Selector, Template: pod},
		Status: appsv1.DaemonSetStatus{DesiredNumberScheduled: w.Replicas, NumberReady: w.ReadyReplicas},
	}
}

func (e *Event) object() (Resource, Object) {
	event := &corev1.Event{
		ObjectMeta:     named(e.Key),
		InvolvedObject: corev1.ObjectReference{Kind: string(e.Lock.Kind), Namespace: e.Lock.Namespace, Name: e.Lock.Name},
		Reason:         e.Reason, Message: e.Message, Count: e.Count,
		FirstTimestamp: metav1.NewTime(e.First), LastTimestamp: metav1.NewTime(e.Last),
	}
	if e.ByElect {
		event.ReportingController = ReportedByElect
	}
	return Events, event
}
