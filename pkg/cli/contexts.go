package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/sync/semaphore"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
)

// contextFlags make a command read several clusters.
type contextFlags struct {
	all      bool
	patterns []string
}

func (f *scopeFlags) addContexts(flags *pflag.FlagSet) {
	flags.BoolVar(&f.contexts.all, "all-contexts", false, "Read every context of the kubeconfig")
	flags.StringSliceVar(&f.contexts.patterns, "contexts", nil, "Read these contexts: names, or patterns such as 'prod-*', with commas between them")
}

// toFleet returns the scopes that the flags ask for: one, or one for each context.
func (f *scopeFlags) toFleet(env *environment, args []string) (*fleet, error) {
	if !f.contexts.all && f.contexts.patterns == nil {
		s, err := f.toScope(env, args)
		return &fleet{env: env, members: []*member{{scope: s}}}, err
	}
	if err := f.checkContexts(env.config); err != nil {
		return nil, err
	}
	raw, err := env.kubeconfig().RawConfig()
	if err != nil {
		return nil, kubeconfigError(err)
	}
	names, err := f.contexts.choose(slices.Sorted(maps.Keys(raw.Contexts)))
	if err != nil {
		return nil, err
	}

	fl := &fleet{env: env, several: true, prompting: semaphore.NewWeighted(1)}
	first := map[string]*member{}
	for _, name := range names {
		m := &member{name: name}
		m.scope, m.err = f.toScope(env.inContext(raw, name), args)
		if errors.As(m.err, new(usageError)) {
			return nil, m.err
		}
		if m.err == nil {
			key := sameAnswerKey(raw, name, m.question.Namespace)
			if other, seen := first[key]; seen {
				render.Line(env.ErrOut, "Context %s has the same server and user as %s, and is not read again.", name, other.name)
				other.question.Fallback = append(other.question.Fallback, m.question.Fallback...)
				continue
			}
			first[key] = m
		}
		fl.members = append(fl.members, m)
	}
	return fl, nil
}

// checkContexts refuses the flags that are meant for one cluster. A credential
// among them would be sent to all.
func (f *scopeFlags) checkContexts(c *genericclioptions.ConfigFlags) error {
	if f.contexts.all && f.contexts.patterns != nil {
		return usagef("give either --all-contexts or --contexts")
	}
	for _, other := range []struct{ flag, value string }{
		{"--filename", strings.Join(f.files.paths, "")}, {"--context", *c.Context}, {"--cluster", *c.ClusterName}, {"--server", *c.APIServer},
		{"--user", *c.AuthInfoName}, {"--token", *c.BearerToken}, {"--client-certificate", *c.CertFile}, {"--client-key", *c.KeyFile},
		{"--certificate-authority", *c.CAFile}, {"--tls-server-name", *c.TLSServerName},
	} {
		if other.value != "" {
			return usagef("%s cannot be used with --all-contexts or --contexts", other.flag)
		}
	}
	return nil
}

// choose returns the contexts that the patterns match. Unlike in a path, * also
// matches the / and : of the names that EKS gives.
func (f *contextFlags) choose(contexts []string) ([]string, error) {
	switch {
	case len(contexts) == 0:
		return nil, errNoCluster
	case f.all:
		return contexts, nil
	case len(f.patterns) == 0:
		return nil, usagef("--contexts needs names or patterns, such as 'prod-*'")
	}
	var chosen []string
	for _, pattern := range f.patterns {
		glob, err := regexp.Compile("^" + strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(strings.TrimSpace(pattern))) + "$")
		matching := slices.DeleteFunc(slices.Clone(contexts), func(name string) bool { return err != nil || !glob.MatchString(name) })
		if len(matching) == 0 {
			return nil, fmt.Errorf("no context matches %q; list them with: kubectl config get-contexts", pattern)
		}
		chosen = append(chosen, matching...)
	}
	slices.Sort(chosen)
	return slices.Compact(chosen), nil
}

// sameAnswerKey is equal for contexts that would give the same answer. Every setting of
// the cluster and the user counts, since any may be what makes one of them fail. It holds
// credentials, and must not be shown.
func sameAnswerKey(raw clientcmdapi.Config, name, namespace string) string {
	context := raw.Contexts[name]
	cluster := raw.Clusters[context.Cluster].DeepCopy()
	if cluster == nil {
		return name
	}
	cluster.Server = strings.TrimSuffix(cluster.Server, "/")
	settings, err := json.Marshal([]any{cluster, raw.AuthInfos[context.AuthInfo], namespace})
	if err != nil {
		return name
	}
	return string(settings)
}

// inContext returns the environment for one of several contexts. Each line of its
// standard error begins with the context's name.
//
// It uses the kubeconfig that is already loaded. ConfigFlags would load it again for
// each context, which takes seconds for a few hundred.
func (e *environment) inContext(raw clientcmdapi.Config, name string) *environment {
	flags := e.config
	overrides := &clientcmd.ConfigOverrides{
		ClusterDefaults: clientcmd.ClusterDefaults,
		CurrentContext:  name,
		Context:         clientcmdapi.Context{Namespace: *flags.Namespace},
		ClusterInfo:     clientcmdapi.Cluster{InsecureSkipTLSVerify: *flags.Insecure, DisableCompression: *flags.DisableCompression},
		Timeout:         *flags.Timeout,
		AuthInfo: clientcmdapi.AuthInfo{
			Impersonate: *flags.Impersonate, ImpersonateUID: *flags.ImpersonateUID, ImpersonateGroups: *flags.ImpersonateGroup,
			ImpersonateUserExtra: map[string][]string{},
		},
	}
	for _, extra := range *flags.ImpersonateUserExtra {
		if key, value, ok := strings.Cut(extra, "="); ok {
			overrides.AuthInfo.ImpersonateUserExtra[key] = append(overrides.AuthInfo.ImpersonateUserExtra[key], value)
		}
	}
	// client-go writes a cluster's settings into the user's credential plugin, so
	// contexts must not share a user.
	if user := raw.Contexts[name].AuthInfo; raw.AuthInfos[user] != nil {
		raw.AuthInfos = map[string]*clientcmdapi.AuthInfo{user: raw.AuthInfos[user].DeepCopy()}
	}

	inContext := *e
	inContext.context, inContext.ErrOut = name, render.Prefixed(e.status, name+": ")
	inContext.status = inContext.newStatusLine()
	inContext.contextConfig = clientcmd.NewNonInteractiveClientConfig(raw, name, overrides, e.kubeconfig().ConfigAccess())
	return &inContext
}

// contextError is the failure of one of several contexts.
type contextError struct {
	name string
	err  error
}

func (e contextError) Error() string { return fmt.Sprintf("context %s: %v", e.name, e.err) }
