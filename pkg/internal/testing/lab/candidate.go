package lab

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"
)

var errElectionLost = errors.New("leader election lost")

// candidate is a controller that does nothing but run client-go's elector.
type candidate struct {
	FleetOptions
}

// validate has client-go judge the options now, not in a crash loop later.
func (c candidate) validate(client kubernetes.Interface) error {
	lock, err := c.lock(client, resourcelock.ResourceLockConfig{Identity: c.Workload})
	if err != nil {
		return err
	}
	_, err = c.elector(lock, func(context.Context) {})
	return err
}

// run is the candidate's Program.
func (c candidate) run(ctx context.Context, container *Container) error {
	logger := textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(container.Log())))
	ctx = klog.NewContext(ctx, logger)
	config := rest.CopyConfig(container.Config)
	config.UserAgent = c.Workload // which the server makes the field manager
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}

	lockConfig := resourcelock.ResourceLockConfig{Identity: container.Hostname()}
	if c.Identity == PodAndUUID {
		lockConfig.Identity += "_" + string(uuid.NewUUID())
	}
	if c.Events {
		broadcaster := record.NewBroadcaster(record.WithContext(context.WithoutCancel(ctx)))
		defer broadcaster.Shutdown()
		broadcaster.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: client.CoreV1().Events("")})
		source := corev1.EventSource{Component: lockConfig.Identity}
		lockConfig.EventRecorder = broadcaster.NewRecorder(scheme.Scheme, source).WithLogger(logger)
	}
	lock, err := c.lock(client, lockConfig)
	if err != nil {
		return err
	}

	if c.StartUp > 0 && !sleep(ctx, c.StartUp) {
		return nil
	}
	for {
		err := c.campaign(ctx, container.Pod.Name, lock)
		if c.Rejoin && errors.Is(err, errElectionLost) {
			continue
		}
		if err != nil {
			logger.Error(err, "problem running manager") // as a program made with kubebuilder says it
		}
		return err
	}
}

// campaign waits for one term and serves it. It returns nil if ctx ended.
func (c candidate) campaign(ctx context.Context, pod string, lock resourcelock.Interface) error {
	elected := make(chan context.Context, 1)
	elector, err := c.elector(lock, func(term context.Context) { elected <- term })
	if err != nil {
		return err
	}

	// The elector is cancelled only after the term's end has been recorded,
	// as a careful controller stops its work before it releases the lock.
	electorCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		elector.Run(electorCtx)
	}()
	defer func() {
		cancel()
		<-finished
	}()

	select {
	case <-ctx.Done():
		return nil
	case term := <-elected:
		end := c.Terms.Begin(pod, lock.Identity())
		defer end()
		select {
		case <-ctx.Done():
			return nil
		case <-term.Done():
			return errElectionLost
		}
	}
}

func (c candidate) lock(client kubernetes.Interface, config resourcelock.ResourceLockConfig) (resourcelock.Interface, error) {
	lock, err := newLock(c.Kind, client, metav1.ObjectMeta{Namespace: c.Namespace, Name: c.Lock}, config)
	if err != nil {
		return nil, err
	}
	if c.Kind != Lease || c.IgnoreRecordDuration {
		lock = &readFirstLock{Interface: lock}
	}
	if c.IgnoreRecordDuration {
		lock = ownDurationLock{Interface: lock, duration: c.Timings.LeaseDuration}
	}
	if c.ClockOffset != 0 {
		lock = skewedLock{Interface: lock, offset: c.ClockOffset}
	}
	return lock, nil
}

func (c candidate) elector(lock resourcelock.Interface, onElected func(context.Context)) (*leaderelection.LeaderElector, error) {
	return leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock:            lock,
		LeaseDuration:   c.Timings.LeaseDuration,
		RenewDeadline:   c.Timings.RenewDeadline,
		RetryPeriod:     c.Timings.RetryPeriod,
		ReleaseOnCancel: c.ReleaseOnCancel,
		Callbacks:       leaderelection.LeaderCallbacks{OnStartedLeading: onElected, OnStoppedLeading: func() {}},
	})
}
