package act

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/collect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// holders is all that an AutoReleaser keeps: little of each Lease, and no pod but those of
// holders that seem to have ended.
type holders struct {
	byLease map[snapshot.Key]*holder
	// byHost has the Leases by the host name in their holder's identity.
	byHost map[string][]snapshot.Key
}

type holder struct {
	identity string
	renewed  time.Time
	// seen is its pod, once that shows an exit or is removed.
	seen     *snapshot.Pod
	optedOut bool
	// told is the last decision about it, which is not repeated.
	told string
}

// set notes the record of a Lease; an empty one forgets it.
func (x *holders) set(key snapshot.Key, r lock.Record) {
	if h := x.byLease[key]; h != nil && h.identity == r.Holder {
		h.renewed = r.RenewTime
		return
	} else if h != nil {
		host := election.Host(h.identity)
		if x.byHost[host] = slices.DeleteFunc(x.byHost[host], func(other snapshot.Key) bool { return other == key }); len(x.byHost[host]) == 0 {
			delete(x.byHost, host)
		}
		delete(x.byLease, key)
	}
	if host := election.Host(r.Holder); host != "" {
		x.byLease[key], x.byHost[host] = &holder{identity: r.Holder, renewed: r.RenewTime}, append(x.byHost[host], key)
	}
}

// endedIn returns the Leases whose holder may have ended in pod.
func (x *holders) endedIn(obj snapshot.Object, removed bool) (keys []snapshot.Key) {
	keys = slices.Clone(x.byHost[obj.GetName()])
	if component := (snapshot.Key{Namespace: obj.GetNamespace(), Name: obj.GetLabels()[election.ComponentLabel]}); len(keys) == 0 && x.byLease[component] != nil {
		keys = append(keys, component) // A static pod has its node's name.
	}
	if len(keys) == 0 {
		return nil
	}
	pod := podOf(obj)
	return slices.DeleteFunc(keys, func(key snapshot.Key) bool {
		h := x.byLease[key]
		exited := slices.ContainsFunc(pod.Statuses, func(s snapshot.ContainerStatus) bool {
			return s.LastExit != nil && s.LastExit.Finished.Add(time.Second).After(h.renewed)
		})
		// A pod of the same name in another namespace must not hide the holder's.
		foreign := h.seen != nil && h.seen.Namespace == key.Namespace && pod.Namespace != key.Namespace
		return foreign || !exited && !removed
	})
}

func (r *AutoReleaser) keepWatching(ctx context.Context) error {
	var backoff cluster.Backoff
	tell := func(err error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.OnWatch(err)
	}
	for started, lost := false, false; ; {
		began := time.Now()
		err := r.watch(ctx, func() {
			started, lost = true, false
			tell(nil)
		})
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case !started && (cluster.NeedsUser(err) || errors.Is(err, errPermission)):
			return err
		case !lost:
			lost = true
			tell(err)
		}
		if time.Since(began) > time.Minute {
			backoff.Reset()
		}
		_ = r.Client.WaitToReconnect(ctx, &backoff) // The next try reports the end of ctx.
	}
}

var errPermission = errors.New("permission is missing")

// authorize settles how to write, and where to look for pods.
func (r *AutoReleaser) authorize(ctx context.Context) error {
	writer := cluster.LockWriter{Client: r.Client, Key: snapshot.LockKey{Kind: lock.Lease, Key: snapshot.Key{Namespace: r.Namespace}}}
	mayWrite := writer.Authorize(ctx)
	switch {
	case !r.Client.May(ctx, "get", snapshot.Nodes, "", snapshot.Key{}):
		return fmt.Errorf("%w: you may not get nodes, and a pod's status proves nothing unless its node is ready", errPermission)
	case !mayWrite && !r.DryRun && r.Namespace != "": // With all namespaces, the right may be given in only some.
		return fmt.Errorf("%w: you may not patch or update leases in namespace %s. Ask for it, or try --dry-run", errPermission, r.Namespace)
	}
	r.patches, r.user = writer.Patches || !mayWrite, userName(ctx, r.Client)
	// A controller may keep its Lease in another namespace than its own.
	if r.podNamespace = r.Namespace; r.Client.May(ctx, "watch", snapshot.Pods, "", snapshot.Key{}) {
		r.podNamespace = ""
	}
	return nil
}

// watch lists Leases and pods, and follows both until either watch fails.
func (r *AutoReleaser) watch(ctx context.Context, opened func()) error {
	leases := cluster.Query{Resource: snapshot.Leases, Namespace: r.Namespace, Cached: true}
	if r.Namespace == "" {
		leases.Fields = collect.WithoutNodeLeases
	}
	r.mu.Lock()
	r.holders = holders{map[snapshot.Key]*holder{}, map[string][]snapshot.Key{}}
	r.mu.Unlock()
	version, err := r.Client.List(ctx, leases, func(obj snapshot.Object, _ snapshot.Origin) { r.seeLease(cluster.Event{Object: obj}) })
	if err == nil && r.user == "" { // Only now is the server known to answer.
		err = r.authorize(ctx)
	}
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	group, ctx := errgroup.WithContext(ctx)
	follow := func(q cluster.Query, version string, see func(cluster.Event)) error {
		w, err := r.Client.Watch(ctx, q, version)
		if err == nil {
			group.Go(func() error { return w.Each(see) })
		}
		return err
	}
	pods := cluster.Query{Resource: snapshot.Pods, Namespace: r.podNamespace, Cached: true}
	if err = follow(leases, version, r.seeLease); err == nil {
		version, err = r.listPods(ctx, pods)
	}
	if err == nil {
		err = follow(pods, version, r.seePod)
	}
	if err == nil {
		opened()
		<-ctx.Done()
	}
	stop()
	return cmp.Or(err, group.Wait())
}

// listPods finds the holders that have ended already.
func (r *AutoReleaser) listPods(ctx context.Context, q cluster.Query) (string, error) {
	var ended []snapshot.Key
	version, err := r.Client.List(ctx, q, func(obj snapshot.Object, _ snapshot.Origin) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if len(r.endedIn(obj, false)) > 0 {
			ended = append(ended, snapshot.KeyOf(obj))
		}
	})
	for _, key := range ended { // A list leaves the annotations out.
		q.Namespace = key.Namespace
		if obj, _, err := r.Client.Get(ctx, q, key.Name); err == nil {
			r.seePod(cluster.Event{Object: obj})
		}
	}
	return version, err
}

func (r *AutoReleaser) seeLease(event cluster.Event) {
	var record lock.Record
	if l := lock.Decode(event.Object)[0]; !event.Deleted && l.Format != lock.FormatHeartbeat && r.Keep(l) {
		record = l.Record
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.set(snapshot.KeyOf(event.Object), record)
}

func (r *AutoReleaser) seePod(event cluster.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, key := range r.endedIn(event.Object, event.Deleted) {
		h := r.byLease[key]
		h.seen, h.optedOut = podOf(event.Object), plan.OptsOut(event.Object)
		r.queue.Add(key)
	}
}
