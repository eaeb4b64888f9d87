package ctrlelect

import (
	"cmp"
	"net/http"
	"reflect"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
)

// gate returns config behind the elector's gate, and puts a client of the options there too.
func (m *electedManager) gate(config *rest.Config, options *manager.Options) *rest.Config {
	wrap := func(next http.RoundTripper) http.RoundTripper {
		return termGate{manager: m, open: next, gated: m.elector.Gate(&rest.Config{}).WrapTransport(next)}
	}
	if own := options.Client.HTTPClient; own != nil {
		client := *own
		client.Transport = wrap(cmp.Or(own.Transport, http.DefaultTransport))
		options.Client.HTTPClient = &client
	}
	config = rest.CopyConfig(config)
	config.Wrap(wrap)
	return config
}

// termGate applies the gate to whatever may be the leader's work. Before its one term a
// process has none, so its writes are those that a stock standby makes too, such as a
// webhook's certificate.
type termGate struct {
	manager     *electedManager
	open, gated http.RoundTripper
}

// WrappedRoundTripper lets client-go find the TLS settings and idle connections.
func (g termGate) WrappedRoundTripper() http.RoundTripper { return g.open }

func (g termGate) RoundTrip(request *http.Request) (*http.Response, error) {
	if !g.manager.promoted.Load() {
		return g.open.RoundTrip(request)
	}
	return g.gated.RoundTrip(request)
}

// isGated reports whether config has a gate like the one that elector makes.
func isGated(config *rest.Config, elector *elect.Elector) bool {
	if config.WrapTransport == nil {
		return false
	}
	gate := reflect.TypeOf(elector.Gate(&rest.Config{}).WrapTransport(http.DefaultTransport))
	for transport := config.WrapTransport(http.DefaultTransport); reflect.TypeOf(transport) != gate; {
		wrapper, ok := transport.(utilnet.RoundTripperWrapper)
		if !ok {
			return false
		}
		transport = wrapper.WrappedRoundTripper()
	}
	return true
}
