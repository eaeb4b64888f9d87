// Package cluster reads from an API server, asking for as little as it can: it
// needs no discovery, prefers protobuf, and hands over a list's items as they
// arrive. Every answer comes with the server's time.
package cluster

import (
	"errors"
	"net/http"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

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
	// OnWait, if set before the first request, is told in a line what a slow request waits
	// for, and what the server says of etcd. It may be called from any goroutine.
	OnWait func(line string)

	*serverClock
	config       *rest.Config
	server       string
	reads, watch *rest.RESTClient
	transport    http.RoundTripper
	slots        *semaphore.Weighted
}

// New does not contact the server. Unless config has a Timeout, a request fails
// within seconds if the server answers nothing at all, but may take a minute if
// it is merely slow.
func New(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.RateLimiter = -1, nil
	config.NegotiatedSerializer = scheme.Codecs.WithoutConversion()
	base, _, err := rest.DefaultServerUrlFor(config)
	if err != nil { // It would quote the URL, credentials and all.
		return nil, errors.New("the server's address is neither a URL nor HOST:PORT")
	}
	c := &Client{
		ChunkSize: 500, OnWait: func(string) {}, serverClock: &serverClock{source: snapshot.LocalClock},
		config: rest.CopyConfig(config), server: Address(base.String()), slots: semaphore.NewWeighted(concurrency),
	}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		root := strings.TrimSuffix(c.server, "/")
		guard := &watchdog{next: next, client: c, version: probe{url: root + "/version"}, readyz: probe{url: root + "/readyz" + readyzQuery}}
		guard.toldWait.Interval, guard.toldWhy.Interval = time.Minute, time.Minute
		return &dateTransport{next: guard, clock: c.serverClock}
	})
	if c.transport, err = rest.TransportFor(config); err != nil {
		return nil, err
	}

	// Errors and logs quote the URLs of requests, so those must have no credentials. A user
	// goes in a header, as net/http would put it. Client-go never sends the query.
	config.Host = c.server
	if base.User != nil {
		password, _ := base.User.Password()
		c.transport = transport.NewBasicAuthRoundTripper(base.User.Username(), password, c.transport)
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

// Timeout returns that of --request-timeout; zero if there is none.
func (c *Client) Timeout() time.Duration { return c.config.Timeout }

// Server returns the API server's address, without credentials.
func (c *Client) Server() string { return c.server }

// secretParts matches the user and password of a URL, its query and its fragment.
var secretParts = regexp.MustCompile(`(?s)^(\w+://)?[^/?#]*@|[?#].*`)

// Address returns a server's URL without the parts that may hold credentials.
func Address(server string) string { return secretParts.ReplaceAllString(server, "$1") }
