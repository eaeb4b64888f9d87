package main

import (
	"context"
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// follower returns a gated manager that has yet to be run, beside a leader.
func (c cluster) follower() (_ ctrl.Manager, _ *elect.Elector, stopLeader func()) {
	leader, err := elect.New(c.Config, c.election("a"))
	check(c.t, err)
	ctx, stopLeader := context.WithCancel(c.t.Context())
	stopped := make(chan error, 1)
	go func() { stopped <- leader.Start(ctx) }()
	c.t.Cleanup(func() { check(c.t, receive(c.t, "the leader to stop", stopped)) })
	until(c.t, "a leads", leader.Leading)

	elector, err := elect.New(c.Config, c.election("b"))
	check(c.t, err)
	mgr, err := ctrl.NewManager(elector.Gate(c.Config), c.managerOptions())
	check(c.t, err)
	check(c.t, mgr.Add(elector))
	return mgr, elector, stopLeader
}

func TestAReconcilerOnEveryReplicaMakesItsRefusedWriteAfterPromotion(t *testing.T) {
	c := newCluster(t)
	mgr, elector, stopLeader := c.follower()
	everything := elect.Requeue[ctrl.Request]{Elector: elector, List: func(ctx context.Context) (keys []ctrl.Request, err error) {
		var list corev1.ConfigMapList
		err = mgr.GetClient().List(ctx, &list)
		for _, item := range list.Items {
			keys = append(keys, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&item)})
		}
		return keys, err
	}}
	writes := make(chan error, 16)
	check(t, ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).WatchesRawSource(everything).Complete(
		reconcile.Func(func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
			// No retry is asked for, so only the promotion can bring a second call.
			writes <- mgr.GetClient().Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: request.Namespace, Name: request.Name}})
			return ctrl.Result{}, nil
		})))
	c.run(mgr)

	c.createObject()
	if err := receive(t, "the follower's write", writes); !errors.Is(err, elect.ErrNotLeader) {
		t.Fatalf("the follower's write: %v", err)
	}
	stopLeader()
	check(t, receive(t, "the leader's write", writes))
}

func TestAFollowersEventIsNotPublishedAfterItsPromotion(t *testing.T) {
	c := newCluster(t)
	mgr, elector, stopLeader := c.follower()
	recorder := mgr.GetEventRecorderFor("test") //nolint:staticcheck // This recorder sends in order, which the test needs.
	c.run(mgr)
	until(t, "b sees the leader", func() bool { return elector.Leader() != "" })
	subject := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: c.Namespace, Name: "x"}}
	recorder.Event(subject, corev1.EventTypeNormal, "AsFollower", "")
	c.awaitRenewals()

	stopLeader()
	until(t, "b leads", elector.Leading)
	recorder.Event(subject, corev1.EventTypeNormal, "AsLeader", "")
	var reasons string
	until(t, "the leader's Event is published", func() bool {
		events, err := c.Client.CoreV1().Events(c.Namespace).List(t.Context(), metav1.ListOptions{})
		check(t, err)
		for _, event := range events.Items {
			reasons += event.Reason + " "
		}
		return strings.Contains(reasons, "AsLeader")
	})
	if strings.Contains(reasons, "AsFollower") {
		t.Error("the follower's Event was published")
	}
}

func TestAManagerElectsThroughTheDualLock(t *testing.T) {
	c := newCluster(t)
	resource, err := elect.NewResourceLock(c.Config, elect.Options{Name: c.Namespace, Namespace: c.Namespace, Lock: elect.ConfigMapAndLease})
	check(t, err)
	options := c.managerOptions()
	options.LeaderElection, options.LeaderElectionResourceLockInterface = true, resource
	mgr, err := ctrl.NewManager(c.Config, options)
	check(t, err)
	c.run(mgr)
	receive(t, "the election", mgr.Elected())
	cm, err := c.Client.CoreV1().ConfigMaps(c.Namespace).Get(t.Context(), c.Namespace, metav1.GetOptions{})
	check(t, err)
	if holder := lock.Decode(cm)[0].Holder; c.lease().Holder != resource.Identity() || holder != resource.Identity() {
		t.Errorf("Lease %q, ConfigMap %q", c.lease().Holder, holder)
	}
}
