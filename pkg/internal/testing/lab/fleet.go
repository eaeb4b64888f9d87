package lab

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
)

// IdentityStyle says what a candidate calls itself.
type IdentityStyle int

const (
	// PodAndUUID is <pod>_<uuid>, with a new UUID after each restart.
	PodAndUUID IdentityStyle = iota
	// PodName is the pod's name alone, and so survives a restart.
	PodName
)

// FleetOptions describe a Deployment of client-go electors. Namespace, and one
// of Lock and Workload, are required.
type FleetOptions struct {
	// Namespace must exist. It holds both the lock and the pods.
	Namespace string
	// Lock names the lock, and Workload the Deployment. Each defaults to the
	// other. A second fleet of one Workload is that Deployment's next revision.
	Lock, Workload string
	// Kind defaults to Lease.
	Kind LockKind
	// Timings default to FastTimings.
	Timings  Timings
	Identity IdentityStyle

	// ReleaseOnCancel makes a leader give the lock up when it is terminated.
	ReleaseOnCancel bool
	// Rejoin makes a deposed leader campaign again, under the same identity,
	// instead of exiting.
	Rejoin bool
	// IgnoreRecordDuration makes candidates time others' terms by their own
	// lease duration, as client-go did before v0.27.
	IgnoreRecordDuration bool
	// ClockOffset is added to the times that candidates write.
	ClockOffset time.Duration
	// StartUp passes before a candidate campaigns. See [UsualStartUp].
	StartUp time.Duration
	// Events makes candidates record "became leader" and "stopped leading".
	// As with real ones, the latter is often lost in the exit.
	Events bool
	// Terms receives the terms. Fleets that compete for one lock share it, so
	// that overlaps between them show. The default is a new one.
	Terms *Terms

	// Replicas, Nodes and EditTemplate are as in DeploymentOptions.
	Replicas     int
	Nodes        []Node
	EditTemplate func(*corev1.PodTemplateSpec)
	// Config and RestartDelay are as in PodOptions.
	Config       *rest.Config
	RestartDelay time.Duration
}

// Fleet is a set of pods that compete for one lock. To crash, terminate or stop
// one of them, see [Pod].
type Fleet struct {
	Namespace string
	Lock      string
	// Workload is the name of the Deployment, or of the component.
	Workload string
	Timings  Timings
	Pods     Pods
	Terms    *Terms
}

// StartFleet runs a Deployment whose pods campaign with stock client-go. It does
// not wait for a leader.
func (c *Cluster) StartFleet(ctx context.Context, options FleetOptions) (*Fleet, error) {
	options.Lock = cmp.Or(options.Lock, options.Workload)
	options.Workload = cmp.Or(options.Workload, options.Lock)
	options.Kind = cmp.Or(options.Kind, Lease)
	options.Timings = cmp.Or(options.Timings, FastTimings())
	options.Terms = cmp.Or(options.Terms, new(Terms))
	if options.Namespace == "" || options.Lock == "" {
		return nil, fmt.Errorf("fleet %s/%s needs both a namespace and a name", options.Namespace, options.Lock)
	}
	program := candidate{options}
	if err := program.validate(c.Client); err != nil {
		return nil, fmt.Errorf("fleet %s/%s: %w", options.Namespace, options.Lock, err)
	}

	revision, err := c.RunDeployment(ctx, DeploymentOptions{
		Namespace: options.Namespace,
		Name:      options.Workload,
		Replicas:  options.Replicas,
		Nodes:     options.Nodes,
		EditTemplate: func(template *corev1.PodTemplateSpec) {
			template.Spec.Containers[0].Args = electionFlags(options.Namespace, options.Lock, options.Kind, options.Timings)
			if options.EditTemplate != nil {
				options.EditTemplate(template)
			}
		},
		Pod: PodOptions{Program: program.run, Config: options.Config, RestartDelay: options.RestartDelay},
	})
	if err != nil {
		return nil, err
	}
	return &Fleet{
		Namespace: options.Namespace,
		Lock:      options.Lock,
		Workload:  options.Workload,
		Timings:   options.Timings,
		Pods:      revision.Pods,
		Terms:     options.Terms,
	}, nil
}

// Leader is a term and the pod that serves it.
type Leader struct {
	*Pod
	Term Term
}

// Leader returns the fleet's pod that believes it leads; of several, the latest.
func (f *Fleet) Leader() (leader Leader, found bool) {
	for _, term := range slices.Backward(f.Terms.All()) {
		if pod := f.Pods.Named(term.Pod); pod != nil && term.Open() {
			return Leader{Pod: pod, Term: term}, true
		}
	}
	return Leader{}, false
}

// WaitForLeader waits until one of the fleet's pods leads.
func (f *Fleet) WaitForLeader(ctx context.Context) (Leader, error) {
	return f.waitFor(ctx, "a leader", Term.Open)
}

// WaitForSuccessor returns the fleet's first term that began after previous
// did. It may be the same pod's, and it may be over already.
func (f *Fleet) WaitForSuccessor(ctx context.Context, previous Leader) (Leader, error) {
	return f.waitFor(ctx, "a successor to "+previous.Name, func(term Term) bool { return term.Start.After(previous.Term.Start) })
}

func (f *Fleet) waitFor(ctx context.Context, what string, match func(Term) bool) (Leader, error) {
	term, err := f.Terms.Wait(ctx, func(term Term) bool { return f.Pods.Named(term.Pod) != nil && match(term) })
	if err != nil {
		return Leader{}, fmt.Errorf("wait for %s in %s/%s: %w%s", what, f.Namespace, f.Lock, err, f.Pods.DescribeExits())
	}
	return Leader{Pod: f.Pods.Named(term.Pod), Term: term}, nil
}

// Standbys returns the fleet's pods other than the one that [Fleet.Leader] does.
func (f *Fleet) Standbys() Pods {
	leader, _ := f.Leader()
	return slices.DeleteFunc(slices.Clone(f.Pods), func(pod *Pod) bool { return pod == leader.Pod })
}

// Stop crashes all candidates for good. The lock and the Pod objects stay as
// they are, so the lock expires.
func (f *Fleet) Stop() { f.Pods.Stop() }
