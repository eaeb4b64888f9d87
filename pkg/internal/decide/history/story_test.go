package history_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

const lease = 15.0 // seconds, as all times in these tests are

func cart() snapshot.Key { return snapshot.Key{Namespace: "shop", Name: "cart"} }

// clue adds what one source knows to a snapshot.
type clue func(*snapshot.Snapshot)

func stamp(at float64) metav1.Time { return metav1.NewTime(second(at).Truncate(time.Second)) }

func event(reason, message string, first, last float64) clue {
	return func(s *snapshot.Snapshot) {
		s.Add(&corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{Namespace: "shop", Name: fmt.Sprint(message, first)},
			InvolvedObject: corev1.ObjectReference{Kind: "Lease", Name: "cart"},
			Reason:         reason, Message: message, FirstTimestamp: stamp(first), LastTimestamp: stamp(last),
		}, snapshot.Origin{})
	}
}

func became(identity string, at float64) clue {
	return event(snapshot.ReasonElection, identity+" became leader", at, at)
}

func yielded(from, to string, began, ended float64) clue {
	return event(snapshot.ReasonYield, fmt.Sprintf("ann yielded the lock from %s to %s (method: fence)", from, to), began, ended)
}

// probed has the kubelet's Events of a liveness probe of pod a that failed from first on, and of the kill.
func probed(first, killed float64) clue {
	const pod = "a"
	return func(s *snapshot.Snapshot) {
		add := func(reason, message string, from float64) {
			s.Add(&corev1.Event{
				ObjectMeta:     metav1.ObjectMeta{Namespace: "shop", Name: pod + reason},
				InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: "shop", Name: pod, FieldPath: "spec.containers{main}"},
				Reason:         reason, Message: message, FirstTimestamp: stamp(from), LastTimestamp: stamp(killed),
			}, snapshot.Origin{})
		}
		add("Unhealthy", "Liveness probe failed: connection refused", first)
		add("Killing", "Container main failed liveness probe, will be restarted", killed)
	}
}

func logged(pod string, acquired, until float64, edits ...func(*electorlog.Run)) clue {
	return func(s *snapshot.Snapshot) {
		r := electorlog.Run{Lock: cart(), Source: "a log of " + pod, Pod: snapshot.Key{Namespace: "shop", Name: pod}, Led: true, Acquired: second(acquired), Until: second(until)}
		for _, edit := range edits {
			edit(&r)
		}
		s.Runs = append(s.Runs, r)
	}
}

func lost(cause electorlog.Cause) func(*electorlog.Run) {
	return func(r *electorlog.Run) { r.Lost, r.Cause = true, cause }
}

func failing(since float64) func(*electorlog.Run) {
	return func(r *electorlog.Run) { r.FirstFailure = second(since) }
}

// record is a Lease, and when it was read.
type record struct {
	holder                           string
	created, acquired, renewed, read float64
	transitions                      int32
}

func (r record) clue(s *snapshot.Snapshot) {
	s.Now = second(r.read)
	s.Add(r.lease(), snapshot.Origin{At: s.Now})
}

func (r record) lease() *coordinationv1.Lease {
	return &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "cart", CreationTimestamp: stamp(r.created)},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity: &r.holder, LeaseDurationSeconds: ptr.To[int32](lease), LeaseTransitions: &r.transitions,
			AcquireTime: ptr.To(metav1.NewMicroTime(second(r.acquired))), RenewTime: ptr.To(metav1.NewMicroTime(second(r.renewed))),
		},
	}
}

// replica is a pod whose container ran from started to exited, and runs again. Without an
// exit it has run since started.
type replica struct {
	name            string
	started, exited float64
	code            int32
}

func (r replica) clue(s *snapshot.Snapshot) {
	status := corev1.ContainerStatus{Name: "main", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: stamp(r.started)}}}
	if r.exited != 0 {
		status.RestartCount, status.State.Running.StartedAt = 1, stamp(r.exited+1)
		status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: r.code, Reason: "Error", StartedAt: stamp(r.started), FinishedAt: stamp(r.exited)}
	}
	s.Add(&corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: r.name, OwnerReferences: []metav1.OwnerReference{{Kind: "StatefulSet", Name: "cart"}}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main"}}},
		Status:     corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{status}},
	}, snapshot.Origin{})
}

func (r replica) restarted(times int32) clue {
	return func(s *snapshot.Snapshot) {
		r.clue(s)
		s.Pods[snapshot.Key{Namespace: "shop", Name: r.name}].Statuses[0].Restarts = times
	}
}

