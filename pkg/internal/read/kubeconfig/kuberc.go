package kubeconfig

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/dump"
)

// preference is what kuberc says about credential plugins. kubectl does not apply
// kuberc to its plugins.
type preference struct {
	metav1.TypeMeta
	Policy clientcmdapi.PolicyType `json:"credentialPluginPolicy"`
	// An entry has a name in kubectl 1.35, and a command in later ones.
	Allowlist []struct{ Name, Command string } `json:"credentialPluginAllowlist"`
}

// pluginPolicy returns which credential plugins may run. It finds kuberc as kubectl
// does and, like kubectl, only warns if the default file is damaged.
func (s *Source) pluginPolicy(warn func(string)) (policy clientcmdapi.PluginPolicy, err error) {
	given := cmp.Or(s.kuberc, os.Getenv("KUBERC"))
	if given == "off" || strings.EqualFold(os.Getenv("KUBECTL_KUBERC"), "false") {
		return policy, nil
	}
	path := cmp.Or(given, filepath.Join(clientcmd.RecommendedConfigDir, "kuberc"))
	p, err := readPreference(path)
	switch {
	case err != nil && given != "":
		return policy, fmt.Errorf("cannot read the kuberc %s: %w; check --kuberc and KUBERC", path, dump.WithoutPath(err))
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		warn(fmt.Sprintf("cannot read the kuberc %s, so every credential plugin may run: %v", path, dump.WithoutPath(err)))
	}
	policy.PolicyType = p.Policy
	if p.Allowlist != nil {
		policy.Allowlist = make([]clientcmdapi.AllowlistEntry, len(p.Allowlist))
	}
	for i, entry := range p.Allowlist {
		// The only field has another name in each release of client-go that must compile.
		reflect.ValueOf(&policy.Allowlist[i]).Elem().Field(0).SetString(cmp.Or(entry.Command, entry.Name))
	}
	return policy, nil
}

// readPreference returns the first Preference in a file.
func readPreference(path string) (preference, error) {
	file, err := os.Open(path)
	if err != nil {
		return preference{}, err
	}
	defer file.Close() //nolint:errcheck // It was only read.
	documents := yaml.NewYAMLToJSONDecoder(file)
	for others := false; ; {
		var p preference
		switch err := documents.Decode(&p); {
		case errors.Is(err, io.EOF) && others:
			return preference{}, errors.New("it has no object of kind Preference")
		case errors.Is(err, io.EOF):
			return preference{}, nil
		case err != nil:
			return preference{}, err
		case p.Kind == "Preference" && p.GroupVersionKind().Group == "kubectl.config.k8s.io":
			return p, nil
		}
		others = others || p.Kind != "" || p.Policy != ""
	}
}
