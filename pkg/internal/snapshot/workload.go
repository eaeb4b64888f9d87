package snapshot

import (
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// The kinds of workload that are understood. A pod's owner may be of any other.
const (
	KindDeployment  = "Deployment"
	KindReplicaSet  = "ReplicaSet"
	KindStatefulSet = "StatefulSet"
	KindDaemonSet   = "DaemonSet"
)

// WorkloadRef names something that owns pods.
type WorkloadRef struct {
	Kind, Namespace, Name string
}

// IsZero reports whether r names nothing.
func (r WorkloadRef) IsZero() bool { return r.Name == "" }

// String returns r as kubectl takes it, without the namespace: deployment/NAME.
func (r WorkloadRef) String() string {
	if r.IsZero() {
		return ""
	}
	return strings.ToLower(r.Kind) + "/" + r.Name
}

// Workload is a Deployment, ReplicaSet, StatefulSet or DaemonSet.
type Workload struct {
	WorkloadRef
	Owner   WorkloadRef
	Created time.Time
	// Brief is set if only the metadata was read, and the rest is not known.
	Brief    bool
	Selector *metav1.LabelSelector
	// Replicas is how many pods are wanted, and ReadyReplicas how many are ready.
	Replicas, ReadyReplicas int32
	*Template
}

func (s *Snapshot) addWorkload(obj Object, brief bool) {
	w := &Workload{Brief: brief, Owner: controllerOf(obj), Created: obj.GetCreationTimestamp().UTC()}
	set := func(kind string, selector *metav1.LabelSelector, pod *corev1.PodTemplateSpec, replicas, ready int32) {
		w.WorkloadRef = WorkloadRef{Kind: kind, Namespace: obj.GetNamespace(), Name: obj.GetName()}
		w.Selector, w.Replicas, w.ReadyReplicas = selector, replicas, ready
		w.Template = newTemplate(pod.Labels, &pod.Spec)
	}
	switch o := obj.(type) {
	case *appsv1.Deployment:
		set(KindDeployment, o.Spec.Selector, &o.Spec.Template, ptr.Deref(o.Spec.Replicas, 1), o.Status.ReadyReplicas)
	case *appsv1.ReplicaSet:
		set(KindReplicaSet, o.Spec.Selector, &o.Spec.Template, ptr.Deref(o.Spec.Replicas, 1), o.Status.ReadyReplicas)
	case *appsv1.StatefulSet:
		set(KindStatefulSet, o.Spec.Selector, &o.Spec.Template, ptr.Deref(o.Spec.Replicas, 1), o.Status.ReadyReplicas)
	case *appsv1.DaemonSet:
		set(KindDaemonSet, o.Spec.Selector, &o.Spec.Template, o.Status.DesiredNumberScheduled, o.Status.NumberReady)
	}
	if !brief || s.Workloads[w.WorkloadRef] == nil {
		s.Workloads[w.WorkloadRef] = w
	}
}
