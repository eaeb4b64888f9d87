package elect

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
)

// client reaches the objects of one election.
type client struct {
	core         coreclient.CoreV1Interface
	coordination coordinationclient.CoordinationV1Interface
	key          types.NamespacedName
	timeout      time.Duration
	connection   *connection
}

func newClient(config *rest.Config, key types.NamespacedName, timeout time.Duration) (*client, error) {
	if config == nil {
		return nil, fmt.Errorf("elect: the election %s needs a rest.Config, but it is nil", key)
	}
	config = rest.CopyConfig(config)
	// A renewal must not queue behind the controller's own requests, and a
	// timeout on the HTTP client would cut watches.
	config.RateLimiter, config.QPS, config.Timeout = nil, -1, 0
	if config.UserAgent == "" {
		config.UserAgent = rest.DefaultKubernetesUserAgent()
	}

	c := &client{key: key, timeout: timeout, connection: newConnection(config)}
	httpClient, err := rest.HTTPClientFor(config)
	if err == nil {
		c.core, err = coreclient.NewForConfigAndClient(config, httpClient)
	}
	if err == nil {
		c.coordination, err = coordinationclient.NewForConfigAndClient(config, httpClient)
	}
	if err != nil {
		return nil, fmt.Errorf("elect: make a client for the election %s: %w", key, err)
	}
	return c, nil
}

// ownRequest marks the context of an elector's request, which every gate passes.
type ownRequest struct{}

// requestContext returns the context for one request, and a function to call
// when the request has ended.
func (c *client) requestContext(ctx context.Context) (context.Context, func()) {
	return c.connection.withTimeout(context.WithValue(ctx, ownRequest{}, true), c.timeout)
}

// sideContext is for a request beside those for the lock. Its timeout does not close
// the connection: a slow Event, or a slow webhook for pods, must not cost a renewal.
func (c *client) sideContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithValue(ctx, ownRequest{}, true), c.timeout)
}
