package ctrlelect

import (
	"errors"
	"os"
	"strings"
	"time"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
)

// Option sets what a manager's options have no field for. It gets the election's
// options as they follow from the manager's. SingleTerm is always on.
type Option func(*elect.Options)

// WithIdentityFile lets a container that restarts in its pod release its old term
// at once. See [elect.Options.IdentityFile].
func WithIdentityFile(path string) Option {
	return func(o *elect.Options) { o.IdentityFile = path }
}

// WithPodLabel has the leader label its pod, for a Service that reaches only the leader.
// See [elect.Options.LabelPod].
func WithPodLabel() Option {
	return func(o *elect.Options) { o.LabelPod = true }
}

// handoverTimeout is short because a stock manager gives its work no time at all
// when it loses the lock. Work that takes longer still has until the term runs out.
const handoverTimeout = time.Second

// electionOptions translates a manager's options.
func electionOptions(o manager.Options, extra []Option) (elect.Options, error) {
	election := elect.Options{
		Disabled: !o.LeaderElection, Name: o.LeaderElectionID, Namespace: o.LeaderElectionNamespace,
		Lock: elect.LockKind(o.LeaderElectionResourceLock), LockLabels: o.LeaderElectionLabels,
		LeaseDuration: ptr.Deref(o.LeaseDuration, 0), RenewDeadline: ptr.Deref(o.RenewDeadline, 0), RetryPeriod: ptr.Deref(o.RetryPeriod, 0),
		DrainTimeout: ptr.Deref(o.GracefulShutdownTimeout, 0), HandoverTimeout: handoverTimeout,
	}
	if election.DrainTimeout < 0 { // The manager waits for ever.
		election.DrainTimeout = 24 * time.Hour
	}
	for _, apply := range extra {
		apply(&election)
	}
	election.SingleTerm = true

	switch {
	case election.Disabled:
		// Like a stock manager, it does not mind the options of an election that is off.
		return elect.Options{Disabled: true, Name: "manager", Metric: noMetric{}, OnNewLeader: election.OnNewLeader}, nil
	case election.Name == "":
		return election, errors.New("LeaderElection is on, but LeaderElectionID is empty: name the lock")
	case o.LeaderElectionResourceLockInterface != nil:
		return election, errors.New("LeaderElectionResourceLockInterface is set, but only client-go's elector can use it: " +
			"name the lock with LeaderElectionID, and its kind with LeaderElectionResourceLock")
	case election.Namespace == "":
		// Not $POD_NAMESPACE, as elect would have it: stock replicas must find the same lock.
		text, err := os.ReadFile(serviceAccountNamespace)
		election.Namespace = strings.TrimSpace(string(text))
		if election.Namespace == "" {
			return election, errors.Join(errors.New("LeaderElection is on, but this is no pod with a service account: "+
				"set LeaderElectionNamespace, or switch the election off"), err)
		}
	}
	return election, nil
}

const serviceAccountNamespace = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"

type noMetric struct{}

func (noMetric) On(string)                {}
func (noMetric) Off(string)               {}
func (noMetric) SlowpathExercised(string) {}
