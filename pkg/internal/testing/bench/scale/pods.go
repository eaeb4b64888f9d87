package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// enlarged adds what makes real pods large: a sidecar, variables, volumes and annotations.
// The API server adds about as much again, as managedFields.
func (b bench) enlarged(pod *corev1.Pod) *corev1.Pod {
	if !b.largePods {
		return pod
	}
	pod.Annotations = map[string]string{"checksum/config": rand.Text() + rand.Text(), "proxy.example.com/status": strings.Repeat(`{"volume":"certificates"},`, 20)}
	pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: "proxy", Image: "proxy:1.0", Args: []string{"sidecar", "--log-level=info"}})
	for i := range 4 {
		name := fmt.Sprint("settings-", i)
		source := &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}}
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{ConfigMap: source}})
	}
	for i := range pod.Spec.Containers {
		c := &pod.Spec.Containers[i]
		for _, volume := range pod.Spec.Volumes {
			c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: volume.Name, MountPath: "/etc/" + volume.Name})
		}
		for n := range 21 {
			c.Env = append(c.Env, corev1.EnvVar{Name: fmt.Sprint("SERVICE_ADDRESS_", n), Value: fmt.Sprintf("https://%s.team.svc.cluster.local:8443/v1", appName(n))})
		}
	}
	return pod
}

func (b bench) describePods(ctx context.Context) error {
	pods, err := b.Client.CoreV1().Pods(namespaceName(0)).List(ctx, metav1.ListOptions{Limit: 1})
	if err == nil {
		fmt.Printf("A pod is %.1f KiB as protobuf.\n\n", float64(pods.Items[0].Size())/1024)
	}
	return err
}
