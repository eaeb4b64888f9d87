package lab

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Node is a place for pods. Nodes are shared by all users of a cluster, so a
// test that changes one should choose a name of its own.
type Node struct {
	Name string
	Zone string
}

// numberedNodes returns prefix-1 in zone-a, prefix-2 in zone-b, and so on
// through three zones.
func numberedNodes(prefix string, count int) []Node {
	nodes := make([]Node, count)
	for i := range nodes {
		nodes[i] = Node{Name: fmt.Sprintf("%s-%d", prefix, i+1), Zone: fmt.Sprintf("zone-%c", 'a'+i%3)}
	}
	return nodes
}

// EnsureNode returns the Node object, which it creates, Ready, unless it exists.
func (c *Cluster) EnsureNode(ctx context.Context, node Node) (*corev1.Node, error) {
	now := metav1.Now()
	object := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: node.Name, Labels: map[string]string{corev1.LabelHostname: node.Name}},
		Status: corev1.NodeStatus{
			Addresses:       []corev1.NodeAddress{{Type: corev1.NodeHostName, Address: node.Name}, {Type: corev1.NodeInternalIP, Address: loopback}},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: int32(c.kubelet.port)}},
			Conditions: []corev1.NodeCondition{{
				Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady",
				LastHeartbeatTime: now, LastTransitionTime: now,
			}},
		},
	}
	if node.Zone != "" {
		object.Labels[corev1.LabelTopologyZone] = node.Zone
	}
	object, err := c.Client.CoreV1().Nodes().Create(ctx, object, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		object, err = c.Client.CoreV1().Nodes().Get(ctx, node.Name, metav1.GetOptions{})
	}
	if err != nil {
		return nil, fmt.Errorf("create node %s: %w", node.Name, err)
	}
	return object, nil
}
