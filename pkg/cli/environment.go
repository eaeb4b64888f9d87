package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/term"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/shell"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
)

// environment is what all commands share: the streams and the global flags. It
// loads nothing until asked, so that help and files need no kubeconfig.
type environment struct {
	genericiooptions.IOStreams
	config *genericclioptions.ConfigFlags
	color  string
	kuberc string
	// proxyURL is kubectl's --proxy-url, which cli-runtime has only from 0.37 on.
	proxyURL string
	// status writes to ErrOut, and keeps a line of progress below that on a terminal.
	status *render.StatusLine
	// context and contextConfig are set for one of several contexts.
	context       string
	contextConfig clientcmd.ClientConfig
}

func newEnvironment(streams genericiooptions.IOStreams) *environment {
	e := &environment{IOStreams: streams, config: genericclioptions.NewConfigFlags(true), color: "auto"}
	e.status = e.newStatusLine()
	return e
}

func (e *environment) addFlags(flags *pflag.FlagSet) {
	e.config.AddFlags(flags)
	flags.StringVar(&e.kuberc, "kuberc", "", "Path to the kuberc file, for its policy on credential plugins")
	if flags.Lookup("proxy-url") == nil {
		flags.StringVar(&e.proxyURL, "proxy-url", "", "Proxy URL to use for requests to the API server")
	}
	flags.VisitAll(func(f *pflag.Flag) { // The command "options" shows the rest.
		f.Hidden = !slices.Contains([]string{"namespace", "context", "kubeconfig", "request-timeout"}, f.Name)
	})
	flags.Var(newChoice(&e.color, "auto", "always", "never"), "color", "When to use colour: auto (on a terminal, unless NO_COLOR is set), always or never")
}

var errNoCluster = errors.New("no cluster is configured: set KUBECONFIG, give --kubeconfig, or choose a context with: kubectl config use-context NAME")

func (e *environment) kubeconfig() clientcmd.ClientConfig {
	return cmp.Or(e.contextConfig, e.config.ToRawKubeConfigLoader())
}

// connect does not contact the server yet.
func (e *environment) connect() (*cluster.Client, error) {
	config, err := e.kubeconfig().ClientConfig()
	if err != nil {
		return nil, kubeconfigError(err)
	}
	if e.config.WrapConfigFn != nil {
		config = e.config.WrapConfigFn(config)
	}
	if e.proxyURL != "" {
		proxy, err := url.Parse(e.proxyURL)
		if err != nil || !slices.Contains([]string{"http", "https", "socks5"}, proxy.Scheme) {
			return nil, errors.New("--proxy-url " + badProxy)
		}
		config.Proxy = http.ProxyURL(proxy)
	}
	// Without a kubeconfig, client-go would go on to try localhost:8080.
	if config.Host == clientcmd.ClusterDefaults.Server && *e.config.APIServer == "" && !e.namesServer(config.Host) {
		return nil, errNoCluster
	}
	if config.ExecProvider != nil {
		if config.ExecProvider.PluginPolicy, err = e.pluginPolicy(); err != nil {
			return nil, err
		}
	}
	config.UserAgent = "kubectl-leader/" + buildVersion()
	config.WarningHandler = serverWarnings{rest.NewWarningWriter(e.ErrOut, rest.WarningWriterOptions{Deduplicate: true, Color: e.palette(e.ErrOut).Enabled})}
	client, err := cluster.New(config)
	if err != nil {
		return nil, kubeconfigError(err)
	}
	client.OnWait = func(line string) { render.Line(e.status, "%s", line) }
	return client, nil
}

func (e *environment) namesServer(server string) bool {
	raw, _ := e.kubeconfig().RawConfig()
	for _, c := range raw.Clusters {
		if c.Server == server {
			return true
		}
	}
	return false
}

// badProxy does not quote the address, which may have a password. Client-go's error does.
const badProxy = "must be a URL that begins with http://, https:// or socks5://"

func kubeconfigError(err error) error {
	if clientcmd.IsEmptyConfig(err) {
		return errNoCluster
	}
	if strings.Contains(err.Error(), "invalid 'proxy-url'") {
		err = errors.New("the cluster's proxy-url " + badProxy)
	}
	return fmt.Errorf("cannot use the kubeconfig: %w; check --kubeconfig, KUBECONFIG and --context", err)
}

// namespace returns that of -n, or else of the context.
func (e *environment) namespace() (string, error) {
	namespace, _, err := e.kubeconfig().Namespace()
	if err != nil {
		return "", kubeconfigError(err)
	}
	return namespace, nil
}

// contextName returns the context of --context, or else the current one; "" if there
// is none.
func (e *environment) contextName() string {
	raw, _ := e.kubeconfig().RawConfig() // connect has reported any error.
	return cmp.Or(e.context, *e.config.Context, raw.CurrentContext)
}

// knownNamespaces returns those that the kubeconfig mentions for this cluster.
func (e *environment) knownNamespaces() []string {
	var namespaces []string
	if current, err := e.namespace(); err == nil {
		namespaces = append(namespaces, current)
	}
	raw, _ := e.kubeconfig().RawConfig()
	current := raw.Contexts[e.contextName()]
	for _, c := range raw.Contexts {
		if current != nil && c.Cluster == current.Cluster && c.Namespace != "" {
			namespaces = append(namespaces, c.Namespace)
		}
	}
	return namespaces
}

// kubectl returns the writer of suggested commands. It repeats the flags that chose
// the cluster and the user, but never one that holds a credential.
func (e *environment) kubectl() shell.Kubectl {
	var k shell.Kubectl
	repeat := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				k.Flags = append(k.Flags, flag, value)
			}
		}
	}
	repeat("--kubeconfig", *e.config.KubeConfig)
	repeat("--kuberc", e.kuberc)
	repeat("--context", cmp.Or(e.context, *e.config.Context))
	repeat("--cluster", *e.config.ClusterName)
	repeat("--server", cluster.Address(*e.config.APIServer))
	repeat("--user", *e.config.AuthInfoName)
	repeat("--as", *e.config.Impersonate)
	repeat("--as-uid", *e.config.ImpersonateUID)
	repeat("--as-group", *e.config.ImpersonateGroup...)
	repeat("--as-user-extra", *e.config.ImpersonateUserExtra...)
	return k
}

func (e *environment) palette(w io.Writer) render.Palette {
	palette := render.Palette{Enabled: e.color == "always" || e.color == "auto" && printers.AllowsColorOutput(underlying(w))}
	if file, ok := underlying(w).(*os.File); ok {
		palette.Width, _, _ = term.GetSize(int(file.Fd())) // It fails for a pipe, whose lines stay whole.
	}
	return palette
}

// newStatusLine is shown only on a terminal that can erase a line.
func (e *environment) newStatusLine() *render.StatusLine {
	if !printers.IsTerminal(e.ErrOut) || os.Getenv("TERM") == "dumb" {
		return render.NewStatusLine(e.ErrOut, 0)
	}
	return render.NewStatusLine(e.ErrOut, cmp.Or(e.palette(e.ErrOut).Width, 80))
}

func (e *environment) warn(format string, args ...any) {
	render.Warning(e.ErrOut, e.palette(e.ErrOut), format, args...)
}

// serverWarnings escapes the server's warnings.
type serverWarnings struct{ rest.WarningHandler }

func (s serverWarnings) HandleWarningHeader(code int, agent, text string) {
	// Endpoints are read for old electors' sake, which is not the user's doing.
	if !strings.Contains(text, "v1 Endpoints is deprecated") {
		s.WarningHandler.HandleWarningHeader(code, agent, render.Text(text))
	}
}
