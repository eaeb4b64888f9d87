package lab

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
)

// StartControllers runs the real garbage collector and the deployment,
// replicaset and disruption controllers, and those named in more, without an
// election, until the cluster stops. It returns once garbage is being collected.
//
// They act on the whole cluster: they finish the rollout between two fleets of
// one workload, and replace deleted pods with ones that stay Pending. So give
// them a cluster of their own.
func (c *Cluster) StartControllers(ctx context.Context, more ...string) error {
	configMaps := c.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	garbage, err := configMaps.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		GenerateName:    "garbage-",
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "gone", UID: uuid.NewUUID()}},
	}}, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("create a ConfigMap for the garbage collector to find: %w", err)
	}

	manager, err := startChild(childSpec{
		path: c.Binaries.Path(controllerManager),
		args: []string{
			"--kubeconfig=" + c.Kubeconfig,
			"--leader-elect=false",
			"--secure-port=0",
			"--kube-api-qps=200",
			"--kube-api-burst=400",
			"--controllers=" + strings.Join(append([]string{"garbagecollector,deployment,replicaset,disruption"}, more...), ","),
		},
		logPath: c.logPath("controllers"),
	})
	if err != nil {
		return err
	}
	c.onStop(manager.kill)
	return manager.await(ctx, func(ctx context.Context) error {
		_, err := configMaps.Get(ctx, garbage.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return nil
		}
		return errors.Join(errors.New("garbage is not being collected"), err)
	})
}
