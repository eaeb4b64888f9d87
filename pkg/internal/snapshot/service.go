package snapshot

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

// Services and their addresses tell whether a webhook has a backend.

func (s *Snapshot) addService(in *corev1.Service) {
	s.Services[KeyOf(in)] = &corev1.Service{ObjectMeta: named(KeyOf(in)), Spec: corev1.ServiceSpec{Type: in.Spec.Type, Selector: in.Spec.Selector}}
}

func (s *Snapshot) addSlice(in *discoveryv1.EndpointSlice) {
	slice := s.newSlice(KeyOf(in), cmp.Or(in.Labels[discoveryv1.LabelServiceName], in.Name))
	for _, e := range in.Endpoints {
		if ptr.Deref(e.Conditions.Ready, true) {
			slice.Endpoints = append(slice.Endpoints, endpointOf(e.TargetRef))
		}
	}
}

func (s *Snapshot) addEndpoints(in *corev1.Endpoints) { //nolint:staticcheck // Dumps of older clusters have no EndpointSlices.
	slice := s.newSlice(KeyOf(in), in.Name)
	for _, subset := range in.Subsets {
		for _, a := range subset.Addresses {
			slice.Endpoints = append(slice.Endpoints, endpointOf(a.TargetRef))
		}
	}
}

func (s *Snapshot) newSlice(key Key, service string) *discoveryv1.EndpointSlice {
	s.Slices[key] = &discoveryv1.EndpointSlice{ObjectMeta: named(key)}
	s.Slices[key].Labels = labels.Set{discoveryv1.LabelServiceName: service}
	return s.Slices[key]
}

// endpointOf keeps only the name of a pod.
func endpointOf(target *corev1.ObjectReference) (e discoveryv1.Endpoint) {
	if target != nil && target.Kind == "Pod" {
		e.TargetRef = &corev1.ObjectReference{Kind: target.Kind, Name: target.Name}
	}
	return e
}
