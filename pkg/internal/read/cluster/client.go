// Package cluster reads from an API server, asking for as little as it can: it
// needs no discovery, prefers protobuf, and hands over a list's items as they
// arrive. Every answer comes with the server's time.
package cluster

import (
	"net/http"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// concurrency bounds the reads in flight, watches aside. It takes the place of
// client-side rate limiting.
const concurrency = 12

// Client is safe for concurrent use.
type Client struct {
	// Typed is for writes and reviews. It shares the Client's connections.
	Typed kubernetes.Interface
	// ChunkSize is the size of a page of a consistent list; 0 asks for no pages.
	ChunkSize int64

	config       *rest.Config
	server       string
	reads, watch *rest.RESTClient
	transport    http.RoundTripper
	clock        *serverClock
	slots        chan struct{}
}

// New does not contact the server. Unless config has a Timeout, a request fails
// within seconds if the server answers nothing at all, but may take a minute if
// it is merely slow.
func New(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.RateLimiter = -1, nil
	config.NegotiatedSerializer = scheme.Codecs.WithoutConversion()
	base, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	c := &Client{ChunkSize: 500, config: rest.CopyConfig(config), server: base.Redacted(), clock: &serverClock{}, slots: make(chan struct{}, concurrency)}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		next = &watchdog{next: next, probeURL: base.JoinPath("version").String(), onlyWatches: config.Timeout != 0}
		return &dateTransport{next: next, clock: c.clock}
	})

	if c.transport, err = rest.TransportFor(config); err != nil {
		return nil, err
	}
	bounded := &http.Client{Transport: c.transport, Timeout: config.Timeout}
	if c.Typed, err = kubernetes.NewForConfigAndClient(config, bounded); err != nil {
		return nil, err
	}
	if c.reads, err = rest.UnversionedRESTClientForConfigAndClient(config, bounded); err != nil {
		return nil, err
	}
	// --request-timeout must not cut watches.
	c.watch, err = rest.UnversionedRESTClientForConfigAndClient(config, &http.Client{Transport: c.transport})
	return c, err
}

// Now returns the time by the server's clock, as far as its answers have shown.
func (c *Client) Now() time.Time { return c.clock.now() }

// Clock says which clock Now and the answers go by.
func (c *Client) Clock() snapshot.Clock { return c.clock.source() }