// withoutExit is a replica that has restarted so often, and whose exit the kubelet has lost.
func (r replica) withoutExit(restarts int32) clue {
	return func(s *snapshot.Snapshot) {
		r.restarted(restarts)(s)
		pod := s.Pods[snapshot.Key{Namespace: "shop", Name: r.name}]
		pod.Created, pod.Statuses[0].LastExit = second(r.started), nil
	}
}

func running(pod string) clue { return replica{name: pod, started: -5}.clue }

func timelineOf(clues []clue, recordings ...*history.Recording) *history.Timeline {
	snap := snapshot.New()
	for _, add := range clues {
		add(snap)
	}
	return history.NewTimeline(election.Ask(snap, election.Question{}), recordings, history.Filter{})
}

func firstLane(t *history.Timeline) history.Lane {
	for lane := range t.Lanes() {
		return lane
	}
	return history.Lane{Story: &history.Story{}}
}

func TestStories(t *testing.T) {
	t.Parallel()
	const old = -1e6
	const placeholder = "kubectl-leader-yield_abc"
	const uuid = "0b5f3c1e-7a42-4d19-9c6e-2f81a7d4e305"
	for _, test := range []struct {
		name        string
		clues       []clue
		spans, ends string
	}{
		{
			"Events alone do not show how long a term lasted",
			[]clue{became("a_1", 0), became("b_1", 100), record{"b_1", old, 100, 199, 200, 9}.clue},
			"a:0 ?:100 b:100", "",
		},
		{
			"a yield's Event names both leaders",
			[]clue{yielded("a_1", "b_1", 10, 30), yielded("b_1", "c_1", 75, 95), record{"c_1", old, 93, 199, 200, 9}.clue},
			"a:0 ?:20 b:45 ?:18 c:107", "a was replaced by kubectl leader yield; b was replaced by kubectl leader yield",
		},
		{
			"the exit of a run that began after the last sign of a term is not its end",
			[]clue{yielded("a_"+uuid, "b_"+uuid, 10, 30), replica{"a", 12, 13, 2}.restarted(2), running("b"), record{"b_" + uuid, old, 30, 99, 100, 9}.clue},
			"a:0 ?:4 _:16 b:70", "a was replaced by kubectl leader yield",
		},
		{
			"but a start may be dated after the election that followed it",
			[]clue{replica{"a", 11, 40, 139}.clue, record{"a_1", old, 10.9, 39, 100, 9}.clue},
			"a:29.1 _:60", "a exited with status 139 (cause: crash)",
		},
		{
			"a yield explains neither another pod's crash nor a later loss",
			[]clue{
				logged("a", 0, 22, lost(electorlog.Conflict)), yielded("a_1", "b_1", 10, 31), became("b_1", 29), replica{"b", -5, 50, 139}.clue,
				logged("c", 66, 100, lost(electorlog.Timeout)), running("c"), record{"c_1", old, 66, 88, 110, 9}.clue,
			},
			"a:22 _:7 b:21 _:16 c:34 _:10", "a stepped down for kubectl leader yield; b exited with status 139 (cause: crash); c lost the lock (cause: timeout)",
		},
		{
			"a log goes on after the lock was read",
			[]clue{logged("a", 0, 60, lost(electorlog.Conflict)), running("a"), record{"a_1", old, 0, 19, 20, 9}.clue},
			"a:60", "a lost the lock (cause: conflict)",
		},
		{
			"a yield of a leader that had just lost its lock",
			[]clue{logged("a", 0, 50, lost(electorlog.Forbidden)), running("a"), yielded("a_1", "b_1", 55, 62), record{"b_1", old, 60, 99, 100, 9}.clue},
			"a:50 _:10 b:40", "a lost the lock (cause: forbidden)",
		},
		{
			"a yield of a holder that was not renewing does not date its end",
			[]clue{became("a_1", 0), event(snapshot.ReasonYield, "ann yielded the lock from a_1 to b_1 (method: ask)"+snapshot.NotRenewing, 55, 62), record{"b_1", old, 60, 99, 100, 9}.clue},
			"a:0 ?:60 b:40", "",
		},
		{
			"a renewal just after a restart says nothing of the time before it",
			[]clue{replica{name: "a", started: 60}.clue, logged("a", 60.8, 62), record{"a", old, 0, 60.7, 62, 9}.clue},
			"a:0 ?:60.8 a:1.2", "",
		},
		{
			"a placeholder explains the loss that follows it",
			[]clue{logged("a", 0, 60, lost(electorlog.Timeout), failing(57)), running("a"), record{placeholder, old, 0, 51, 62, 9}.clue},
			"a:60 _:2", "a stepped down for kubectl leader yield",
		},
		{
			"a hold explains the loss of a leader that found its lock taken",
			[]clue{logged("a", 0, 60, lost(electorlog.Conflict), failing(50)), running("a"), record{placeholder, old, 0, 95, 100, 9}.clue},
			"a:60 _:40", "a stepped down for kubectl leader yield",
		},
		{
			"a placeholder does not explain earlier failures",
			[]clue{logged("a", 0, 60, lost(electorlog.Timeout), failing(55)), running("a"), record{placeholder, old, 0, 64, 65, 9}.clue},
			"a:60", "a lost the lock (cause: timeout)",
		},
		{
			"nor an earlier term of an identity that took the lock again",
			[]clue{logged("a", 0, 60, lost("")), logged("a", 70, 74), running("a"), record{placeholder, old, 0, 75, 76, 9}.clue},
			"a:60 _:10 a:4", "a lost the lock (cause: not known)",
		},
		{
			"a leader may work on while it tries to release the lock that it lost",
			[]clue{logged("cart-0", 0, 61, lost(""), func(r *electorlog.Run) { r.LastLine = second(66) }), record{"cart-1_1", 50, 50, 99, 100, 0}.clue},
			"cart-0:50 cart-0+cart-1:11 ?:5 cart-1:34", "cart-0 lost the lock (cause: lock-deleted)",
		},
		{
			"the count shows a missing term, so a short gap proves nothing",
			[]clue{logged("a", 0, 50, lost("")), running("c"), record{"c_1", 0, 60, 99, 100, 2}.clue},
			"a:50 ?:10 c:40", "a lost the lock (cause: not known)",
		},
		{
			"the count shows that none is missing, so a long gap is proven",
			[]clue{logged("a", 0, 50, lost("")), running("c"), record{"c_1", 0, 360, 399, 400, 1}.clue},
			"a:50 _:310 c:40", "a lost the lock (cause: not known)",
		},
		{
			"the lock's creation shows that it was deleted",
			[]clue{logged("cart-0", 0, 61, lost("")), record{"cart-1_1", 50, 50, 99, 100, 0}.clue},
			"cart-0:50 cart-0+cart-1:11 cart-1:39", "cart-0 lost the lock (cause: lock-deleted)",
		},
		{
			"a leader that made its deleted lock anew led throughout",
			[]clue{logged("a", 0, 99), running("a"), record{"a_1", 50, 50, 99, 100, 0}.clue},
			"a:100", "",
		},
		{
			"its loss after that is not due to the deletion",
			[]clue{logged("a", 0, 80, lost(electorlog.LockDeleted)), running("a"), record{"a_1", 50, 50, 68, 82, 0}.clue},
			"a:80 _:2", "a lost the lock (cause: not known)",
		},
		{
			"nor is that of a leader whose lock another had taken before the deletion",
			[]clue{logged("a", 0, 90, lost(""), failing(89)), logged("b", 66, 100), record{"b_1", 80, 80, 99, 100, 0}.clue},
			"a:51 ?:38 b:11", "a lost the lock (cause: not known)",
		},
		{
			"nor that of one that says it was paused",
			[]clue{logged("a", 0, 90, lost(electorlog.Paused)), running("b"), record{"b_1", 80, 80, 99, 100, 0}.clue},
			"a:0 ?:90 b:10", "a lost the lock (cause: paused)",
		},
		{
			"a paused leader is one of two only once it runs again",
			[]clue{logged("a", 0, 90, lost(electorlog.Conflict), failing(80)), running("b"), record{"b_1", old, 66, 99, 100, 9}.clue},
			"a:51 ?:29 a+b:10 b:10", "a lost the lock (cause: conflict)",
		},
		{
			"an elector that says it was paused may have been so for any time",
			[]clue{logged("a", 0, 60, lost(electorlog.Paused)), running("b"), record{"b_1", old, 80, 99, 100, 9}.clue},
			"a:0 ?:80 b:20", "a lost the lock (cause: paused)",
		},
		{
			"a yield does not hide the pause of the leader that it replaced",
			[]clue{logged("a", 0, 90, lost(electorlog.Paused)), running("a"), yielded("a_1", "b_1", 50, 70), record{"b_1", old, 70, 99, 100, 9}.clue},
			"a:55 ?:35 b:10", "a lost the lock (cause: paused)",
		},
		{
			"a lock that a young leader made anew does not date its election",
			[]clue{logged("a", 0, 20, lost(electorlog.Forbidden)), logged("b", 21, 100), running("b"), record{"b_1", 25, 25, 99, 100, 0}.clue},
			"a:20 _:1 b:79", "a lost the lock (cause: forbidden)",
		},
		{
			"nor if only its Event tells of that",
			[]clue{became("b_1", 21), running("b"), record{"b_1", 25, 25, 99, 100, 0}.clue},
			"b:79", "",
		},
		{
			"a deletion does not explain requests that get no answer",
			[]clue{logged("a", 0, 60, lost(electorlog.Timeout), failing(55)), running("a"), record{"", 50, 62, 62, 63, 0}.clue},
			"a:60 ?:2 _:1", "a lost the lock (cause: timeout)",
		},
		{
			"a crash soon after a renewal ended the term",
			[]clue{replica{"a", -5, 52, 139}.clue, record{"a_" + uuid, old, 0, 50, 70, 9}.clue},
			"a:52 _:18", "a exited with status 139 (cause: crash)",
		},
		{
			"a crash long after the last renewal may be a standby's",
			[]clue{replica{"a", -5, 62, 139}.clue, record{"a_" + uuid, old, 0, 50, 70, 9}.clue},
			"a:50 ?:12 _:8", "a exited with status 139 (cause: not known)",
		},
		{
			"a loss more than a term after the first failure shows a pause, whoever comes next",
			[]clue{logged("a", 0, 70, lost(electorlog.Forbidden), failing(40)), running("a"), record{"a_2", old, 90, 99, 100, 9}.clue},
			"a:40 ?:50 a:10", "a lost the lock (cause: forbidden)",
		},
		{
			"a pause may also come after the first failure",
			[]clue{logged("a", 0, 90, lost(electorlog.Conflict), failing(53)), running("b"), record{"b_1", old, 66, 99, 100, 9}.clue},
			"a:51 ?:39 b:10", "a lost the lock (cause: conflict)",
		},
		{
			"a replica that crashed a lease duration before a handover probably led",
			[]clue{replica{"b", -5, 66, 139}.clue, running("c"), record{"c_1", old, 80, 99, 100, 9}.clue},
			"c:20", "b exited with status 139, probably as leader (cause: crash)",
		},
		{
			"but not if it would have announced its term",
			[]clue{became("a_1", 0), replica{"b", -5, 66, 139}.clue, running("c"), record{"c_1", old, 80, 99, 100, 9}.clue},
			"a:0 ?:80 c:20", "",
		},
		{
			"nor if its lock would not have expired by then",
			[]clue{replica{"b", -5, 78, 139}.clue, running("c"), record{"c_1", old, 80, 99, 100, 9}.clue},
			"c:20", "",
		},
		{
			"nor if the lock has counted no such term",
			[]clue{logged("a", 0, 10), replica{"b", -5, 66, 139}.clue, running("c"), record{"c_1", 0, 80, 99, 100, 1}.clue},
			"a:10 ?:70 c:20", "",
		},
		{
			"the kubelet stops a container whose probe keeps failing",
			[]clue{replica{"a", -5, 91, 2}.clue, probed(89, 91), record{"a_1", old, 0, 90, 100, 9}.clue},
			"a:91 _:9", "a exited with status 2 (cause: probe-failed)",
		},
		{
			"a probe also fails because the program has exited",
			[]clue{replica{"a", -5, 91, 2}.clue, probed(91, 91), record{"a_1", old, 0, 90, 100, 9}.clue},
			"a:91 _:9", "a exited with status 2 (cause: not known)",
		},
		{
			"Events show a probe kill whose exit the kubelet has lost",
			[]clue{became("a_1", 0), replica{"a", -5, 50, 0}.withoutExit(1), probed(30, 50), running("b"), became("b_1", 64), record{"b_1", old, 64, 99, 100, 9}.clue},
			"a:51 _:13 b:36", "a stopped leading (cause: probe-failed)",
		},
		{
			"a leader that was replaced long before such a kill is no second leader",
			[]clue{became("a_1", 0), replica{"a", -5, 90, 0}.withoutExit(1), probed(20, 60), running("b"), became("b_1", 30), record{"b_1", old, 30, 99, 100, 9}.clue},
			"a:15 ?:15 b:70", "a stopped leading (cause: probe-failed)",
		},
		{
			"nor is the same identity after its restart",
			[]clue{replica{"a", -5, 50, 0}.withoutExit(1), probed(30, 50), record{"a", 0, 0, 99, 100, 0}.clue},
			"a:51 ?:48 a:1", "a stopped leading (cause: probe-failed)",
		},
		{
			"such a kill explains an end that was announced",
			[]clue{
				became("a_1", 0), event(snapshot.ReasonElection, "a_1 stopped leading", 50, 50), replica{"a", -5, 52, 0}.withoutExit(1), probed(30, 50),
				running("b"), became("b_1", 64), record{"b_1", old, 64, 99, 100, 9}.clue,
			},
			"a:50 _:14 b:36", "a stopped leading (cause: probe-failed)",
		},
		{
			"such a kill does not explain a loss",
			[]clue{logged("a", 0, 40, lost("")), replica{"a", -5, 50, 0}.withoutExit(1), probed(42, 50), running("b"), record{"b_1", old, 45, 99, 100, 9}.clue},
			"a:40 _:5 b:55", "a lost the lock (cause: not known)",
		},
		{
			"without an exit, one failed probe may have come after it",
			[]clue{became("a_1", 0), replica{"a", -5, 50, 0}.withoutExit(1), probed(50, 50), running("b"), became("b_1", 64), record{"b_1", old, 64, 99, 100, 9}.clue},
			"a:0 ?:64 b:36", "",
		},
		{
			"without an exit, a kill after several restarts may be of a later run",
			[]clue{became("a_1", 0), replica{"a", -5, 50, 0}.withoutExit(2), probed(30, 50), running("b"), became("b_1", 64), record{"b_1", old, 64, 99, 100, 9}.clue},
			"a:0 ?:64 b:36", "",
		},
		{
			"without an exit, a kill does not explain the term of an earlier pod of that name",
			[]clue{became("a_1", 0), replica{"a", 20, 50, 0}.withoutExit(1), probed(30, 50), running("b"), became("b_1", 34), record{"b_1", old, 34, 99, 100, 9}.clue},
			"a:0 ?:34 b:66", "",
		},
		{
			"a log that takes the lock at its acquire time is the holder's",
			[]clue{logged("a", 0.1, 90), record{uuid, old, 0, 99, 100, 9}.clue}, "a:99.9", "",
		},
		{
			"a node's name and a pod's log are not proven to be two",
			[]clue{logged("a", 30, 90), record{"node-1", old, 0, 99, 100, 9}.clue}, "node-1:100", "",
		},
		{
			"an identity that outlives its process keeps its acquire time",
			[]clue{replica{"a", -5, 40, 137}.clue, record{"a", 0, 0, 99, 100, 0}.clue},
			"a:40 ?:59 a:1", "a exited with status 137 (cause: not known)",
		},
		{
			"a dead holder does not lead, though its lock is held",
			[]clue{replica{"a", -5, 91, 137}.clue, record{"a_1", old, 0, 90, 100, 9}.clue},
			"a:91 _:9", "a exited with status 137 (cause: not known)",
		},
		{
			"a lock that was released for a dead holder",
			[]clue{became("a_1", 0), event(snapshot.ReasonRelease, snapshot.ReleaseMessage("ann", "a_1", second(50), "it exited"), 52, 52), record{"b_1", old, 53, 99, 100, 9}.clue},
			"a:50 _:3 b:47", "a ended, and auto-release freed its lock (cause: not known)",
		},
		{
			"a term of which only the end is known came before one that began in that second",
			[]clue{
				became("a_1", 0), event(snapshot.ReasonElection, "a_1 stopped leading", 10, 10), became("b_1", 80.7),
				event(snapshot.ReasonElection, "c_1 stopped leading", 80.5, 80.5), record{"b_1", 0, 80.7, 99, 100, 2}.clue,
			},
			"a:10 ?:70 c:0 _:0.7 b:19.3", "a stopped leading (cause: not known); c stopped leading (cause: not known)",
		},
		{
			"a holder may lead on after its lock was read, beside a former leader that logs its loss later",
			[]clue{logged("a", 0, 100.5, lost(electorlog.Timeout), failing(100.4)), running("a"), running("b"), record{"b_1", old, 70, 99, 100, 9}.clue},
			"a:55 ?:45.5", "a lost the lock (cause: timeout)",
		},
		{
			"a holder that has stopped renewing may work until its term runs out",
			[]clue{record{"a_1", old, 0, 50, 100, 9}.clue}, "a:50 ?:15 _:35", "",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			lane := firstLane(timelineOf(test.clues))
			var ends []string
			for _, term := range lane.Terms {
				if term.End != nil {
					ends = append(ends, election.Host(term.Name())+" "+term.Outcome())
				}
			}
			if got := spansOf(lane); got != test.spans || strings.Join(ends, "; ") != test.ends {
				t.Errorf("got  %s; %q\nwant %s; %q", got, ends, test.spans, test.ends)
			}
		})
	}
}

