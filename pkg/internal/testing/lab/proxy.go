package lab

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
)

// Proxy stands before the API server, and passes everything on, credentials and
// watches included, until it is told to misbehave. Like the server it speaks
// HTTP/2 over TLS, with the same certificate. It asks for a client certificate, as
// real servers do, but does not use it.
type Proxy struct {
	// Config is the admin's, through the proxy.
	Config *rest.Config
	// Kubeconfig is the path of a file that is equivalent to Config.
	Kubeconfig string

	wire     *wire
	server   *http.Server
	upstream http.Handler
	requests atomic.Int64

	mu     sync.Mutex
	faults []*Fault
}

// Traffic is what has passed through a proxy. Bytes are counted on the clients'
// connections, so after compression and with TLS.
type Traffic struct {
	Requests         int64
	BytesFromClients int64
	BytesToClients   int64
}

// StartProxy starts a proxy on loopback.
func (c *Cluster) StartProxy() (*Proxy, error) {
	upstream, err := c.reverseProxy()
	if err != nil {
		return nil, fmt.Errorf("start a proxy: %w", err)
	}
	certificate, err := tls.X509KeyPair(c.credentials.servingCert, c.credentials.servingKey)
	if err != nil {
		return nil, fmt.Errorf("start a proxy: %w", err)
	}
	listener, err := net.Listen("tcp", loopbackAddress(0))
	if err != nil {
		return nil, fmt.Errorf("start a proxy: %w", err)
	}

	p := &Proxy{wire: newWire(listener), upstream: upstream}
	p.server = &http.Server{
		Handler:   http.HandlerFunc(p.serve),
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{certificate}, ClientAuth: tls.RequestClientCert},
		ErrorLog:  log.New(io.Discard, "", 0), // broken connections are the point
	}
	c.running.Go(func() { _ = p.server.ServeTLS(p.wire, "", "") })
	c.onStop(p.Stop)

	p.Config = p.Route(c.Config)
	if p.Kubeconfig, err = c.WriteKubeconfig(p.Config, ""); err != nil {
		p.Stop()
		return nil, err
	}
	return p, nil
}

func (c *Cluster) reverseProxy() (http.Handler, error) {
	target, err := url.Parse(c.Config.Host)
	if err != nil {
		return nil, err
	}
	anonymous := rest.AnonymousClientConfig(c.Config)
	anonymous.DisableCompression = true // leave that between client and server
	transport, err := rest.TransportFor(anonymous)
	if err != nil {
		return nil, err
	}
	return &httputil.ReverseProxy{
		Rewrite:       func(request *httputil.ProxyRequest) { request.SetURL(target) },
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0),
		// A server that is down gives no answer, rather than a 502.
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { abort() },
	}, nil
}

func (p *Proxy) serve(w http.ResponseWriter, request *http.Request) {
	p.requests.Add(1)
	p.mu.Lock()
	faults := slices.Clone(p.faults)
	p.mu.Unlock()
	handler := p.upstream
	for _, fault := range slices.Backward(faults) {
		handler = (*fault)(handler)
	}
	handler.ServeHTTP(w, request)
}

// Route returns a copy of config, such as a [User]'s, that goes through the proxy.
func (p *Proxy) Route(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.Host = "https://" + p.wire.Addr().String()
	return config
}

// Inject applies a fault to the requests that arrive until remove is called.
// Faults see a request in the order in which they were injected.
func (p *Proxy) Inject(fault Fault) (remove func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults = append(p.faults, &fault)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.faults = slices.DeleteFunc(p.faults, func(f *Fault) bool { return f == &fault })
	}
}

// Silence holds back every byte, in both directions, on old and new connections
// alike, until resume is called. Nothing is closed, and not even HTTP/2 pings
// are answered.
func (p *Proxy) Silence() (resume func()) { return p.wire.silence() }

// DelayConnections makes each new connection wait before its TLS handshake.
func (p *Proxy) DelayConnections(d time.Duration) { p.wire.setup.Store(int64(d)) }

// CutConnections closes all open connections. New ones are accepted.
func (p *Proxy) CutConnections() { p.wire.cut() }

// Traffic returns the totals since the proxy started.
func (p *Proxy) Traffic() Traffic {
	return Traffic{Requests: p.requests.Load(), BytesFromClients: p.wire.read.Load(), BytesToClients: p.wire.written.Load()}
}

// Stop closes the proxy, which refuses connections from then on.
func (p *Proxy) Stop() {
	_ = p.wire.Close()
	p.wire.cut() // first, or a silenced connection would delay its TLS goodbye
	_ = p.server.Close()
}
