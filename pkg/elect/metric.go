package elect

import (
	"context"
	"time"

	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/klog/v2"
)

// clientGoMetric sets the gauge that was registered with client-go's
// leaderelection.SetProvider, as controller-runtime and component-base do.
// client-go lets only its own elector reach that gauge, so this runs one, on a
// lock in memory.
type clientGoMetric struct{}

// On wins an election and ends it before the first renewal, which leaves the
// gauge at 1.
func (clientGoMetric) On(name string) {
	ctx, cancel := context.WithCancel(klog.NewContext(context.Background(), klog.Logger{}))
	defer cancel()
	if elector, err := newMemoryElector(name, cancel); err == nil {
		elector.Run(ctx)
	}
}

// Off only makes an elector, which sets the gauge to 0.
func (clientGoMetric) Off(name string) {
	_, _ = newMemoryElector(name, nil) // Its configuration is constant, and valid.
}

func (clientGoMetric) SlowpathExercised(string) {}

func newMemoryElector(name string, onWrite func()) (*leaderelection.LeaderElector, error) {
	return leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Name: name, Lock: memoryLock{onWrite},
		LeaseDuration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: 2 * time.Second,
		Callbacks: leaderelection.LeaderCallbacks{OnStartedLeading: func(context.Context) {}, OnStoppedLeading: func() {}},
	})
}

// memoryLock is always free.
type memoryLock struct{ onWrite func() }

func (memoryLock) Get(context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	return &resourcelock.LeaderElectionRecord{}, nil, nil
}

func (l memoryLock) Update(context.Context, resourcelock.LeaderElectionRecord) error {
	l.onWrite()
	return nil
}

func (l memoryLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.Update(ctx, record)
}

func (memoryLock) RecordEvent(string) {}
func (memoryLock) Identity() string   { return "self" }
func (memoryLock) Describe() string   { return "in memory" }
