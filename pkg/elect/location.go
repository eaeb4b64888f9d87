package elect

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation"
)

const serviceAccountNamespace = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"

var errNoNamespace = errors.New("Namespace is empty, and no service account gives one: " + //nolint:staticcheck // The name of a field.
	"set the option or POD_NAMESPACE to take part in the election, or switch the election off")

// location is where a replica runs.
type location struct{ namespace, pod string }

// locate fills in what the options leave open from the pod's environment. Its
// errors begin with the name of an option.
//
//nolint:staticcheck // Those names are capitalised.
func locate(namespaceFile, namespace, pod string) (location, error) {
	p := location{namespace: cmp.Or(namespace, os.Getenv("POD_NAMESPACE")), pod: cmp.Or(pod, os.Getenv("POD_NAME"))}
	if p.namespace == "" {
		text, _ := os.ReadFile(namespaceFile) // Outside a pod there is none.
		p.namespace = strings.TrimSpace(string(text))
	}
	if problems := validation.IsDNS1123Label(p.namespace); p.namespace != "" && len(problems) > 0 {
		return location{}, fmt.Errorf("Namespace is %q: %s", p.namespace, strings.Join(problems, "; "))
	}

	if p.pod == "" {
		var err error
		if p.pod, err = os.Hostname(); err != nil {
			return location{}, fmt.Errorf("Pod is empty, and the host has no name: set the option or POD_NAME: %w", err)
		}
	}
	if !utf8.ValidString(p.pod) || strings.ContainsFunc(p.pod, unicode.IsControl) {
		return location{}, fmt.Errorf("Pod is %q: it must be printable text", p.pod)
	}
	if p.namespace == "" {
		return p, errNoNamespace
	}
	return p, nil
}
