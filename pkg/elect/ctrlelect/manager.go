package ctrlelect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
)

// NewManager is ctrl.NewManager with the election of pkg/elect. It reads the same
// options: LeaderElection switches the election on, LeaderElectionID names the
// lock, and so on. LeaderElectionResourceLock may be any [elect.LockKind].
// LeaderElectionReleaseOnCancel matters only if work may run outside the manager, as the
// package's comment explains. LeaderElectionResourceLockInterface is an error.
//
// The program must exit when the manager's Start returns.
func NewManager(config *rest.Config, options manager.Options, extra ...Option) (manager.Manager, error) {
	if config == nil {
		return nil, errors.New("ctrlelect: NewManager needs a rest.Config, but it is nil")
	}
	election, err := electionOptions(options, extra)
	if err != nil {
		return nil, fmt.Errorf("ctrlelect: %w", err)
	}
	elector, err := elect.New(cmp.Or(options.LeaderElectionConfig, config), election)
	if err != nil {
		return nil, fmt.Errorf("ctrlelect: with the manager's LeaderElection options: %w", err)
	}

	if isGated(config, elector) {
		return nil, errors.New("ctrlelect: the config comes from the Gate of another elector, and this manager runs its own: pass the plain config")
	}

	m := &electedManager{elector: elector, disabled: election.Disabled, work: newLeaderWork(), elected: make(chan struct{})}
	waitsForRunnables := ptr.Deref(options.GracefulShutdownTimeout, -1) != 0
	m.releasesBeforeExit = options.LeaderElectionReleaseOnCancel && waitsForRunnables
	if !election.Disabled {
		config = m.gate(config, &options)
		m.caches.timeout = cmp.Or(options.Controller.CacheSyncTimeout, 2*time.Minute) // As for its controllers.
		m.caches.brokenAfter = cmp.Or(election.RenewDeadline, 10*time.Second)
		m.caches.track(&options.Cache)
	}
	// The stock manager takes itself for elected, and gets only what every replica runs.
	options.LeaderElection = false
	if m.Manager, err = manager.New(config, options); err != nil {
		return nil, err
	}
	if err := m.AddHealthzCheck("leader-election", elector.Check); err != nil {
		return nil, err
	}
	return m, nil
}

// ElectorOf returns the elector of a manager from [NewManager], for its methods Leader,
// Leading and Resign. It returns nil for any other manager.
func ElectorOf(mgr manager.Manager) *elect.Elector {
	if m, ok := mgr.(*electedManager); ok {
		return m.elector
	}
	return nil
}

// WaitForCluster is an option of cluster.New, for a further cluster that is added to mgr.
// A term then begins only after that cluster's cache has caught up too, so nobody leads
// while it cannot be reached. Pass it last. It does nothing unless mgr is from [NewManager].
func WaitForCluster(mgr manager.Manager) cluster.Option {
	return func(options *cluster.Options) {
		if m, ok := mgr.(*electedManager); ok && !m.disabled {
			m.caches.track(&options.Cache)
		}
	}
}

type electedManager struct {
	manager.Manager
	elector *elect.Elector
	work    *leaderWork
	caches  caches
	// disabled says that the election is off.
	disabled bool

	started atomic.Bool
	// promoted is set when the term begins, and elected closed when its work has.
	promoted atomic.Bool
	elected  chan struct{}
	// releasesBeforeExit says that the lock may go once the stock manager has stopped, even
	// if work outside it runs until the process ends.
	releasesBeforeExit bool
}

func (m *electedManager) Elected() <-chan struct{} {
	if !m.work.mayEscape() {
		return nil // The term is over, and there will be no other.
	}
	return m.elected
}

func (m *electedManager) Add(r manager.Runnable) error {
	if _, isElector := r.(*elect.Elector); isElector {
		return errors.New("ctrlelect: this manager runs an elector of its own: remove elect.New, Gate and LeaderOnly")
	}
	if !needsElection(r) {
		return m.Manager.Add(r)
	}
	if w, ok := r.(warmer); ok {
		if err := m.Manager.Add(warmUp{warmer: w, work: m.work}); err != nil {
			return err
		}
	}
	return m.work.add(r)
}

func (m *electedManager) Start(ctx context.Context) error {
	if m.started.Swap(true) {
		return errors.New("ctrlelect: the manager has already been started")
	}
	// Before the probes are served, and a Service sends to this pod.
	if err := m.elector.RemoveLabel(ctx); err != nil {
		return err
	}
	return m.runCampaign(ctx)
}
