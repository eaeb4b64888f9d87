package nodelab

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"text/template"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

//go:embed config
var configFiles embed.FS

// Node is a kubelet and a containerd, with a host name and mounts of their own.
// All nodes share one network, and the folders of the lab.
type Node struct {
	Name, IP string

	number     int
	dir        string
	cluster    *lab.Cluster
	containerd *daemon
	kubelet    *daemon
}

func newNode(cluster *lab.Cluster, number int) *Node {
	name := fmt.Sprintf("node-%d", number)
	return &Node{Name: name, number: number, IP: fmt.Sprintf("10.96.1.%d", number), dir: filepath.Join(root, name), cluster: cluster}
}

func (n *Node) start(ctx context.Context) (err error) {
	if err := n.writeConfig(); err != nil {
		return err
	}
	if err := addAddress(ctx, n.IP); err != nil {
		return err
	}
	cmd := exec.Command("busybox", "sh", n.path("start.sh"))
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWUTS}
	if n.containerd, err = startDaemon(n.Name+"-containerd", cmd); err != nil {
		return err
	}
	if err := n.containerd.await(ctx, func() error { _, err := os.Stat(n.path("containerd.sock")); return err }); err != nil {
		return err
	}
	if err := LoadImage(ctx, "busybox", n); err != nil {
		return err
	}
	return n.StartKubelet(ctx)
}

func (n *Node) path(name string) string { return filepath.Join(n.dir, name) }

func (n *Node) writeConfig() error {
	files, err := template.ParseFS(configFiles, "config/*")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(n.path("manifests"), 0o755); err != nil {
		return err
	}
	values := struct {
		Name, IP, Dir, CNI, PauseImage string
		Number                         int
	}{n.Name, n.IP, n.dir, filepath.Join(toolsDir, cniFolder), Image("busybox"), n.number}
	for _, file := range files.Templates() {
		var text strings.Builder
		err = errors.Join(err, file.Execute(&text, values), os.WriteFile(n.path(file.Name()), []byte(text.String()), 0o644))
	}
	return err
}

// Command returns a command that runs with the node's mounts and host name.
func (n *Node) Command(args ...string) *exec.Cmd {
	enter := []string{"nsenter", "-F", "-m", "-u", "-t", strconv.Itoa(n.containerd.cmd.Process.Pid), "--"}
	return exec.Command("busybox", append(enter, args...)...)
}

// StopKubelet kills the kubelet. The node's containers run on, and nobody reports on them.
func (n *Node) StopKubelet() { n.kubelet.stop() }

// StartKubelet undoes [Node.StopKubelet], and returns once the node is ready.
// The flags override the lab's own.
func (n *Node) StartKubelet(ctx context.Context, flags ...string) (err error) {
	if err := checkIsolated(); err != nil {
		return err
	}
	started := time.Now().Truncate(time.Second)
	args := []string{
		n.cluster.Binaries.Path("kubelet"), "--config=" + n.path("kubelet.yaml"), "--kubeconfig=" + n.cluster.Kubeconfig, "--node-ip=" + n.IP,
		fmt.Sprintf("--node-labels=%s=zone-%c", corev1.LabelTopologyZone, 'a'+n.number-1),
		// The garbage collector keeps the newest container that does not run. If that is one
		// which is about to start, it removes the one before, with its exit status and its log.
		"--minimum-container-ttl-duration=30s",
	}
	if n.kubelet, err = startDaemon(n.Name+"-kubelet", n.Command(append(args, flags...)...)); err != nil {
		return err
	}
	return n.kubelet.await(ctx, func() error { return n.checkReady(ctx, started) })
}

func (n *Node) checkReady(ctx context.Context, since time.Time) error {
	node, err := n.cluster.Client.CoreV1().Nodes().Get(ctx, n.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if len(node.Spec.Taints) > 0 {
		return fmt.Errorf("the node has the taint %s", node.Spec.Taints[0].Key)
	}
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue && !c.LastHeartbeatTime.Time.Before(since) {
			return nil
		}
	}
	return errors.New("the node is not ready")
}

// AddStaticPod gives the kubelet a manifest. The pod appears as NAME-NODE.
func (n *Node) AddStaticPod(pod *corev1.Pod) error {
	pod = pod.DeepCopy()
	pod.APIVersion, pod.Kind = "v1", "Pod"
	manifest, err := yaml.Marshal(pod)
	if err != nil {
		return err
	}
	// The kubelet must not see half a file.
	draft := n.path(filepath.Base(n.manifestPath(pod)))
	if err := os.WriteFile(draft, manifest, 0o644); err != nil {
		return err
	}
	return os.Rename(draft, n.manifestPath(pod))
}

// RemoveStaticPod undoes [Node.AddStaticPod].
func (n *Node) RemoveStaticPod(pod *corev1.Pod) error { return os.Remove(n.manifestPath(pod)) }

func (n *Node) manifestPath(pod *corev1.Pod) string {
	return n.path("manifests/" + pod.Namespace + "_" + pod.Name + ".yaml")
}
