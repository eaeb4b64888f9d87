package failover

import (
	"io"
	"slices"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// ReleaserLabel selects the pods of plugins/auto-release.
const ReleaserLabel = "app.kubernetes.io/name=leader-auto-release"

// Releaser is a pod that runs auto-release.
type Releaser struct {
	Pod  snapshot.Key
	Node string
	// Namespace is the one that it watches; empty for all.
	Namespace string
}

// ReleaserIn reports whether a pod is ready, and releases every lock of one namespace or of
// all. Any argument that may narrow its work, such as a name or --dry-run, makes that a no.
func ReleaserIn(pod *corev1.Pod) (Releaser, bool) {
	ready := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
	for _, c := range pod.Spec.Containers {
		args := slices.Concat(c.Command, c.Args)
		if i := slices.Index(args, "auto-release"); i >= 0 && ready && pod.DeletionTimestamp == nil {
			namespace, whole := watchedBy(args[i+1:], pod.Namespace)
			return Releaser{Pod: snapshot.KeyOf(pod), Node: pod.Spec.NodeName, Namespace: namespace}, whole
		}
	}
	return Releaser{}, false
}

func watchedBy(args []string, own string) (namespace string, whole bool) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	all := flags.BoolP("all-namespaces", "A", false, "")
	flags.StringVarP(&namespace, "namespace", "n", own, "")
	flags.String("listen", "", "")
	flags.StringP("v", "v", "", "")
	switch err := flags.Parse(args); {
	case err != nil || flags.NArg() > 0:
		return "", false
	case *all:
		return "", true
	}
	return namespace, namespace != ""
}
