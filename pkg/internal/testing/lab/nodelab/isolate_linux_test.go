//go:build nodes

package nodelab

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

var beVictim = flag.Bool("victim", false, "run a cluster until killed; a test sets this")

func TestMain(m *testing.M) {
	flag.Parse()
	if *beVictim {
		os.Exit(Isolate(Setup{Build: func() ([]string, error) { return nil, nil }}, victim))
	}
	os.Exit(m.Run())
}

// victim starts a cluster with a pod, and prints its PID namespace.
func victim() int {
	cluster, err := Start(context.Background())
	if err == nil {
		err = cluster.Nodes[0].AddStaticPod(&corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "sleeper"},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: Image("busybox")}}},
		})
	}
	if err == nil {
		err = run(exec.Command("kubectl", "wait", "pod/sleeper-node-1", "--for=create", "--for=condition=Ready", "--timeout=2m"))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	fmt.Println(namespace)
	time.Sleep(time.Hour)
	return 0
}

func TestAKilledRunLeavesNothing(t *testing.T) {
	before := machine(t)
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-victim")
	cmd.Env, cmd.Stderr = append(os.Environ(), "TMPDIR="+t.TempDir()), os.Stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	namespace, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatalf("the cluster did not start: %v", cmd.Wait())
	}
	namespace = strings.TrimSpace(namespace)

	if running := programsIn(namespace); !slices.Contains(running, "kubelet") || !slices.Contains(running, "containerd-shim") {
		t.Errorf("only %v run in %s", running, namespace)
	}
	if during := machine(t); during != before {
		t.Errorf("the machine was changed from\n%s\nto\n%s", before, during)
	}
	if err := cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = cmd.Wait() // It says that it was killed.
	labtest.Eventually(t, func(context.Context) error {
		if left := programsIn(namespace); len(left) > 0 {
			return fmt.Errorf("%v still run", left)
		}
		return nil
	})
}

// machine returns what nodes would change, were they not isolated.
func machine(t *testing.T) string {
	t.Helper()
	var state []string
	for _, file := range []string{"self/mountinfo", "net/route", "sys/kernel/hostname", "sys/kernel/panic", "sys/vm/overcommit_memory", "sys/net/ipv4/ip_forward"} {
		content, err := os.ReadFile("/proc/" + file)
		if err != nil {
			t.Fatal(err)
		}
		state = append(state, string(content))
	}
	cgroups, _ := filepath.Glob("/sys/fs/cgroup/kubepods*")
	oldCgroups, _ := filepath.Glob("/sys/fs/cgroup/*/kubepods*")
	return strings.Join(slices.Concat(state, cgroups, oldCgroups), "")
}

// programsIn leaves out processes that have ended, and only wait to be buried.
func programsIn(namespace string) (names []string) {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		link, _ := os.Readlink(process + "/ns/pid")
		args, _ := os.ReadFile(process + "/cmdline")
		if name, _ := os.ReadFile(process + "/comm"); link == namespace && len(args) > 0 {
			names = append(names, strings.TrimSpace(string(name)))
		}
	}
	return names
}
