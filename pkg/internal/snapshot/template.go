package snapshot

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Template is what the replicas of a workload have in common. Pods share
// Templates, so one must not be changed.
type Template struct {
	Labels         labels.Set
	ServiceAccount string
	HostNetwork    bool
	// RunsOnce is set if the restart policy lets the containers end, as a Job's does.
	RunsOnce bool
	// Containers ends with the init containers that go on running, as sidecars.
	Containers []Container
}

// Container has no environment, and no arguments but those about elections.
type Container struct {
	Name  string
	Image string
	Flags []Flag
	// Driver is the name of the CSI driver, if a flag gives it.
	Driver string
}

func newTemplate(podLabels labels.Set, spec *corev1.PodSpec) *Template {
	t := &Template{Labels: podLabels, ServiceAccount: cmp.Or(spec.ServiceAccountName, spec.DeprecatedServiceAccount), HostNetwork: spec.HostNetwork}
	t.RunsOnce = spec.RestartPolicy == corev1.RestartPolicyNever || spec.RestartPolicy == corev1.RestartPolicyOnFailure
	for i := range spec.Containers {
		t.Containers = append(t.Containers, newContainer(&spec.Containers[i]))
	}
	for i := range spec.InitContainers {
		if c := &spec.InitContainers[i]; c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			t.Containers = append(t.Containers, newContainer(c))
		}
	}
	return t
}

// share returns the Template of an earlier pod of owner if it equals t.
func (s *Snapshot) share(owner WorkloadRef, t *Template) *Template {
	if known := s.templates[owner]; known != nil && known.equal(t) {
		return known
	}
	s.templates[owner] = t
	return t
}

func (t *Template) equal(other *Template) bool {
	return t.ServiceAccount == other.ServiceAccount && t.HostNetwork == other.HostNetwork && t.RunsOnce == other.RunsOnce && maps.Equal(t.Labels, other.Labels) &&
		slices.EqualFunc(t.Containers, other.Containers, func(a, b Container) bool {
			return a.Name == b.Name && a.Image == b.Image && a.Driver == b.Driver && slices.Equal(a.Flags, b.Flags)
		})
}
