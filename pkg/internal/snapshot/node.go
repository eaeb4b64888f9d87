package snapshot

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
)

// Node is what elections need to know of a node.
type Node struct {
	Name string
	// Hostname is the label kubernetes.io/hostname, which may differ from Name.
	Hostname string
	Zone     string
	// Version is the kubelet's, such as v1.33.1+k3s1.
	Version string
	// ProductLabels has those of product.NodeLabels that it has.
	ProductLabels []string
	// Cordoned is set if it takes no new pods, as before a drain.
	Cordoned bool
	// Ready is empty if the status was not read, or has no such condition.
	Ready corev1.ConditionStatus
	// ReadySince is when Ready last changed.
	ReadySince time.Time
}

// NotReady reports whether the node is known not to be ready.
func (n *Node) NotReady() bool { return n != nil && n.Ready != "" && n.Ready != corev1.ConditionTrue }

func (s *Snapshot) addNode(in *corev1.Node, brief bool) {
	if brief && s.Nodes[in.Name] != nil {
		return
	}
	node := &Node{
		Name:     in.Name,
		Cordoned: in.Spec.Unschedulable,
		Version:  in.Status.NodeInfo.KubeletVersion,
		Hostname: in.Labels[corev1.LabelHostname],
		Zone:     cmp.Or(in.Labels[corev1.LabelTopologyZone], in.Labels[corev1.LabelFailureDomainBetaZone]),
	}
	for _, label := range product.NodeLabels() {
		if metav1.HasLabel(in.ObjectMeta, label) {
			node.ProductLabels = append(node.ProductLabels, label)
		}
	}
	for _, c := range in.Status.Conditions {
		if c.Type == corev1.NodeReady {
			node.Ready, node.ReadySince = c.Status, c.LastTransitionTime.UTC()
		}
	}
	s.Nodes[in.Name] = node
}
