// Command example-reloader rolls the Deployments that are annotated
// example-reloader/auto: "true" when a ConfigMap or Secret that they use changes.
// It shows a controller on pkg/elect that misses nothing across a failover.
//
// It reads POD_NAME, POD_NAMESPACE and KUBECONFIG, or runs in a cluster. See the
// folder manifests.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/kubectl-leader/kubectl-leader/cmd/example-reloader/internal/reloader"
	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run() error {
	leaderElect := flag.Bool("leader-elect", false, "elect one of several replicas, through the Lease example-reloader")
	healthAddr := flag.String("health-addr", "127.0.0.1:8081", "where to serve /healthz and /readyz; empty for nowhere")
	namespace := flag.String("namespace", "", "the only namespace to look after (default all)")
	identityFile := flag.String("identity-file", "", "a file on an emptyDir, with which a restarted leader need not wait for its old term")
	flag.Parse()
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q: see --help", flag.Arg(0))
	}

	kubeconfig := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{})
	config, err := kubeconfig.ClientConfig()
	if err != nil {
		return fmt.Errorf("find the cluster, from KUBECONFIG or the pod's service account: %w", err)
	}
	home, _, err := kubeconfig.Namespace()
	if err != nil {
		return fmt.Errorf("find the namespace for the Lease and the key: %w", err)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return reloader.Run(ctx, config, reloader.Options{
		Namespace:  *namespace,
		HealthAddr: *healthAddr,
		Election: elect.Options{
			Name: "example-reloader", Namespace: cmp.Or(os.Getenv("POD_NAMESPACE"), home),
			Disabled: !*leaderElect, IdentityFile: *identityFile,
		},
	})
}
