package lab

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	clientretry "k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
)

const (
	defaultReplicas    = 3
	appLabel           = "app"
	revisionAnnotation = "deployment.kubernetes.io/revision"
)

// DeploymentOptions describe one revision of a Deployment.
type DeploymentOptions struct {
	// Namespace must exist.
	Namespace string
	Name      string
	// Replicas defaults to 3.
	Replicas int
	// Nodes are used in turn, and created if need be. The default is node-1 to
	// node-3, in zone-a to zone-c.
	Nodes []Node
	// EditTemplate, if set, may change the pod template, which has one container.
	EditTemplate func(*corev1.PodTemplateSpec)
	// Pod says what each replica runs.
	Pod PodOptions
}

// Revision is one ReplicaSet of a Deployment, and its pods.
type Revision struct {
	ReplicaSet string
	Pods       Pods
}

// RunDeployment creates a Deployment, its ReplicaSet and running pods, named and
// labelled as the real controllers would. If the Deployment exists it gains a
// revision and the older pods stay, as in the middle of a rollout. Deleted pods
// are not replaced.
func (c *Cluster) RunDeployment(ctx context.Context, options DeploymentOptions) (Revision, error) {
	options.Replicas = cmp.Or(options.Replicas, defaultReplicas)
	if len(options.Nodes) == 0 {
		options.Nodes = numberedNodes("node", 3)
	}
	revision, err := c.rollOut(ctx, options)
	if err != nil {
		revision.Pods.Stop()
		return Revision{}, fmt.Errorf("run deployment %s/%s: %w", options.Namespace, options.Name, err)
	}
	return revision, nil
}

// rollOut also returns the pods that it started before an error.
func (c *Cluster) rollOut(ctx context.Context, options DeploymentOptions) (Revision, error) {
	deployment, err := c.pauseAtNextRevision(ctx, options)
	if err != nil {
		return Revision{}, err
	}
	replicaSet, err := c.Client.AppsV1().ReplicaSets(options.Namespace).Create(ctx, newReplicaSet(deployment), metav1.CreateOptions{})
	if err != nil {
		return Revision{}, err
	}
	revision := Revision{ReplicaSet: replicaSet.Name}
	for i := range options.Replicas {
		node := options.Nodes[i%len(options.Nodes)]
		if _, err := c.EnsureNode(ctx, node); err != nil {
			return revision, err
		}
		pod, err := c.RunPod(ctx, newReplica(replicaSet, node), options.Pod)
		if err != nil {
			return revision, err
		}
		revision.Pods = append(revision.Pods, pod)
	}
	return revision, c.finishRollout(ctx, deployment, replicaSet)
}

// pauseAtNextRevision creates or updates the Deployment. It is paused so that a
// real deployment controller, if one runs, makes no ReplicaSet of its own.
func (c *Cluster) pauseAtNextRevision(ctx context.Context, options DeploymentOptions) (deployment *appsv1.Deployment, err error) {
	deployments := c.Client.AppsV1().Deployments(options.Namespace)
	err = clientretry.RetryOnConflict(clientretry.DefaultBackoff, func() error {
		existing, err := deployments.Get(ctx, options.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			deployment, err = deployments.Create(ctx, newDeployment(options, 1), metav1.CreateOptions{})
			return err
		}
		if err != nil {
			return err
		}
		previous, _ := strconv.Atoi(existing.Annotations[revisionAnnotation]) // none counts as 0
		next := newDeployment(options, previous+1)
		next.ResourceVersion = existing.ResourceVersion
		deployment, err = deployments.Update(ctx, next, metav1.UpdateOptions{})
		return err
	})
	return deployment, err
}

// finishRollout resumes the Deployment, and writes the statuses that its
// controllers would.
func (c *Cluster) finishRollout(ctx context.Context, deployment *appsv1.Deployment, replicaSet *appsv1.ReplicaSet) error {
	deployments, replicaSets := c.Client.AppsV1().Deployments(deployment.Namespace), c.Client.AppsV1().ReplicaSets(deployment.Namespace)
	const status = `{"status": {"observedGeneration": %d, "replicas": %[2]d, "readyReplicas": %[2]d, "availableReplicas": %[2]d, %q: %d}}`
	replicas := *replicaSet.Spec.Replicas

	patch := fmt.Appendf(nil, status, replicaSet.Generation, replicas, "fullyLabeledReplicas", replicas)
	if _, err := replicaSets.Patch(ctx, replicaSet.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status"); err != nil {
		return err
	}
	resumed, err := deployments.Patch(ctx, deployment.Name, types.MergePatchType, []byte(`{"spec": {"paused": false}}`), metav1.PatchOptions{})
	if err != nil {
		return err
	}
	patch = fmt.Appendf(nil, status, resumed.Generation, deployment.Status.Replicas+replicas, "updatedReplicas", replicas)
	_, err = deployments.Patch(ctx, deployment.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	return err
}

func newDeployment(options DeploymentOptions, revision int) *appsv1.Deployment {
	labels := func() map[string]string { return map[string]string{appLabel: options.Name} }
	template := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: labels()},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{
			Name:  "manager",
			Image: fmt.Sprintf("%s:v%d", options.Name, revision),
		}}},
	}
	if options.EditTemplate != nil {
		options.EditTemplate(&template)
	}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{
			Name:        options.Name,
			Labels:      labels(),
			Annotations: map[string]string{revisionAnnotation: strconv.Itoa(revision)},
		},
		Spec: appsv1.DeploymentSpec{
			Paused:   true,
			Replicas: ptr.To(int32(options.Replicas)),
			Selector: &metav1.LabelSelector{MatchLabels: labels()},
			Template: template,
		},
	}
}

func newReplicaSet(deployment *appsv1.Deployment) *appsv1.ReplicaSet {
	// A real hash is a 32-bit number in this encoding.
	hash := rand.SafeEncodeString(strconv.FormatInt(rand.Int63nRange(1e9, 1<<32), 10))
	template, selector := deployment.Spec.Template.DeepCopy(), deployment.Spec.Selector.DeepCopy()
	template.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = hash
	selector.MatchLabels[appsv1.DefaultDeploymentUniqueLabelKey] = hash
	return &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Name:            deployment.Name + "-" + hash,
			Labels:          template.Labels,
			Annotations:     deployment.Annotations,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(deployment, appsv1.SchemeGroupVersion.WithKind("Deployment"))},
		},
		Spec: appsv1.ReplicaSetSpec{Replicas: deployment.Spec.Replicas, Selector: selector, Template: *template},
	}
}

func newReplica(replicaSet *appsv1.ReplicaSet, node Node) *corev1.Pod {
	template := replicaSet.Spec.Template.DeepCopy()
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace, pod.GenerateName = replicaSet.Namespace, replicaSet.Name+"-"
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(replicaSet, appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))}
	pod.Spec.NodeName = node.Name
	return pod
}
