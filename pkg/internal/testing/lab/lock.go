package lab

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// LockKind says in which objects an election keeps its record. The values are
// those of --leader-elect-resource-lock.
type LockKind string

// The locks that client-go has had. The last two are multilocks.
const (
	Lease          LockKind = "leases"
	ConfigMap      LockKind = "configmaps"
	Endpoints      LockKind = "endpoints"
	ConfigMapLease LockKind = "configmapsleases"
	EndpointsLease LockKind = "endpointsleases"
)

func newLock(kind LockKind, client kubernetes.Interface, meta metav1.ObjectMeta, config resourcelock.ResourceLockConfig) (resourcelock.Interface, error) {
	lease := &resourcelock.LeaseLock{LeaseMeta: meta, Client: client.CoordinationV1(), LockConfig: config}
	switch kind {
	case Lease:
		return lease, nil
	case ConfigMap:
		return newConfigMapLock(client, meta, config), nil
	case Endpoints:
		return newEndpointsLock(client, meta, config), nil
	case ConfigMapLease:
		return newMultiLock(newConfigMapLock(client, meta, config), lease), nil
	case EndpointsLease:
		return newMultiLock(newEndpointsLock(client, meta, config), lease), nil
	default:
		return nil, fmt.Errorf("unknown lock kind %q", kind)
	}
}

func newMultiLock(legacy, lease resourcelock.Interface) resourcelock.Interface {
	return &resourcelock.MultiLock{Primary: legacy, Secondary: lease}
}

// readFirstLock makes today's elector read before every write, as all did before
// client-go v0.30, by failing the blind update that it tries first. It matters:
// a multilock that is updated blindly overwrites whatever its Lease says.
type readFirstLock struct {
	resourcelock.Interface
	read bool
}

func (l *readFirstLock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	l.read = err == nil
	return record, raw, err
}

func (l *readFirstLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	if !l.read {
		return errors.New("the lock must be read before it is written")
	}
	l.read = false
	return l.Interface.Update(ctx, record)
}

// ownDurationLock makes an elector time others' terms by its own lease duration,
// as all did before client-go v0.27.
type ownDurationLock struct {
	resourcelock.Interface
	duration time.Duration
}

func (l ownDurationLock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	if err == nil {
		record.LeaseDurationSeconds = int(l.duration / time.Second)
	}
	return record, raw, err
}

// skewedLock writes the times of a clock that is off.
type skewedLock struct {
	resourcelock.Interface
	offset time.Duration
}

// Get undoes the offset, because the elector writes the acquire time back.
func (l skewedLock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	if err == nil {
		*record = shiftRecord(*record, -l.offset)
	}
	return record, raw, err
}

func (l skewedLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.Interface.Create(ctx, shiftRecord(record, l.offset))
}

func (l skewedLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.Interface.Update(ctx, shiftRecord(record, l.offset))
}

func shiftRecord(record resourcelock.LeaderElectionRecord, offset time.Duration) resourcelock.LeaderElectionRecord {
	for _, t := range []*metav1.Time{&record.AcquireTime, &record.RenewTime} {
		if !t.IsZero() {
			t.Time = t.Add(offset)
		}
	}
	return record
}
