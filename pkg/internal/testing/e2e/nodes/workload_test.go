//go:build nodes

package nodes

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/nodelab"
)

// cart names the Deployment, its Lease and its RBAC objects.
const cart = "cart"

const leaseDuration = 8 * time.Second

// workload is a Deployment of the command replica.
type workload struct {
	library string
	flags   []string
	// sidecar makes the elector an init container with restartPolicy Always.
	sidecar bool
}

// deployment has one replica, on firstNode if that takes pods.
func (w workload) deployment(workDir, firstNode string) *appsv1.Deployment {
	labels := map[string]string{"app": cart}
	pod := corev1.PodSpec{
		ServiceAccountName:            cart,
		TerminationGracePeriodSeconds: ptr.To[int64](10),
		Containers:                    []corev1.Container{w.container()},
		Volumes: []corev1.Volume{
			{Name: "work", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: workDir}}},
			{Name: "scratch", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{SizeLimit: ptr.To(resource.MustParse("1Mi"))}}},
		},
		Affinity: &corev1.Affinity{
			NodeAffinity: &corev1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{
				Weight: 100,
				Preference: corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{
					{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{firstNode}},
				}},
			}}},
			PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{
				TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: labels},
			}}},
		},
	}
	if w.sidecar {
		pod.InitContainers = pod.Containers
		pod.InitContainers[0].RestartPolicy = ptr.To(corev1.ContainerRestartPolicyAlways)
		pod.Containers = []corev1.Container{{Name: "main", Image: nodelab.Image("busybox")}}
	}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: cart},
		Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: pod},
		},
	}
}

func (w workload) container() corev1.Container {
	field := func(name, path string) corev1.EnvVar {
		return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: path}}}
	}
	health := corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromInt32(8081)}}
	return corev1.Container{
		Name:    "manager",
		Image:   nodelab.Image("replica"),
		Command: []string{"replica"},
		Args: append([]string{
			"--library=" + w.library, "--pod=$(POD_NAME)", "--work=/work", "--leader-elect", "--leader-election-id=" + cart,
			"--lease-duration=" + leaseDuration.String(), "--renew-deadline=5s", "--retry-period=1s",
		}, w.flags...),
		Env: []corev1.EnvVar{
			field("POD_NAME", "metadata.name"), field("POD_NAMESPACE", "metadata.namespace"),
			field("POD_IP", "status.podIP"), field("NODE_NAME", "spec.nodeName"),
		},
		VolumeMounts: []corev1.VolumeMount{{Name: "work", MountPath: "/work"}, {Name: "scratch", MountPath: "/scratch"}},
		// Neither a pause nor a busy machine fails it, but only an order.
		LivenessProbe: &corev1.Probe{ProbeHandler: health, InitialDelaySeconds: 3, PeriodSeconds: 2, TimeoutSeconds: 30, FailureThreshold: 2},
	}
}

func role() *rbacv1.Role {
	return &rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Name: cart}, Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{"coordination.k8s.io"}, Resources: []string{"leases"}, Verbs: []string{"get", "list", "watch", "create", "update"}},
		{APIGroups: []string{""}, Resources: []string{"events"}, Verbs: []string{"create", "patch"}},
	}}
}

func roleBinding() *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: cart},
		RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: cart},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: cart}},
	}
}
