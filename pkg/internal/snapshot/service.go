package snapshot

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

// Service is what tells whether a webhook has a backend.
type Service struct {
	Key
	Selector labels.Set
	// External is set if it is an alias for a name outside the cluster.
	External bool
}

// Slice is an EndpointSlice, or the addresses of an Endpoints object.
type Slice struct {
	Key
	Service  string
	Backends []Backend
}

// Backend is one address of a Service.
type Backend struct {
	// Pod is empty if the address does not name one.
	Pod   string
	Ready bool
}

func (s *Snapshot) addSlice(in *discoveryv1.EndpointSlice) {
	slice := &Slice{Key: KeyOf(in), Service: cmp.Or(in.Labels[discoveryv1.LabelServiceName], in.Name)}
	for _, e := range in.Endpoints {
		slice.Backends = append(slice.Backends, newBackend(e.TargetRef, ptr.Deref(e.Conditions.Ready, true)))
	}
	s.Slices[slice.Key] = slice
}

func (s *Snapshot) addEndpoints(in *corev1.Endpoints) { //nolint:staticcheck // Dumps of older clusters have no EndpointSlices.
	slice := &Slice{Key: KeyOf(in), Service: in.Name}
	for _, subset := range in.Subsets {
		for _, a := range subset.Addresses {
			slice.Backends = append(slice.Backends, newBackend(a.TargetRef, true))
		}
		for _, a := range subset.NotReadyAddresses {
			slice.Backends = append(slice.Backends, newBackend(a.TargetRef, false))
		}
	}
	s.Slices[slice.Key] = slice
}

func newBackend(target *corev1.ObjectReference, ready bool) Backend {
	if target == nil || target.Kind != "Pod" {
		return Backend{Ready: ready}
	}
	return Backend{Pod: target.Name, Ready: ready}
}

func (s *Service) object() (Resource, Object) {
	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: s.Name}, Spec: corev1.ServiceSpec{Selector: s.Selector}}
	if s.External {
		service.Spec.Type = corev1.ServiceTypeExternalName
	}
	return Services, service
}

func (s *Slice) object() (Resource, Object) {
	slice := &discoveryv1.EndpointSlice{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: s.Name, Labels: labels.Set{discoveryv1.LabelServiceName: s.Service}},
	}
	for _, b := range s.Backends {
		endpoint := discoveryv1.Endpoint{Conditions: discoveryv1.EndpointConditions{Ready: ptr.To(b.Ready)}}
		if b.Pod != "" {
			endpoint.TargetRef = &corev1.ObjectReference{Kind: "Pod", Name: b.Pod}
		}
		slice.Endpoints = append(slice.Endpoints, endpoint)
	}
	return EndpointSlices, slice
}
