package reloader

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"k8s.io/client-go/kubernetes"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
)

// Options configure [Run].
type Options struct {
	// Namespace is the one to look after. Empty means all.
	Namespace string
	// HealthAddr is where to serve the probes. Empty means nowhere.
	HealthAddr string
	// Election names the namespace of the key too.
	Election elect.Options
}

// Run is one replica. It returns when ctx has ended and the lock is released.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	elector, err := elect.New(config, options.Election)
	if err != nil {
		return err
	}
	client, err := kubernetes.NewForConfig(elector.Gate(config))
	if err != nil {
		return err
	}
	// Every replica may have to make the key, so this client has no gate.
	core, err := coreclient.NewForConfig(config)
	if err != nil {
		return err
	}
	k, err := loadKey(ctx, core, options.Election.Namespace)
	if err != nil {
		return err
	}
	controller, err := newController(client, options.Namespace, k)
	if err != nil {
		return err
	}

	if options.HealthAddr != "" {
		listener, err := net.Listen("tcp", options.HealthAddr)
		if err != nil {
			return fmt.Errorf("serve health checks, at --health-addr: %w", err)
		}
		klog.FromContext(ctx).Info("Serving health checks", "address", listener.Addr().String())
		server := &http.Server{Handler: elector.Handler(), ReadHeaderTimeout: 5 * time.Second}
		defer server.Close()      //nolint:errcheck // The process is ending.
		go server.Serve(listener) //nolint:errcheck // If it stops, the liveness probe says so.
	}

	// A replica that cannot see the cluster must not take the lock.
	if !controller.Warm(ctx) {
		return nil
	}
	return elector.Run(ctx, func(ctx context.Context) error {
		// The last leader may have started later, and with a newer key.
		if k, err := loadKey(ctx, core, k.home); err == nil {
			controller.key = k
		}
		return controller.Lead(ctx)
	})
}
