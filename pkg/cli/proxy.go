package cli

import (
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
)

// addProxyURL adds kubectl's --proxy-url, which cli-runtime has only from 0.37 on.
func addProxyURL(flags *pflag.FlagSet, config *genericclioptions.ConfigFlags) {
	if flags.Lookup("proxy-url") != nil {
		return
	}
	var address string
	flags.StringVar(&address, "proxy-url", "", "Proxy URL to use for requests to the API server")
	flags.Lookup("proxy-url").Hidden = true // As are the other rare flags.
	config.WrapConfigFn = func(c *rest.Config) *rest.Config {
		if address != "" {
			c.Proxy = func(*http.Request) (*url.URL, error) { return parseProxy(address) }
		}
		return c
	}
}

// parseProxy does not quote the address, which may have a password.
func parseProxy(address string) (*url.URL, error) {
	proxy, err := url.Parse(address)
	if err != nil || !slices.Contains([]string{"http", "https", "socks5"}, proxy.Scheme) {
		return nil, errors.New("--proxy-url must begin with http://, https:// or socks5://")
	}
	return proxy, nil
}
