//go:build nodes

// Package nodes tests the plugin on real kubelets. Run it with `make test-nodes`.
package nodes

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/nodelab"
)

var (
	sceneCount = flag.Int("scenes", 42, "how many scenes TestScenes plays, if more than each fault alone with each library")
	seed       = flag.Uint64("seed", 1, "chooses the scenes and their times")
	play       = flag.String("play", "", "play only these scenes, such as client-go:sigkill,elect:yield+stop-etcd")
	keep       = flag.Bool("keep", false, "keep the evidence of tests that pass too")
	hold       = flag.Duration("hold", 0, "keep the cluster and the tests' pods for this long after the tests")
)

func TestMain(m *testing.M) {
	flag.Parse()
	os.Exit(nodelab.Isolate(nodelab.Setup{Build: buildPrograms, KeepResults: *keep}, func() int {
		status := m.Run()
		if *hold > 0 {
			if _, err := startCluster(); err != nil {
				fmt.Println("error:", err)
				return 1
			}
			fmt.Printf("The cluster stays for %s. To use it:\n  %s kubectl get pods -A\n", *hold, nodelab.EnterCommand())
			time.Sleep(*hold)
		}
		return status
	}))
}

// buildPrograms builds into bin/nodes, where Go can tell that they are up to date.
func buildPrograms() ([]string, error) {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return nil, fmt.Errorf("find the module: %w", err)
	}
	root := strings.TrimSpace(string(module))
	dir := filepath.Join(root, "bin", "nodes")
	plugin, err := lab.BuildPlugin(context.Background(), dir)
	if err != nil {
		return nil, err
	}
	replica := filepath.Join(dir, "replica")
	build := exec.Command("go", "-C", filepath.Join(root, "pkg/elect/example-operator"), "build", "-ldflags=-s -w", "-o", replica, "./internal/replica")
	if output, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("build the replica: %w\n%s", err, output)
	}
	return []string{plugin, replica}, nil
}

var startCluster = sync.OnceValues(func() (*nodelab.Cluster, error) {
	cluster, err := nodelab.Start(context.Background())
	if err != nil {
		return nil, err
	}
	return cluster, nodelab.LoadImage(context.Background(), "replica", cluster.Nodes...)
})

// sharedCluster is the one cluster of all tests. A test that disturbs a node or the
// control plane must not be parallel.
func sharedCluster(t *testing.T) *nodelab.Cluster {
	t.Helper()
	cluster, err := startCluster()
	if err != nil {
		t.Fatalf("this test needs real nodes: %v", err)
	}
	return cluster
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, try func() error) {
	t.Helper()
	check(t, poll(try))
}

// poll waits for a condition. It has time for a kubelet's back-off after a few
// crashes, on a busy machine.
func poll(try func() error) error {
	const patience = 3 * time.Minute
	deadline := time.Now().Add(patience)
	for err := try(); err != nil; err = try() {
		if time.Now().After(deadline) {
			return fmt.Errorf("still after %s: %w", patience, err)
		}
		time.Sleep(250 * time.Millisecond)
	}
	return nil
}
