package act

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// exitPoll is how often the leader's pod is read while a fence waits for its exit.
const exitPoll = 250 * time.Millisecond

// podStatus is the leader's pod on an API server. The simulation has its own.
type podStatus interface {
	// read returns nil if the pod does not exist.
	read(ctx context.Context) (*snapshot.Pod, error)
	// nodeReady is false also if that is not known.
	nodeReady(ctx context.Context) bool
}

type clusterPod struct {
	*Runner
	pod *snapshot.Pod
}

func (p clusterPod) read(ctx context.Context) (*snapshot.Pod, error) { return p.getPod(ctx, p.pod.Key) }

func (p clusterPod) nodeReady(ctx context.Context) bool {
	obj, origin, err := p.Client.Get(ctx, cluster.Query{Resource: snapshot.Nodes}, p.pod.Node)
	if err != nil {
		return false
	}
	s := snapshot.New()
	s.Add(obj, origin)
	node := s.Nodes[p.pod.Node]
	return node != nil && node.Ready == corev1.ConditionTrue
}

// releaseOnExit releases the lock as soon as the old leader is proven to have exited. It
// is called after the fence's last write, so without proof there is nothing left to do.
func (f *fence) releaseOnExit(ctx context.Context) error {
	if f.patched {
		f.notes = append(f.notes, "--fast had no effect: the leader's last renewal is not known, because the API server answers too slowly")
		return nil
	}
	proven := false
	for next := time.Now(); f.inPlace() && next.Before(f.end()); {
		if timedOut, err := f.await(ctx, next); err != nil {
			return err
		} else if !timedOut {
			continue
		}
		if proven = proven || f.exitIsProven(ctx); proven {
			f.likelyAt = snapshot.Earliest(f.likelyAt, time.Now())
			// As a leader releases. A short duration alone would be ignored by older
			// electors, and would cost the others a second poll.
			release := f.record(time.Second)
			release.Holder = ""
			err := f.put(ctx, f.store.replace, release, time.Until(f.end()))
			if f.EndedEarly = err == nil || f.sameObject() && f.current.Holder == ""; f.EndedEarly {
				f.report(0, "%s has exited; ended the block of %s early", f.Leader().Name(), f.Lock.Key())
				return nil
			} else if permanent(err) {
				f.notes = append(f.notes, "--fast had no effect: "+f.writeFailure(err).Error())
				return nil
			}
		}
		next = time.Now().Add(exitPoll)
	}
	if f.inPlace() && !proven {
		f.notes = append(f.notes, fmt.Sprintf("--fast had no effect: the status of pod %s and its node did not prove in time that the leader had exited", f.Leader().Name()))
	}
	return nil
}

func (f *fence) exitIsProven(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, f.writeLimit)
	defer cancel()
	pod, err := f.podStatus.read(ctx)
	return err == nil && f.ProvesExit(f.pod, pod, f.lastRenewal) && f.podStatus.nodeReady(ctx)
}
