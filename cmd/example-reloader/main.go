// Command example-reloader rolls the Deployments that are annotated
// example-reloader/auto: "true" when a ConfigMap or Secret that they use changes.
// It shows a controller on pkg/elect that misses nothing across a failover.
//
//   - It follows references in env, envFrom and volumes.
//   - A change made while nobody led rolls once, unless the Deployment or its reference
//     was added in the same gap: the first digest of a source is only recorded, so its
//     pods may keep the earlier content.
//   - A failover, a first install, a deletion and "kubectl rollout undo" roll nothing. A
//     source that appears rolls only if every reference to it is optional, since no pod
//     starts without a required one.
//   - The digests are in an annotation of the Deployment, under a key in the Secret
//     example-reloader-key. After a change of the key they are recorded afresh.
//   - The label example-reloader/seal tells when an undo has brought back old digests.
//
// It reads POD_NAME, POD_NAMESPACE and KUBECONFIG, or runs in a cluster. To install it,
// name your own image in manifests/elected.yaml, and run in that folder:
//
//	kubectl create namespace example-reloader
//	kubectl apply -n example-reloader -f account.yaml -f rbac-cluster.yaml -f elected.yaml
//
// single.yaml runs one replica without an election. For one namespace, use
// rbac-namespace.yaml, and set WATCH_NAMESPACE in the Deployment.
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
