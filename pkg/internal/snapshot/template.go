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
	Containers     []Container
}

// Container has no environment, and no arguments but those about elections.
type Container struct {
	Name  string
	Image string
	Flags []Flag
}

func newTemplate(podLabels labels.Set, spec *corev1.PodSpec) *Template {
	t := &Template{Labels: podLabels, ServiceAccount: cmp.Or(spec.ServiceAccountName, spec.DeprecatedServiceAccount), HostNetwork: spec.HostNetwork}
	for i := range spec.Containers {
		c := &spec.Containers[i]
		t.Containers = append(t.Containers, Container{Name: c.Name, Image: c.Image, Flags: electionFlags(slices.Concat(c.Command, c.Args))})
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
	return t.ServiceAccount == other.ServiceAccount && t.HostNetwork == other.HostNetwork && maps.Equal(t.Labels, other.Labels) &&
		slices.EqualFunc(t.Containers, other.Containers, func(a, b Container) bool {
			return a.Name == b.Name && a.Image == b.Image && slices.Equal(a.Flags, b.Flags)
		})
}
