package collect

import (
	"context"

	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

func (s *reader) readWebhooks(ctx context.Context) {
	each([]snapshot.Resource{snapshot.ValidatingWebhooks, snapshot.MutatingWebhooks}, func(r snapshot.Resource) {
		s.record(r, "", s.list(ctx, cluster.Query{Resource: r, Cached: true}))
	})
}

// readWebhookSurroundings reads the labels that webhooks select namespaces by and,
// if some lock is vacant, their backends.
func (s *reader) readWebhookSurroundings(ctx context.Context, vacancies []*election.Vacancy) {
	namespaces, services := sets.New[snapshot.Key](), sets.New[snapshot.Key]()
	s.mu.Lock()
	for _, hooks := range s.snap.Webhooks {
		for _, hook := range hooks {
			if hook.Service.Name != "" && len(vacancies) > 0 {
				services.Insert(hook.Service)
			}
		}
	}
	if len(s.snap.Webhooks) > 0 {
		for key := range s.snap.Locks {
			namespaces.Insert(snapshot.Key{Name: key.Namespace})
		}
		for _, v := range vacancies {
			namespaces.Insert(snapshot.Key{Name: v.Lock.Namespace})
		}
	}
	s.mu.Unlock()
	together(
		func() { s.fetchFew(ctx, cluster.Query{Resource: snapshot.Namespaces, Brief: true}, namespaces) },
		func() { each(services.UnsortedList(), func(service snapshot.Key) { s.readBackends(ctx, service) }) },
	)
}

func (s *reader) readBackends(ctx context.Context, service snapshot.Key) {
	found, err := s.get(ctx, cluster.Query{Resource: snapshot.Services}, service)
	if s.record(snapshot.Services, service.Namespace, err); !found && err == nil {
		return
	}
	slices := cluster.Query{Resource: snapshot.EndpointSlices, Namespace: service.Namespace, Labels: labels.Set{discoveryv1.LabelServiceName: service.Name}.String()}
	s.record(snapshot.EndpointSlices, service.Namespace, s.list(ctx, slices))
	// Addresses outlive their pods when the controller manager is what has no leader.
	s.listPods(ctx, service.Namespace)
}
