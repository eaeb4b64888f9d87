package act

import (
	"context"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/proof"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// podStatus is the holder's pod on an API server. The simulation has its own.
type podStatus interface {
	// read returns the pod of that name, never from a cache; nil if there is none.
	read(ctx context.Context) (*snapshot.Pod, error)
	// node returns nil if the pod's node cannot be read.
	node(ctx context.Context) *snapshot.Node
	// namesakes returns the pods that may hold l under the same name.
	namesakes(ctx context.Context, l lock.Lock) (proof.Namesakes, error)
	// now is the API server's time.
	now() time.Time
}

// witness gathers what a proof about l needs. It must be called after l was read. seen is
// the holder's pod as it was last seen.
func witness(ctx context.Context, status podStatus, l lock.Lock, seen *snapshot.Pod) (proof.Report, error) {
	current, err := status.read(ctx)
	if err != nil {
		return proof.Report{}, err
	}
	report := proof.Report{Pod: seen, Current: current, Node: status.node(ctx), Now: status.now()}
	if _, unproven := proof.Ended(l, report); unproven == nil {
		report.Namesakes, err = status.namesakes(ctx, l)
	}
	return report, err
}

type clusterPod struct {
	client *cluster.Client
	pod    *snapshot.Pod
}

func podOf(obj snapshot.Object) *snapshot.Pod {
	s := snapshot.New()
	s.Add(obj, snapshot.Origin{})
	return s.Pods[snapshot.KeyOf(obj)]
}

func (p clusterPod) query() cluster.Query {
	return cluster.Query{Resource: snapshot.Pods, Namespace: p.pod.Namespace, Fields: fields.OneTermEqualSelector("metadata.name", p.pod.Name).String()}
}

func (p clusterPod) read(ctx context.Context) (*snapshot.Pod, error) {
	obj, _, err := p.client.Get(ctx, p.query(), p.pod.Name)
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return podOf(obj), nil
}

func (p clusterPod) node(ctx context.Context) *snapshot.Node {
	obj, origin, err := p.client.Get(ctx, cluster.Query{Resource: snapshot.Nodes}, p.pod.Node)
	if err != nil {
		return nil
	}
	s := snapshot.New()
	s.Add(obj, origin)
	return s.Nodes[p.pod.Node]
}

// namesakes asks the server's cache, since etcd would have to read every pod.
func (p clusterPod) namesakes(ctx context.Context, l lock.Lock) (n proof.Namesakes, _ error) {
	local, everywhere := cluster.Query{Namespace: p.pod.Namespace}, cluster.Query{Fields: p.query().Fields}
	queries := []cluster.Query{everywhere, local} // No selector finds a host name.
	if proof.GoesByNode(l, p.pod) {               // The nodes cp.zone-a and cp.zone-b are both cp.
		queries = []cluster.Query{local, local}
		queries[0].Labels, queries[1].Fields = labels.Set{election.ComponentLabel: l.Name()}.String(), "spec.nodeName="+p.pod.Node
	}
	list := func(resource snapshot.Resource, q cluster.Query, add func(snapshot.Object)) error {
		q.Resource, q.Cached = resource, true
		_, err := p.client.List(ctx, q, func(obj snapshot.Object, _ snapshot.Origin) { add(obj) })
		if apierrors.IsForbidden(err) {
			n.Hidden, err = true, nil
		}
		return err
	}
	foreign := p.pod.Namespace != l.Object.GetNamespace()
	for _, q := range queries {
		err := list(snapshot.Pods, q, func(obj snapshot.Object) {
			if pod := podOf(obj); proof.MayUseName(l, pod) {
				n.Pods, foreign = append(n.Pods, pod), foreign || pod.Namespace != p.pod.Namespace
			}
		})
		if err != nil {
			return n, err
		}
	}
	if !foreign {
		return n, nil
	}
	sameName := cluster.Query{Fields: fields.OneTermEqualSelector("metadata.name", l.Name()).String()}
	err := list(snapshot.Leases, sameName, func(obj snapshot.Object) { n.Leases = append(n.Leases, lock.Decode(obj)...) })
	return n, err
}

func (p clusterPod) now() time.Time { return p.client.Now() }

// sighting is the last that was seen of a pod.
type sighting struct {
	pod  *snapshot.Pod
	gone bool
}

// follow keeps the last sighting until ctx ends. A pod is removed right after its kubelet
// has reported its end, so only a watch that was opened before is sure to see that. If
// the watch fails, it polls.
func (p clusterPod) follow(ctx context.Context) *atomic.Pointer[sighting] {
	last := &atomic.Pointer[sighting]{}
	last.Store(&sighting{pod: p.pod})
	see := func(pod *snapshot.Pod, gone bool) {
		if pod == nil || pod.UID != p.pod.UID {
			pod, gone = last.Load().pod, true
		}
		last.Store(&sighting{pod, gone})
	}
	// A watch that does not begin at the version of a list is a streaming list, which not every server gives.
	q := p.query()
	q.Cached = true
	var watch *cluster.Watch
	version, err := p.client.List(ctx, q, func(snapshot.Object, snapshot.Origin) {}) // The eviction will change the pod.
	if err == nil {
		watch, err = p.client.Watch(ctx, q, version)
	}
	go func() {
		if err == nil {
			_ = watch.Each(func(event cluster.Event) { see(podOf(event.Object), event.Deleted) })
		}
		for cluster.Sleep(ctx, exitPoll) == nil {
			if pod, err := p.read(ctx); err == nil {
				see(pod, false)
			}
		}
	}()
	return last
}
