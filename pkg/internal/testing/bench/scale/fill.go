package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	utilrand "k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// size is a cluster's, as its number of namespaces.
type size int

const (
	small size = 5
	tenth size = 50
	full  size = 500

	// For each namespace:
	nodesEach, appsEach, replicas, configMapsEach, leasesEach = 10, 20, 3, 20, 4
)

func (s size) String() string {
	n := int(s)
	return fmt.Sprintf("%d nodes, %d namespaces, %d pods, %d ConfigMaps of 16 KiB, %d Lease and %d ConfigMap elections",
		n*nodesEach, n, n*appsEach*replicas, n*configMapsEach, n*leasesEach, n*2/5)
}

func namespaceName(i int) string { return fmt.Sprintf("team-%03d", i) }
func appName(i int) string       { return fmt.Sprintf("app-%02d", i) }
func nodeName(i int) string      { return fmt.Sprintf("node-%04d", i) }

// term outlasts the benchmark, since nothing renews.
const term = 24 * time.Hour

func (b bench) fill(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for i := range int(b.size) {
		group.Go(func() error { return b.fillNamespace(ctx, i) })
	}
	return group.Wait()
}

func (b bench) fillNamespace(ctx context.Context, n int) error {
	namespace := namespaceName(n)
	if err := b.EnsureNamespace(ctx, namespace); err != nil {
		return err
	}
	for i := range nodesEach {
		if err := b.addNode(ctx, n*nodesEach+i); err != nil {
			return err
		}
	}
	for i := range configMapsEach {
		var text strings.Builder
		for text.Len() < 16<<10 {
			text.WriteString(rand.Text())
		}
		cm := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: appName(i) + "-settings"}, Data: map[string]string{"settings": text.String()[:16<<10]}}
		if _, err := b.Client.CoreV1().ConfigMaps(namespace).Create(ctx, cm, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	for i := range appsEach {
		var kind lock.Kind
		if i < leasesEach {
			kind = lock.Lease
		} else if i == leasesEach && n%5 < 2 {
			kind = lock.ConfigMap
		}
		if err := b.addApp(ctx, namespace, appName(i), (n*appsEach+i)*replicas, kind); err != nil {
			return err
		}
	}
	return nil
}

func (b bench) addNode(ctx context.Context, i int) error {
	name, now := nodeName(i), metav1.NowMicro()
	node, err := b.Client.CoreV1().Nodes().Create(ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name, corev1.LabelTopologyZone: fmt.Sprintf("zone-%d", i%3)}},
		Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	_, err = b.Client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Create(ctx, &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Name: name, OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: name, UID: node.UID}}},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: &name, LeaseDurationSeconds: ptr.To(int32(40)), RenewTime: &now},
	}, metav1.CreateOptions{})
	return err
}

// addApp creates the pods of one Deployment, and its lock if kind is set.
func (b bench) addApp(ctx context.Context, namespace, app string, firstPod int, kind lock.Kind) error {
	hash, owner := utilrand.String(10), types.UID(uuid.NewString())
	var pod *corev1.Pod
	for i := range replicas {
		var err error
		pod, err = b.Client.CoreV1().Pods(namespace).Create(ctx, b.enlarged(&corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				GenerateName:    app + "-" + hash + "-",
				Labels:          map[string]string{"app": app, appsv1.DefaultDeploymentUniqueLabelKey: hash},
				OwnerReferences: []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: app + "-" + hash, UID: owner, Controller: ptr.To(true)}},
			},
			Spec: corev1.PodSpec{NodeName: nodeName((firstPod + i) % (int(b.size) * nodesEach)), Containers: []corev1.Container{{
				Name: "main", Image: app + ":1.0", Args: []string{"--metrics-addr=:8080", "--log-level=info"},
				Env:            []corev1.EnvVar{{Name: "POD_NAME", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.name"}}}},
				ReadinessProbe: &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/readyz", Port: intstr.FromInt32(8081)}}},
			}}},
		}), metav1.CreateOptions{})
		if err == nil && kind != "" {
			pod.Status.Phase, pod.Status.Conditions = corev1.PodRunning, []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
			_, err = b.Client.CoreV1().Pods(namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
		}
		if err != nil {
			return err
		}
	}

	record := lock.Record{Holder: pod.Name + "_" + uuid.NewString(), Duration: term, AcquireTime: time.Now().Add(-time.Hour), RenewTime: time.Now()}
	meta := metav1.ObjectMeta{Name: app + "-" + namespace}
	switch kind {
	case lock.Lease:
		obj, err := lock.Init(&coordinationv1.Lease{ObjectMeta: meta}, record)
		if lease, ok := obj.(*coordinationv1.Lease); ok {
			_, err = b.Client.CoordinationV1().Leases(namespace).Create(ctx, lease, metav1.CreateOptions{})
		}
		return err
	case lock.ConfigMap:
		obj, err := lock.Init(&corev1.ConfigMap{ObjectMeta: meta}, record)
		if cm, ok := obj.(*corev1.ConfigMap); ok {
			_, err = b.Client.CoreV1().ConfigMaps(namespace).Create(ctx, cm, metav1.CreateOptions{})
		}
		return err
	default:
		return nil
	}
}
