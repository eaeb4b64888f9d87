// Package kubeconfig turns kubectl's flags and files into clients, for one context or
// for several.
package kubeconfig

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/shell"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
)

var errNoCluster = errors.New("no cluster is configured: set KUBECONFIG, give --kubeconfig, or choose a context with: kubectl config use-context NAME")

// Source says which cluster to ask, and as whom. It loads nothing until asked, so that
// help and files need no kubeconfig.
type Source struct {
	*genericclioptions.ConfigFlags
	kuberc string
	// proxyURL is kubectl's --proxy-url, which cli-runtime has only from 0.37 on.
	proxyURL string
	// context and contextConfig are set for one of several contexts.
	context       string
	contextConfig clientcmd.ClientConfig
}

// New returns a Source that AddFlags fills in.
func New() *Source { return &Source{ConfigFlags: genericclioptions.NewConfigFlags(true)} }

// AddFlags adds those of kubectl.
func (s *Source) AddFlags(flags *pflag.FlagSet) {
	s.ConfigFlags.AddFlags(flags)
	flags.StringVar(&s.kuberc, "kuberc", "", "Path to the kuberc file, for its policy on credential plugins")
	if flags.Lookup("proxy-url") == nil {
		flags.StringVar(&s.proxyURL, "proxy-url", "", "Proxy URL to use for requests to the API server")
	}
}

func (s *Source) loader() clientcmd.ClientConfig {
	return cmp.Or(s.contextConfig, s.ToRawKubeConfigLoader())
}

// Raw returns the kubeconfig, which is empty if it cannot be read.
func (s *Source) Raw() clientcmdapi.Config {
	raw, _ := s.loader().RawConfig()
	return raw
}

// Connect does not contact the server yet. The server's warnings go to serverWarnings, and
// those about the user's files to warn.
func (s *Source) Connect(userAgent string, serverWarnings rest.WarningHandler, warn func(string)) (*cluster.Client, error) {
	config, err := s.loader().ClientConfig()
	if err != nil {
		return nil, explain(err)
	}
	if s.WrapConfigFn != nil {
		config = s.WrapConfigFn(config)
	}
	if s.proxyURL != "" {
		proxy, err := url.Parse(s.proxyURL)
		if err != nil || !slices.Contains([]string{"http", "https", "socks5"}, proxy.Scheme) {
			return nil, errors.New("--proxy-url " + badProxy)
		}
		config.Proxy = http.ProxyURL(proxy)
	}
	// Without a kubeconfig, client-go would go on to try localhost:8080.
	if config.Host == clientcmd.ClusterDefaults.Server && *s.APIServer == "" && !s.namesServer(config.Host) {
		return nil, errNoCluster
	}
	if config.ExecProvider != nil {
		if config.ExecProvider.PluginPolicy, err = s.pluginPolicy(warn); err != nil {
			return nil, err
		}
	}
	config.UserAgent, config.WarningHandler = userAgent, serverWarnings
	client, err := cluster.New(config)
	if err != nil {
		return nil, explain(err)
	}
	return client, nil
}

func (s *Source) namesServer(server string) bool {
	for _, c := range s.Raw().Clusters {
		if c.Server == server {
			return true
		}
	}
	return false
}

// badProxy does not quote the address, which may have a password. Client-go's error does.
const badProxy = "must be a URL that begins with http://, https:// or socks5://"

func explain(err error) error {
	if clientcmd.IsEmptyConfig(err) {
		return errNoCluster
	}
	if strings.Contains(err.Error(), "invalid 'proxy-url'") {
		err = errors.New("the cluster's proxy-url " + badProxy)
	}
	return fmt.Errorf("cannot use the kubeconfig: %w; check --kubeconfig, KUBECONFIG and --context", err)
}

// DefaultNamespace returns that of -n, or else of the context.
func (s *Source) DefaultNamespace() (string, error) {
	namespace, _, err := s.loader().Namespace()
	if err != nil {
		return "", explain(err)
	}
	return namespace, nil
}

// ContextName returns the context of --context, or else the current one; "" if there
// is none.
func (s *Source) ContextName() string {
	return cmp.Or(s.context, *s.Context, s.Raw().CurrentContext)
}

// KnownNamespaces returns those that the kubeconfig mentions for this cluster.
func (s *Source) KnownNamespaces() []string {
	var namespaces []string
	if current, err := s.DefaultNamespace(); err == nil {
		namespaces = append(namespaces, current)
	}
	raw := s.Raw()
	current := raw.Contexts[s.ContextName()]
	for _, c := range raw.Contexts {
		if current != nil && c.Cluster == current.Cluster && c.Namespace != "" {
			namespaces = append(namespaces, c.Namespace)
		}
	}
	return namespaces
}

// Kubectl returns the writer of suggested commands. It repeats the flags that chose
// the cluster and the user, but never one that holds a credential.
func (s *Source) Kubectl() shell.Kubectl {
	var k shell.Kubectl
	repeat := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				k.Flags = append(k.Flags, flag, value)
			}
		}
	}
	repeat("--kubeconfig", *s.KubeConfig)
	repeat("--kuberc", s.kuberc)
	repeat("--context", cmp.Or(s.context, *s.Context))
	repeat("--cluster", *s.ClusterName)
	repeat("--server", cluster.Address(*s.APIServer))
	repeat("--user", *s.AuthInfoName)
	repeat("--as", *s.Impersonate)
	repeat("--as-uid", *s.ImpersonateUID)
	repeat("--as-group", *s.ImpersonateGroup...)
	repeat("--as-user-extra", *s.ImpersonateUserExtra...)
	return k
}
