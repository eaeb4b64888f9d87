package kubeconfig

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Contexts returns a Source for each context that a pattern matches, by name. Unlike in a
// path, * also matches the / and : of the names that EKS gives.
func (s *Source) Contexts(patterns []string) ([]*Source, error) {
	raw, err := s.loader().RawConfig()
	if err != nil {
		return nil, explain(err)
	}
	if len(raw.Contexts) == 0 {
		return nil, errNoCluster
	}
	var names []string
	for _, pattern := range patterns {
		glob, err := regexp.Compile("^" + strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(strings.TrimSpace(pattern))) + "$")
		matching := slices.DeleteFunc(slices.Collect(maps.Keys(raw.Contexts)), func(name string) bool { return err != nil || !glob.MatchString(name) })
		if len(matching) == 0 {
			return nil, fmt.Errorf("no context matches %q; list them with: kubectl config get-contexts", pattern)
		}
		names = append(names, matching...)
	}
	slices.Sort(names)
	var sources []*Source
	for _, name := range slices.Compact(names) {
		sources = append(sources, s.inContext(raw, name))
	}
	return sources, nil
}

// FlagForOneCluster returns a flag that was given and is meant for one cluster, or "". A
// credential among them would be sent to all.
func (s *Source) FlagForOneCluster() string {
	for _, flag := range []struct{ name, value string }{
		{"--context", *s.Context}, {"--cluster", *s.ClusterName}, {"--server", *s.APIServer},
		{"--user", *s.AuthInfoName}, {"--token", *s.BearerToken}, {"--client-certificate", *s.CertFile}, {"--client-key", *s.KeyFile},
		{"--certificate-authority", *s.CAFile}, {"--tls-server-name", *s.TLSServerName},
	} {
		if flag.value != "" {
			return flag.name
		}
	}
	return ""
}

// SameAnswerKey is equal for contexts that would give the same answer. Every setting of
// the cluster and the user counts, since any may be what makes one of them fail. It holds
// credentials, and must not be shown.
func (s *Source) SameAnswerKey(namespace string) string {
	raw, name := s.Raw(), s.context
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

// inContext uses the kubeconfig that is already loaded. ConfigFlags would load it again for
// each context, which takes seconds for a few hundred.
func (s *Source) inContext(raw clientcmdapi.Config, name string) *Source {
	overrides := &clientcmd.ConfigOverrides{
		ClusterDefaults: clientcmd.ClusterDefaults,
		CurrentContext:  name,
		Context:         clientcmdapi.Context{Namespace: *s.Namespace},
		ClusterInfo:     clientcmdapi.Cluster{InsecureSkipTLSVerify: *s.Insecure, DisableCompression: *s.DisableCompression},
		Timeout:         *s.Timeout,
		AuthInfo: clientcmdapi.AuthInfo{
			Impersonate: *s.Impersonate, ImpersonateUID: *s.ImpersonateUID, ImpersonateGroups: *s.ImpersonateGroup,
			ImpersonateUserExtra: map[string][]string{},
		},
	}
	for _, extra := range *s.ImpersonateUserExtra {
		if key, value, ok := strings.Cut(extra, "="); ok {
			overrides.AuthInfo.ImpersonateUserExtra[key] = append(overrides.AuthInfo.ImpersonateUserExtra[key], value)
		}
	}
	// client-go writes a cluster's settings into the user's credential plugin, so
	// contexts must not share a user.
	if user := raw.Contexts[name].AuthInfo; raw.AuthInfos[user] != nil {
		raw.AuthInfos = map[string]*clientcmdapi.AuthInfo{user: raw.AuthInfos[user].DeepCopy()}
	}

	one := *s
	one.context, one.contextConfig = name, clientcmd.NewNonInteractiveClientConfig(raw, name, overrides, s.loader().ConfigAccess())
	return &one
}
