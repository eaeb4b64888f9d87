package elect

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/klog/v2"
)

const serviceAccountNamespace = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"

// location is where a replica runs. Outside a cluster, namespace is empty.
type location struct{ namespace, pod string }

// locate fills in what the options leave open from the pod's environment. Its
// errors begin with the name of an option.
//
//nolint:staticcheck // Those names are capitalised.
func locate(namespaceFile, namespace, pod string) (location, error) {
	p := location{namespace: cmp.Or(namespace, os.Getenv("POD_NAMESPACE")), pod: cmp.Or(pod, os.Getenv("POD_NAME"))}
	if p.namespace == "" {
		text, err := os.ReadFile(namespaceFile)
		p.namespace = strings.TrimSpace(string(text))
		// In a pod, to run without an election would make every replica lead.
		if p.namespace == "" && (os.Getenv("KUBERNETES_SERVICE_HOST") != "" || os.Getenv("POD_NAME") != "" || !os.IsNotExist(err)) {
			return location{}, fmt.Errorf("Namespace is empty, and %s does not give the pod's: set the option or POD_NAMESPACE", namespaceFile)
		}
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
	return p, nil
}

// logNoNamespace is an error and not a note, because the caller may not know.
func logNoNamespace(ctx context.Context, name string) {
	klog.FromContext(ctx).Error(nil, "Running WITHOUT an election, so this process works even if another one leads: "+
		"it is outside a cluster and has no namespace. Set the option Namespace or POD_NAMESPACE to take part", "name", name)
}
