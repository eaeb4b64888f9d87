package elect

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/tools/leaderelection"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect/internal/protocol"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Options configure an [Elector]. Only Name is required.
type Options struct {
	// Name is the name of the lock's object.
	Name string
	// Namespace holds the lock. The default is $POD_NAMESPACE, or else the
	// service account's. Outside a cluster there is no default, and [New] fails
	// without one, unless the election is Disabled.
	Namespace string
	// Pod is this replica's name, to which a UUID is added to make its
	// identity. The default is $POD_NAME, or else the host name.
	Pod string
	// Lock defaults to [Lease].
	Lock LockKind
	// LockLabels are put on the lock's objects.
	LockLabels map[string]string
	// Disabled turns the election off: the work just runs.
	Disabled bool

	// LeaseDuration is how long standbys wait after a renewal, in whole
	// seconds. The default is 15s.
	LeaseDuration time.Duration
	// RenewDeadline is how long the work may go on after the start of the last
	// renewal that succeeded. It must be below 95% of (LeaseDuration - 1s); what
	// is left of that is the time that the work has to stop. The default is 10s.
	RenewDeadline time.Duration
	// RetryPeriod is the time between renewals, at most half of RenewDeadline.
	// The default is 2s.
	RetryPeriod time.Duration
	// DrainTimeout is how long the lock is still renewed for work that has been
	// asked to stop. The default is 30s. Work that takes longer has until the term
	// runs out, and then overruns it.
	DrainTimeout time.Duration
	// HandoverTimeout replaces DrainTimeout when the work is stopped for a handover.
	// Work that will not stop leaves no leader for this time and a lease duration.
	HandoverTimeout time.Duration

	// SingleTerm is for work that cannot be started twice. [Elector.Run] then
	// returns [ErrLost] or [ErrYielded] instead of campaigning again. ErrYielded
	// is no failure: exit with status 0.
	SingleTerm bool
	// OnOverrun is called, on a goroutine of its own, if the work has not
	// returned by the time that another replica could take the lock. The default
	// ends the process with status 1. [Elector.Check] fails in either case.
	OnOverrun func()
	// Metric is told what client-go tells it, with Name as the name. Its methods
	// must not block. The default sets the gauge leader_election_master_status
	// that controller-runtime and component-base register with client-go.
	Metric leaderelection.LeaderMetric
	// OnNewLeader, if set, is called with the holder's identity when this replica
	// sees a new one, itself included. Calls come in order, from one goroutine;
	// while one runs, only the latest change is kept. A released lock and the
	// placeholder of "kubectl leader yield" are not reported. The identity comes
	// from the cluster, and is untrusted.
	OnNewLeader func(identity string)

	// LabelPod has the leader label its pod leader.kubectl-leader.io/NAME: "true", so
	// that a Service can select it. No two pods of a namespace have that label at once:
	// a new leader first removes it from the others. The work does not wait for the
	// label, and a leader that crashes or is cut off keeps it until there is a new one.
	// It needs the rights to get, list and patch pods, or [Elector.Run] fails. Without
	// watch, an edit of the label is undone only after up to a minute.
	// With the election Disabled, nothing is labelled.
	LabelPod bool

	// IdentityFile, if set, lets a container that restarts in its pod release its
	// old term at once. It is the path of a file, one for each election, on an
	// emptyDir. The elector keeps its identity there and holds a flock on it, so a
	// process that gets the flock knows that the one before it is dead. Do not set
	// it if child processes or requests to other systems can go on with the work
	// after this process has died: they no longer get a lease duration to end.
	IdentityFile string
}

func (o Options) timings() protocol.Timings {
	return protocol.Timings{
		LeaseDuration:   cmp.Or(o.LeaseDuration, 15*time.Second),
		RenewDeadline:   cmp.Or(o.RenewDeadline, 10*time.Second),
		RetryPeriod:     cmp.Or(o.RetryPeriod, 2*time.Second),
		DrainTimeout:    cmp.Or(o.DrainTimeout, 30*time.Second),
		HandoverTimeout: o.HandoverTimeout,
	}
}

// invalid wraps an error that begins with the name of an option.
func invalid(err error) error { return fmt.Errorf("elect: option %w", err) }

func (o Options) validate() error {
	if problems := validation.IsDNS1123Subdomain(o.Name); len(problems) > 0 {
		return fmt.Errorf("Name is %q: %s", o.Name, strings.Join(problems, "; ")) //nolint:staticcheck // The name of a field.
	}
	if _, err := o.Lock.objects(); err != nil {
		return err
	}
	if problems := validation.IsQualifiedName(lock.LeaderLabel(o.Name)); o.LabelPod && len(problems) > 0 {
		return fmt.Errorf("LabelPod is set, but Name does not fit in a label: %s", strings.Join(problems, "; "))
	}
	if problems := metavalidation.ValidateLabels(o.LockLabels, nil); len(problems) > 0 {
		return fmt.Errorf("LockLabels is invalid: %s", problems[0].ErrorBody())
	}
	return o.timings().Validate()
}
