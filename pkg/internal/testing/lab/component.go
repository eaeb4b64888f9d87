package lab

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
)

const controllerManager = "kube-controller-manager"

// ComponentOptions describe electing replicas of a control-plane component. The
// zero value is two kube-controller-managers with their usual lock.
type ComponentOptions struct {
	// Name defaults to kube-controller-manager. kube-scheduler works too.
	Name string
	// Binary defaults to the program of that name in the cluster's Binaries.
	Binary string
	// Flags follow the lab's own, and so override them. Versions before 1.24
	// need --port=0.
	Flags []string
	// Namespace holds both the lock and the pods. It defaults to kube-system.
	Namespace string
	// Lock defaults to Name.
	Lock string
	// Kind defaults to Lease. The others need an old Binary.
	Kind LockKind
	// Timings default to FastTimings.
	Timings Timings
	// Nodes get one replica each. The default is cp-1 and cp-2.
	Nodes []Node
	// Terms is as in FleetOptions.
	Terms *Terms
	// Config and RestartDelay are as in PodOptions.
	Config       *rest.Config
	RestartDelay time.Duration
}

// StartComponent runs real processes in pods that look like kubeadm's static
// ones. Where [CanSetHostname], their identities are <node>_<uuid>. It does not
// wait for a leader.
//
// A term lasts from the log line that announces it to the process's exit, and
// has no Identity. The controller manager runs no controller that would
// disturb other pods; for those, see [Cluster.StartControllers].
func (c *Cluster) StartComponent(ctx context.Context, options ComponentOptions) (*Fleet, error) {
	options.Name = cmp.Or(options.Name, controllerManager)
	if options.Binary == "" && !slices.Contains(programNames(), options.Name) {
		return nil, fmt.Errorf("%s is not among the lab's programs: add it to them, or give its Binary", options.Name)
	}
	options.Binary = cmp.Or(options.Binary, c.Binaries.Path(options.Name))
	options.Namespace = cmp.Or(options.Namespace, metav1.NamespaceSystem)
	options.Lock = cmp.Or(options.Lock, options.Name)
	options.Kind = cmp.Or(options.Kind, Lease)
	options.Timings = cmp.Or(options.Timings, FastTimings())
	options.Terms = cmp.Or(options.Terms, new(Terms))
	options.Config = cmp.Or(options.Config, c.Config)
	if len(options.Nodes) == 0 {
		options.Nodes = numberedNodes("cp", 2)
	}
	if _, err := exec.LookPath(options.Binary); err != nil {
		return nil, fmt.Errorf("start %s: %w", options.Name, err)
	}
	kubeconfig, err := c.WriteKubeconfig(options.Config, "")
	if err != nil {
		return nil, err
	}

	args := c.componentArgs(options)
	process := Process{Path: options.Binary, Args: slices.Concat([]string{"--kubeconfig=" + kubeconfig}, args)}
	podOptions := PodOptions{Program: recordTerm(process, options.Terms), Config: options.Config, RestartDelay: options.RestartDelay}
	fleet := &Fleet{Namespace: options.Namespace, Lock: options.Lock, Workload: options.Name, Timings: options.Timings, Terms: options.Terms}
	for _, node := range options.Nodes {
		pod, err := c.runStaticPod(ctx, options, node, args, podOptions)
		if err != nil {
			fleet.Stop()
			return nil, err
		}
		fleet.Pods = append(fleet.Pods, pod)
	}
	return fleet, nil
}

func (c *Cluster) componentArgs(options ComponentOptions) []string {
	args := append(electionFlags(options.Namespace, options.Lock, options.Kind, options.Timings), "--secure-port=0")
	if options.Name == controllerManager {
		args = append(args, "--controllers=clusterrole-aggregation")
	}
	if c.options.Coordinated {
		args = append(args, coordinatedGate)
	}
	return append(args, options.Flags...)
}

func (c *Cluster) runStaticPod(ctx context.Context, options ComponentOptions, node Node, args []string, podOptions PodOptions) (*Pod, error) {
	owner, err := c.EnsureNode(ctx, node)
	if err != nil {
		return nil, err
	}
	return c.RunPod(ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       options.Namespace,
			Name:            options.Name + "-" + node.Name,
			Labels:          map[string]string{"component": options.Name, "tier": "control-plane"},
			Annotations:     map[string]string{corev1.MirrorPodAnnotationKey: rand.String(32), "kubernetes.io/config.source": "file"},
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: owner.Name, UID: owner.UID, Controller: ptr.To(true)}},
		},
		Spec: corev1.PodSpec{
			NodeName:    node.Name,
			HostNetwork: true,
			Containers:  []corev1.Container{{Name: options.Name, Image: options.Name, Command: slices.Concat([]string{options.Name}, args)}},
		},
	}, podOptions)
}

// recordTerm runs a process that exits when it stops leading.
func recordTerm(process Process, terms *Terms) Program {
	return func(ctx context.Context, container *Container) error {
		end := func() {}
		process := process // each run has an Output of its own
		process.Output = &phraseWatcher{
			phrase: []byte("successfully acquired lease"),
			found:  func() { end = terms.Begin(container.Pod.Name, "") },
		}
		err := process.Run(ctx, container)
		end()
		return err
	}
}

// phraseWatcher calls found the first time that a lower-case phrase is written
// to it, in whatever case and however many pieces.
type phraseWatcher struct {
	phrase []byte
	found  func()
	tail   []byte
}

func (w *phraseWatcher) Write(p []byte) (int, error) {
	if w.found == nil {
		return len(p), nil
	}
	w.tail = append(w.tail, bytes.ToLower(p)...)
	if bytes.Contains(w.tail, w.phrase) {
		w.found()
		w.found = nil
	}
	w.tail = w.tail[max(0, len(w.tail)-len(w.phrase)):]
	return len(p), nil
}
