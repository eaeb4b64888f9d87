package elect

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/klog/v2"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect/internal/protocol"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// NewResourceLock returns any [LockKind] as a lock for client-go's own elector,
// or for controller-runtime's LeaderElectionResourceLockInterface. Unlike
// client-go's former MultiLock, it writes each object against the version that
// was read, and never releases another's term.
//
// The options that count are Name, Namespace, Pod, Lock and the timings, which
// should be the elector's; any other is logged as an error. Each request times out after (RenewDeadline -
// RetryPeriod) / 2, and a leader's requests fail from RetryPeriod + RenewDeadline
// after its last renewal: client-go tries to release before it stops the work.
func NewResourceLock(config *rest.Config, options Options) (resourcelock.Interface, error) {
	if ignored := ignoredByResourceLock(options); len(ignored) > 0 {
		klog.Background().Error(nil, "NewResourceLock ignores some options, because client-go runs the election; use elect.New for them", "name", options.Name, "options", ignored)
	}
	options.Disabled = false
	e, err := New(config, options)
	if err != nil {
		return nil, err
	}
	return &resourceLock{client: e.client, kind: options.Lock, identity: e.identity, timings: options.timings()}, nil
}

func ignoredByResourceLock(o Options) (names []string) {
	for name, set := range map[string]bool{
		"Disabled": o.Disabled, "DrainTimeout": o.DrainTimeout != 0, "SingleTerm": o.SingleTerm, "OnOverrun": o.OnOverrun != nil,
		"HandoverTimeout": o.HandoverTimeout != 0, "LockLabels": len(o.LockLabels) > 0, "LabelPod": o.LabelPod,
		"Metric": o.Metric != nil, "OnNewLeader": o.OnNewLeader != nil, "IdentityFile": o.IdentityFile != "",
	} {
		if set {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

type resourceLock struct {
	client   *client
	kind     LockKind
	identity string
	timings  protocol.Timings

	mu     sync.Mutex
	stores []store
	// observed are the versions last read or written; nil before the first Get.
	observed []protocol.Observation
	// From cutoff to resume, requests fail at once. Both are zero unless this
	// replica last wrote itself as the holder.
	cutoff, resume time.Time
}

// withinTerm keeps a leader's requests from delaying the end of its work.
func (l *resourceLock) withinTerm(ctx context.Context) (context.Context, context.CancelFunc) {
	if time.Now().Before(l.resume) {
		return context.WithDeadline(ctx, l.cutoff)
	}
	return context.WithCancel(ctx)
}

// renewed notes a write of this replica that began at start. The cutoff scales
// with the record's duration, so that an elector with longer timings than the
// options' is not cut off between two renewals.
func (l *resourceLock) renewed(start time.Time, duration time.Duration) {
	share := float64(l.timings.RetryPeriod+l.timings.RenewDeadline) / float64(l.timings.LeaseDuration)
	l.cutoff = start.Add(time.Duration(share * float64(duration)))
	l.resume = l.cutoff.Add(duration)
}

func (l *resourceLock) Identity() string { return l.identity }
func (l *resourceLock) Describe() string { return l.client.key.String() }

// Get returns one record for all objects. Its raw form changes whenever any of
// them does, so that the elector waits until all have stood still for a term.
func (l *resourceLock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	ctx, cancel := l.withinTerm(ctx)
	defer cancel()
	if l.stores == nil {
		stores, err := l.client.stores(ctx, l.kind)
		if err != nil {
			return nil, nil, err
		}
		l.stores = stores
	}

	var observed []protocol.Observation
	var records []lock.Record
	exists := false
	for _, s := range l.stores {
		obj, err := s.get(ctx)
		if err != nil {
			return nil, nil, err
		}
		observation := protocol.Classify(obj)
		if err := observation.Blocker(); err != nil {
			return nil, nil, fmt.Errorf("cannot take %s: %w", s, err)
		}
		observed, records, exists = append(observed, observation), append(records, observation.Record), exists || obj != nil
	}
	raw, err := json.Marshal(records)
	if err != nil {
		return nil, nil, fmt.Errorf("encode the records of %s: %w", l.client.key, err)
	}
	l.observed = observed
	if !exists {
		return nil, nil, apierrors.NewNotFound(coordinationv1.Resource("locks"), l.client.key.Name)
	}
	return merge(records), raw, nil
}

// differentHolders stands for holders that differ, as it did in client-go's MultiLock.
// It is never stored.
const differentHolders = "leaderelection.k8s.io/unknown"

// merge returns a record that has a holder if any of records does, and names it
// only if they agree.
func merge(records []lock.Record) *resourcelock.LeaderElectionRecord {
	merged := &resourcelock.LeaderElectionRecord{}
	for _, r := range records {
		switch {
		case merged.HolderIdentity == "" || merged.HolderIdentity == r.Holder:
			merged.HolderIdentity = r.Holder
			merged.AcquireTime, merged.RenewTime = metav1.NewTime(r.AcquireTime), metav1.NewTime(r.RenewTime)
		case r.Holder != "":
			merged.HolderIdentity = differentHolders
		}
		merged.LeaseDurationSeconds = max(merged.LeaseDurationSeconds, int(r.Duration/time.Second))
		merged.LeaderTransitions = max(merged.LeaderTransitions, r.Transitions)
	}
	return merged
}

func (l *resourceLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.Update(ctx, record)
}

func (l *resourceLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.observed == nil {
		return fmt.Errorf("lock %s must be read before it is written", l.client.key)
	}
	ctx, cancel := l.withinTerm(ctx)
	defer cancel()
	start := time.Now()
	to := lock.Record{
		Holder: record.HolderIdentity, Duration: time.Duration(record.LeaseDurationSeconds) * time.Second,
		AcquireTime: record.AcquireTime.Time, RenewTime: record.RenewTime.Time, Transitions: record.LeaderTransitions,
	}
	for i, s := range l.stores {
		// client-go reads before it releases, but does not look at the result.
		if to.Holder == "" && l.observed[i].Holder != l.identity {
			continue
		}
		obj, err := l.observed[i].With(to, s.blank)
		if err == nil {
			obj, err = s.put(ctx, obj)
		}
		if err != nil {
			return err
		}
		l.observed[i] = protocol.Classify(obj)
	}
	l.cutoff, l.resume = time.Time{}, time.Time{}
	if to.Holder == l.identity {
		l.renewed(start, to.Duration)
	}
	return nil
}

// RecordEvent does not wait for the Event: client-go calls it within the term.
func (l *resourceLock) RecordEvent(what string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if what == "stopped leading" { // The release is over, and the elector may campaign again.
		l.cutoff, l.resume = time.Time{}, time.Time{}
	}
	if n := len(l.observed); n > 0 && l.observed[n-1].Object != nil {
		go l.client.recordEvent(context.Background(), l.observed[n-1].Object, l.identity, what, metav1.Now())
	}
}
