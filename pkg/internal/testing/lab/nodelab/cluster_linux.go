package nodelab

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

const (
	clusterDir = root + "/cluster"
	// serviceIP is the first address of the Services' range, where pods look for the API server.
	serviceIP = "10.96.0.1"

	// NodeGracePeriod is how long after its kubelet's last sign of life a node is
	// marked as not ready. Kubernetes' default is 50s.
	NodeGracePeriod = 16 * time.Second
)

// Cluster is a control plane with three real nodes. It runs until the program
// ends, and a program can have only one. What plays a kubelet in [lab.Cluster],
// such as its pods and fleets, must not be used.
type Cluster struct {
	*lab.Cluster
	// Nodes are node-1 to node-3, in zone-a to zone-c.
	Nodes []*Node

	components []*daemon
}

// Start returns once the nodes are ready. It fails outside [Isolate].
func Start(ctx context.Context) (*Cluster, error) {
	if err := checkIsolated(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	if err := run(exec.CommandContext(ctx, "busybox", "ip", "link", "set", "lo", "up")); err != nil {
		return nil, err
	}
	if err := addAddress(ctx, serviceIP); err != nil {
		return nil, err
	}
	controlPlane, err := lab.Start(ctx, lab.Options{
		Dir: clusterDir, ServiceIP: serviceIP, APIServerFlags: []string{"--service-cluster-ip-range=" + serviceIP + "/16"},
	})
	if err != nil {
		return nil, err
	}
	c := &Cluster{Cluster: controlPlane}
	if err := os.WriteFile(rootCAFile, c.Config.CAData, 0o644); err != nil {
		return nil, err
	}
	if err := c.startComponents(); err != nil {
		return nil, err
	}

	group, ctx := errgroup.WithContext(ctx)
	for i := range 3 {
		node := newNode(c.Cluster, i+1)
		c.Nodes = append(c.Nodes, node)
		group.Go(func() error {
			if err := node.start(ctx); err != nil {
				return fmt.Errorf("start %s: %w", node.Name, err)
			}
			return nil
		})
	}
	return c, group.Wait()
}

func addAddress(ctx context.Context, ip string) error {
	return run(exec.CommandContext(ctx, "busybox", "ip", "address", "add", ip+"/32", "dev", "lo"))
}
