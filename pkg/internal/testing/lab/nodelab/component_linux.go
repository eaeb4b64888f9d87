package nodelab

import (
	"context"
	"errors"
	"os/exec"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

const rootCAFile = clusterDir + "/ca.crt"

// component is the scheduler or the controller manager.
type component struct {
	name  string
	port  int32
	flags []string
}

func (c *Cluster) allComponents() []component {
	common := []string{"--kubeconfig=" + c.Kubeconfig, "--kube-api-qps=200", "--kube-api-burst=400"}
	return []component{
		{"kube-scheduler", 10259, common},
		{"kube-controller-manager", 10257, slices.Concat(common, []string{
			"--root-ca-file=" + rootCAFile,
			"--node-monitor-grace-period=" + NodeGracePeriod.String(),
			"--node-monitor-period=1s",
			"--flex-volume-plugin-dir=" + root + "/volumes",
		})},
	}
}

// startComponents runs them as plain processes without an election, so that they
// are back at once after a fault.
func (c *Cluster) startComponents() error {
	for _, component := range c.allComponents() {
		flags := slices.Concat(component.flags, []string{"--leader-elect=false", "--secure-port=0"})
		process, err := startDaemon(component.name, exec.Command(c.Binaries.Path(component.name), flags...))
		if err != nil {
			return err
		}
		c.components = append(c.components, process)
	}
	return nil
}

// UseStaticPods moves the scheduler and the controller manager into static pods on
// the nodes, as kubeadm runs them: with an election, and a liveness probe. It does
// not wait for a leader. undo moves them back.
func (c *Cluster) UseStaticPods(ctx context.Context, nodes ...*Node) (undo func() error, err error) {
	for _, component := range c.allComponents() {
		if err := LoadImage(ctx, c.Binaries.Path(component.name), nodes...); err != nil {
			return nil, err
		}
	}
	for _, process := range c.components {
		process.stop()
	}
	c.components = nil
	for _, node := range nodes {
		for _, component := range c.allComponents() {
			err = errors.Join(err, node.AddStaticPod(component.pod(node)))
		}
	}
	return func() (err error) {
		for _, node := range nodes {
			for _, component := range c.allComponents() {
				err = errors.Join(err, node.RemoveStaticPod(component.pod(node)))
			}
		}
		return errors.Join(err, c.startComponents())
	}, err
}

func (c component) pod(node *Node) *corev1.Pod {
	health := corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{
		Scheme: corev1.URISchemeHTTPS, Host: node.IP, Port: intstr.FromInt32(c.port), Path: "/healthz",
	}}
	kubeconfig := node.cluster.Kubeconfig
	delegation := []string{"--authentication-kubeconfig=" + kubeconfig, "--authorization-kubeconfig=" + kubeconfig, "--authentication-skip-lookup"}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: metav1.NamespaceSystem, Name: c.name, Labels: map[string]string{"component": c.name, "tier": "control-plane"},
		},
		Spec: corev1.PodSpec{
			HostNetwork:                   true,
			TerminationGracePeriodSeconds: ptr.To[int64](2),
			Volumes:                       []corev1.Volume{{Name: "cluster", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: clusterDir}}}},
			Containers: []corev1.Container{{
				Name:          c.name,
				Image:         Image(c.name),
				Command:       slices.Concat([]string{c.name, "--leader-elect=true", "--bind-address=" + node.IP}, delegation, c.flags),
				VolumeMounts:  []corev1.VolumeMount{{Name: "cluster", MountPath: clusterDir, ReadOnly: true}},
				StartupProbe:  &corev1.Probe{ProbeHandler: health, PeriodSeconds: 1, FailureThreshold: 120},
				LivenessProbe: &corev1.Probe{ProbeHandler: health, PeriodSeconds: 2, TimeoutSeconds: 3, FailureThreshold: 3},
			}},
		},
	}
}
