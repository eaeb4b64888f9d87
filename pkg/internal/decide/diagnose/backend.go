package diagnose

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// backendTrouble returns why a webhook has no ready backend, or "", and whether
// either is known.
func (p *pass) backendTrouble(hook *snapshot.Webhook) (trouble string, known bool) {
	snap, key := p.Snapshot, hook.Service
	service := snap.Services[key]
	if key.Name == "" || service != nil && service.Spec.Type == corev1.ServiceTypeExternalName {
		return "", false
	}
	// Files that have the Service or its addresses were taken of its namespace too.
	podsRead := snap.Covers(snapshot.Pods, key.Namespace) || snap.Dumped(snapshot.Pods)
	var backends []discoveryv1.Endpoint
	listed := false
	for _, slice := range snap.Slices {
		if slice.Namespace == key.Namespace && slice.Labels[discoveryv1.LabelServiceName] == key.Name {
			listed, backends = true, append(backends, slice.Endpoints...)
		}
	}
	selects := service != nil && len(service.Spec.Selector) > 0 && podsRead
	name := "service " + key.String()
	switch {
	case listed && len(backends) == 0:
		return name + " has no ready address", true
	case selects && !p.anyServes(key.Namespace, service.Spec.Selector):
		return name + " selects no ready pod", true
	case listed && podsRead && !slices.ContainsFunc(backends, func(b discoveryv1.Endpoint) bool {
		return b.TargetRef == nil || p.serves(snap.Pods[snapshot.Key{Namespace: key.Namespace, Name: b.TargetRef.Name}])
	}):
		return name + " still lists addresses, but their pods are gone or not ready", true
	case service == nil && !listed && snap.Has(snapshot.ByName(snapshot.Services, key)):
		return name + " does not exist", true
	}
	return "", listed || selects
}

func (p *pass) anyServes(namespace string, selector labels.Set) bool {
	selects := selector.AsSelectorPreValidated()
	for _, pod := range p.Snapshot.Pods {
		if pod.Namespace == namespace && selects.Matches(pod.Labels) && p.serves(pod) {
			return true
		}
	}
	return false
}

// serves takes a running pod for ready unless it is known not to be.
func (p *pass) serves(pod *snapshot.Pod) bool {
	return pod != nil && (pod.Brief || pod.Running() && !pod.Unready && !p.Snapshot.Nodes[pod.Node].NotReady())
}