func TestWhereTheKubeletHasTheLogOfATerm(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		pod  clue
		want history.KeptLog
	}{
		"it runs on":                     {running("a"), history.CurrentLog},
		"it has restarted":               {replica{"a", -5, 50, 137}.clue, history.PreviousLog},
		"it has restarted twice":         {replica{"a", 40, 50, 137}.clue, history.RemovedLog},
		"the kubelet has lost the exit":  {replica{"a", -5, 2, 137}.withoutExit(1), history.RemovedLog},
		"the exit was before the term":   {replica{"a", -50, -9, 137}.withoutExit(1), history.CurrentLog},
		"another pod has taken its name": {replica{name: "a", started: 40}.clue, history.RemovedLog},
	} {
		term := firstLane(timelineOf([]clue{became("a_1", 0), test.pod, running("b"), record{"b_1", -1e6, 64, 99, 100, 9}.clue})).Terms[0]
		if got := term.LogIn(term.Pod.Statuses[0]); got != test.want {
			t.Errorf("%s: got %d, want %d", name, got, test.want)
		}
	}
}

func TestARecordingShowsThePauseOfALeaderWhoseLockWasDeleted(t *testing.T) {
	t.Parallel()
	watch := recorded(t, "0 Observed to=cart-0_1 lease=15; 47 Deleted; 50 Elected to=cart-1_1 lease=15 gap=12; 100 Stopped")
	clues := []clue{logged("cart-0", 0, 80, lost(""), failing(70)), record{"cart-1_1", 50, 50, 99, 100, 0}.clue}
	if got, want := spansOf(firstLane(timelineOf(clues, watch))), "cart-0:47 ?:23 cart-0+cart-1:10 cart-1:20"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestALeaderMayWorkOnAfterARecordedDeletion(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ before, want string }{
		"it cuts a yield short":   {"0 Observed to=a_1 lease=15; 50 Yielding", "a:50 ?:15 b:35"},
		"the term has just begun": {"0 Observed to=c_1 lease=15; 50 Released gap=0; 51 Elected to=a_1 lease=15 gap=1", "c:50 _:1 a:1 ?:15 b:33"},
	} {
		watch := recorded(t, test.before+"; 52 Deleted; 53 Elected to=b_1 lease=15 gap=1.5; 100 Stopped")
		if got := spansOf(firstLane(timelineOf(nil, watch))); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestAGapLastsUntilATermThatTheServerDatesEarlier(t *testing.T) {
	t.Parallel()
	// The server's time of the write is in whole seconds.
	entry := metav1.ManagedFieldsEntry{Operation: metav1.ManagedFieldsOperationUpdate, Time: ptr.To(stamp(65.3))}
	if err := json.Unmarshal([]byte(`{"f:spec":{"f:renewTime":{}}}`), &entry.FieldsV1); err != nil {
		t.Fatal(err)
	}
	written := func(s *snapshot.Snapshot) {
		taken := record{"b_1", 0, 65.3, 65.3, 66, 1}.lease()
		s.Now, taken.ManagedFields = second(66), []metav1.ManagedFieldsEntry{entry}
		s.Add(taken, snapshot.Origin{At: s.Now})
	}
	clues := []clue{logged("a", 0, 0), replica{"a", -5, 50, 137}.clue, running("b"), written}
	if got, want := spansOf(firstLane(timelineOf(clues))), "a:50 _:15.3 b:0.7"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestARenewalThatIsStoredAfterTheExitBeginsNoTerm(t *testing.T) {
	t.Parallel()
	watch := recorded(t, "0 Observed to=a_1 lease=15; 56 Ended state=Held from=a_1 condition=restarted renewed=54.5; 70 Elected to=b_1 lease=15 gap=15.5; 100 Stopped")
	for name, status := range map[string]clue{
		"its own exit":       replica{"a", -5, 53, 1}.clue,
		"only the next exit": replica{"a", 54, 55, 139}.restarted(2),
	} {
		clues := []clue{logged("a", 0, 50, lost(electorlog.Timeout)), status, record{"b_1", -1e6, 70, 99, 100, 9}.clue}
		if lane := firstLane(timelineOf(clues, watch)); len(lane.Terms) != 2 || spansOf(lane) != "a:50 _:20 b:30" {
			t.Errorf("%s: got %d terms: %s", name, len(lane.Terms), spansOf(lane))
		}
	}
}

func TestARecordedDeletionDoesNotEndTheTermOfALeaderThatMadeItsLockAnew(t *testing.T) {
	t.Parallel()
	watch := recorded(t, "0 Observed to=a_1 lease=15; 20 Deleted; 21 Elected to=a_1 lease=15 gap=2; 60.5 Yielding; 80 Elected to=b_1 lease=15 gap=20; 100 Stopped")
	clues := []clue{logged("a", 0, 70, lost(electorlog.Conflict)), running("a"), yielded("a_1", "b_1", 60, 82), record{"b_1", 21, 80, 99, 100, 1}.clue}
	if lane := firstLane(timelineOf(clues, watch)); len(lane.Terms) != 2 || spansOf(lane) != "a:70 _:10 b:20" {
		t.Errorf("got %d terms: %s", len(lane.Terms), spansOf(lane))
	}
}

func TestLogsThatNameNoLockAreNotOneElection(t *testing.T) {
	t.Parallel()
	nameless := func(r *electorlog.Run) { r.Lock = snapshot.Key{} }
	var names []string
	for lane := range timelineOf([]clue{logged("a", 0, 500, nameless), logged("b", 10, 500, nameless)}).Lanes() {
		names = append(names, lane.Title()+" "+spansOf(lane))
	}
	if want := []string{"<unknown: a> a:500", "<unknown: b> b:490"}; !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
}

var seeds = flag.Int("seeds", 150, "how many histories to invent")

// world is an invented history, with all the traces that it leaves.
type world struct {
	// work has the times in which each process really led.
	work   []work
	clues  []clue
	script []string
	end    float64
	story  []string
}

type work struct {
	pod      string
	from, to float64
	cause    electorlog.Cause
	yielded  bool
}

// invent plays stock electors through releases, kills, losses, yields and a deleted lock.
func invent(random *rand.Rand) *world {
	w, pods := &world{}, []replica{{name: "cart-0", started: -3}, {name: "cart-1", started: -3}, {name: "cart-2", started: -3}}
	starts := []float64{-3, -3, -3}
	between := func(least, most float64) float64 { return least + random.Float64()*(most-least) }
	lock, now, who, terms := record{}, 0.0, 0, 1+random.IntN(7)
	w.script = []string{"0 Observed lease=15 to=cart-0_0"}
	for n := range terms {
		pod, next := pods[who].name, (who+1+random.IntN(2))%len(pods)
		identity, successor := fmt.Sprint(pod, "_", n), fmt.Sprint(pods[next].name, "_", n+1)
		term := work{pod: pod, from: now}
		renewed := now + between(2*lease, 300)
		lock.holder, lock.acquired, lock.renewed, lock.read = identity, now, renewed, renewed+1
		w.clues = append(w.clues, became(identity, now))
		if n == terms-1 {
			term.to, w.end = lock.read, lock.read
			w.work, w.clues = append(w.work, term), append(w.clues, logged(pod, now, renewed))
			break
		}

		code, edit, lastSign := int32(1), lost(""), renewed
		kind := []string{"release", "kill", "loss", "yield", "deletion"}[random.IntN(4+(n+1)/(terms-1))]
		switch term.to = renewed + between(10, 12); kind {
		case "release":
			term.to, code, edit, now = renewed, 0, func(*electorlog.Run) {}, renewed+between(0.1, 4)
			w.clues = append(w.clues, event(snapshot.ReasonElection, identity+" stopped leading", term.to, term.to))
			w.script = append(w.script, fmt.Sprint(term.to, " Released gap=0"))
		case "kill":
			term.to, term.cause, code, edit, now = renewed+between(0, 2), electorlog.Crash, 139, func(*electorlog.Run) {}, renewed+between(lease, lease+8)
		case "loss":
			term.cause, edit, now = electorlog.Timeout, lost(electorlog.Timeout), renewed+between(lease+1, 200)
			w.script = append(w.script, fmt.Sprint(renewed+lease, " Expired gap=15"))
		case "yield":
			term.yielded, term.cause, edit, now = true, electorlog.Conflict, lost(electorlog.Conflict), renewed+between(lease+1, lease+6)
			w.clues = append(w.clues, yielded(identity, successor, renewed+0.5, now+2))
			w.script = append(w.script, fmt.Sprint(renewed+0.5, " Yielding"))
		case "deletion":
			term.cause, now = electorlog.LockDeleted, renewed+between(0.5, 2)
			lock.created, lock.transitions = now, -1
			w.script = append(w.script, fmt.Sprint(renewed+0.2, " Deleted"))
		}
		lock.transitions++
		w.script = append(w.script, fmt.Sprint(now, " Elected lease=15 to=", successor, " gap=", now-lastSign))
		w.work, w.clues = append(w.work, term), append(w.clues, logged(pod, term.from, term.to, edit))
		pods[who].started, pods[who].exited, pods[who].code = starts[who], term.to+0.1, code
		starts[who], who, w.story = term.to+1.1, next, append(w.story, fmt.Sprintf("%s %.1f-%.1f %s", identity, term.from, term.to, kind))
	}
	w.script = append(w.script, fmt.Sprint(w.end, " Stopped"))
	w.clues = append(w.clues, lock.clue, pods[0].clue, pods[1].clue, pods[2].clue)
	return w
}

// leadersAt returns the pods that really led at a time, and whether that is well away from a
// change, as sources count whole seconds and renewals are 2 s apart.
func (w *world) leadersAt(at float64) (pods []string, clear bool) {
	const margin = 2.5
	for _, term := range w.work {
		if min(max(at-term.from, term.from-at), max(at-term.to, term.to-at)) < margin {
			return nil, false
		}
		if term.from < at && at < term.to {
			pods = append(pods, term.pod)
		}
	}
	return pods, true
}

// claimsAt returns what a lane says of a time: the pods that led, or "nobody".
func claimsAt(lane history.Lane, at float64) (claims []string) {
	for _, s := range lane.Spans {
		if s.Start.After(second(at)) || !s.End.After(second(at)) {
			continue
		}
		for _, term := range s.Terms {
			claims = append(claims, election.Host(term.Identity))
		}
		if s.Leaders == history.NoLeader {
			claims = append(claims, "nobody")
		}
	}
	return claims
}

// TestNothingFalseIsSaid gives the model more and more of the traces of invented histories.
func TestNothingFalseIsSaid(t *testing.T) {
	t.Parallel()
	known, asked := 0, 0
	for seed := range uint64(*seeds) {
		random := rand.New(rand.NewPCG(seed, 0))
		w := invent(random)
		random.Shuffle(len(w.clues), func(i, j int) { w.clues[i], w.clues[j] = w.clues[j], w.clues[i] })
		recordedFrom := random.IntN(2 * len(w.clues))
		before := map[float64][]string{}
		for n := range len(w.clues) + 1 {
			var recordings []*history.Recording
			if n >= recordedFrom {
				recordings = append(recordings, recorded(t, strings.Join(w.script, ";")))
			}
			lane := firstLane(timelineOf(w.clues[:n], recordings...))
			fail := func(format string, args ...any) {
				t.Helper()
				for _, term := range lane.Terms {
					t.Logf("%s from %s to %s, by %s: %s", term.Identity, term.First, term.Last, term.Sources, term.Outcome())
				}
				t.Fatalf("seed %d, %d clues, recorded: %t: %s\ntruth: %q\ngot: %s", seed, n, n >= recordedFrom, fmt.Sprintf(format, args...), w.story, spansOf(lane))
			}
			for at := 0.05; at < w.end; at += 1.7 {
				truth, clear := w.leadersAt(at)
				if !clear {
					continue
				}
				if len(truth) == 0 {
					truth = []string{"nobody"}
				}
				claims := claimsAt(lane, at)
				if slices.ContainsFunc(claims, func(claim string) bool { return !slices.Contains(truth, claim) }) {
					fail("at %.1f it says %q, and the truth is %q", at, claims, truth)
				}
				// Only the lock's count of a missing term may take something back.
				if lane.Missing == 0 && slices.ContainsFunc(before[at], func(claim string) bool { return !slices.Contains(claims, claim) }) {
					fail("at %.1f it says %q, and with fewer facts it said %q", at, claims, before[at])
				}
				if before[at] = claims; n == len(w.clues) {
					known, asked = known+len(claims), asked+len(truth)
				}
			}
			for _, term := range lane.Terms {
				if end := term.End; end != nil && !slices.ContainsFunc(w.work, func(real work) bool {
					return real.pod == election.Host(term.Identity) && end.At.Sub(second(real.to)).Abs() < lease*time.Second &&
						(end.Cause == "" || end.Cause == real.cause) && (!end.Yielded || real.yielded)
				}) {
					fail("it says that %s %s at %s", term.Identity, term.Outcome(), end.At)
				}
			}
		}
	}
	if known < asked*99/100 {
		t.Errorf("with all facts, only %d of %d answers are known", known, asked)
	}
}

func TestAHolderThatMadeItsLockAnewDidNotStopForTheDeletion(t *testing.T) {
	t.Parallel()
	lane := firstLane(timelineOf([]clue{became("a_1", 0), record{"a_1", 50, 0, 51, 70, 0}.clue}))
	if got := lane.Terms[0].Action(); got != "stopped renewing" {
		t.Errorf("got %q", got)
	}
}
