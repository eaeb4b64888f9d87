//go:build nodes

package nodes

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/e2e/nodes/judge"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/e2e/nodes/truth"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/nodelab"
)

// stage is one election in a namespace of its own, with a record of what happened
// to it, and of all that the plugin said about it.
type stage struct {
	t         *testing.T
	cluster   *nodelab.Cluster
	namespace string
	// dir holds the evidence, and workDir the replicas' work logs.
	dir, workDir string
	// changed is signalled when the API shows something new of the lock's holder or the pods.
	changed chan struct{}

	mu       sync.Mutex
	seen     truth.Scene // without the runs
	workLogs truth.Logs
	answers  []judge.Answer
}

// newStage returns once a leader works on the first node, and a standby runs on another.
func newStage(t *testing.T, w workload) *stage {
	t.Helper()
	s := &stage{t: t, cluster: sharedCluster(t), changed: make(chan struct{}, 1)}
	ctx, client := t.Context(), s.cluster.Client
	var err error
	s.namespace, err = s.cluster.NewNamespace(ctx, "shop")
	check(t, err)
	s.dir = filepath.Join(nodelab.Results, strings.NewReplacer("/", "-", ":", "-").Replace(t.Name()))
	s.workDir = filepath.Join(s.dir, "work")
	s.workLogs.Dir = s.workDir
	check(t, os.MkdirAll(s.workDir, 0o755))
	t.Cleanup(s.clear)

	record(s, client.CoordinationV1().Leases(s.namespace).Watch, &s.seen.Leases)
	record(s, client.CoreV1().Pods(s.namespace).Watch, &s.seen.Pods)
	record(s, client.CoreV1().Nodes().Watch, &s.seen.Nodes)

	create := metav1.CreateOptions{}
	_, err = client.CoreV1().ServiceAccounts(s.namespace).Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: cart}}, create)
	check(t, err)
	_, err = client.RbacV1().Roles(s.namespace).Create(ctx, role(), create)
	check(t, err)
	_, err = client.RbacV1().RoleBindings(s.namespace).Create(ctx, roleBinding(), create)
	check(t, err)
	_, err = client.AppsV1().Deployments(s.namespace).Create(ctx, w.deployment(s.workDir, s.cluster.Nodes[0].Name), create)
	check(t, err)
	s.awaitCalm(1)
	check(t, s.patchDeployment(`{"spec": {"replicas": 2}}`))
	s.awaitCalm(2)
	return s
}

// record keeps every version of the objects until the test ends.
func record[T any](s *stage, start func(context.Context, metav1.ListOptions) (watch.Interface, error), versions *[]truth.Version[T]) {
	ctx := s.t.Context()
	events, err := start(ctx, metav1.ListOptions{ResourceVersion: "0", TimeoutSeconds: ptr.To[int64](24 * 60 * 60)})
	check(s.t, err)
	var running sync.WaitGroup
	s.t.Cleanup(running.Wait)
	running.Go(func() {
		for event := range events.ResultChan() {
			seen := time.Now()
			object, ok := any(event.Object).(*T)
			if !ok {
				break
			}
			s.mu.Lock()
			*versions = append(*versions, truth.Version[T]{Seen: seen, Deleted: event.Type == watch.Deleted, Object: object})
			s.mu.Unlock()
			if _, isPod := event.Object.(*corev1.Pod); isPod || event.Type != watch.Modified {
				s.signalChange()
			}
		}
		if ctx.Err() == nil {
			s.t.Errorf("the test's own watch of %T ended, so the truth is not known", *versions)
		}
	})
}

func (s *stage) signalChange() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// truth returns what has happened so far.
func (s *stage) truth() *truth.Scene {
	s.mu.Lock()
	defer s.mu.Unlock()
	scene := s.seen // Its lists only grow.
	var err error
	if scene.Runs, err = s.workLogs.Runs(); err != nil {
		s.t.Error(err)
	}
	return &scene
}

// leader returns the pod that began to lead last.
func (s *stage) leader() string {
	terms := s.truth().Terms()
	return terms[len(terms)-1].Run.Pod
}

// awaitCalm waits until that many pods run, the kubelet says so, and one of them
// has worked and renewed since the last fault.
func (s *stage) awaitCalm(replicas int) {
	s.t.Helper()
	eventually(s.t, func() error {
		now, scene := time.Now(), s.truth()
		lately := truth.Span{From: now.Add(-1500 * time.Millisecond), To: now.Add(-500 * time.Millisecond)}
		if slices.ContainsFunc(scene.Faults, func(f truth.Fault) bool { return f.To.After(lately.From) }) {
			return errors.New("a fault has only just ended")
		}
		leader, lock := scene.SteadyWorker(lately), scene.LastLock()
		if leader == "" || len(scene.Workers(lately)) != 1 || lock.Pod != leader || lock.Seen.Before(lately.From) {
			return fmt.Errorf("%v work, and the Lease names %q", scene.Workers(lately), lock.Holder)
		}
		pods := scene.PodsAt(now)
		for _, pod := range pods {
			run, _ := scene.RunAt(pod.Name, now)
			if !truth.Ready(pod) || pod.DeletionTimestamp != nil || run.Log == nil || !run.Life().Covers(lately) {
				return fmt.Errorf("%s does not run", pod.Name)
			}
		}
		if len(pods) != replicas {
			return fmt.Errorf("there are %d pods", len(pods))
		}
		return nil
	})
}

// checkEnded fails until the API shows that the pod's run of that time has ended.
func (s *stage) checkEnded(pod string, at time.Time) error {
	scene := s.truth()
	run, _ := scene.RunAt(pod, at)
	if !scene.ShownEnded(run, time.Now()) {
		return errors.New(pod + " has not ended")
	}
	return nil
}

func (s *stage) patchDeployment(patch string) error {
	_, err := s.cluster.Client.AppsV1().Deployments(s.namespace).Patch(s.t.Context(), cart, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	return err
}

// clear saves or removes the evidence, and makes room on the nodes. Deleting the
// namespace would cost more than a scene.
func (s *stage) clear() {
	if s.t.Failed() || *keep {
		s.saveEvidence()
		s.t.Log("The evidence is in", nodelab.Outside(s.dir))
	} else {
		defer func() { _ = os.RemoveAll(s.dir) }() // The results are removed at the end in any case.
	}
	if *hold > 0 {
		s.t.Log("The namespace is", s.namespace)
		return
	}
	ctx, client := context.Background(), s.cluster.Client
	check(s.t, client.AppsV1().Deployments(s.namespace).Delete(ctx, cart, metav1.DeleteOptions{}))
	eventually(s.t, func() error {
		pods, err := client.CoreV1().Pods(s.namespace).List(ctx, metav1.ListOptions{})
		if err == nil && slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return truth.Ready(&pod) }) {
			return errors.New("pods are left")
		}
		return err
	})
}

func (s *stage) saveEvidence() {
	ctx := context.Background()
	err := judge.Case{Truth: s.truth(), Answers: s.answers}.Save(s.dir)
	write := func(name string, content []byte) {
		err = errors.Join(err, os.WriteFile(filepath.Join(s.dir, name), content, 0o644))
	}
	write("dump.yaml", []byte(runProgram(ctx, "kubectl", "get", "leases,pods,events,nodes", "-n", s.namespace, "-o", "yaml", "--show-managed-fields").Stdout))
	for _, pod := range s.truth().PodsAt(time.Now()) {
		for suffix, previous := range map[string]bool{".log": false, ".previous.log": true} {
			options := &corev1.PodLogOptions{Container: "manager", Timestamps: true, Previous: previous}
			if log, err := s.cluster.Client.CoreV1().Pods(s.namespace).GetLogs(pod.Name, options).DoRaw(ctx); err == nil {
				write(pod.Name+suffix, log)
			}
		}
	}
	if err != nil {
		s.t.Error(err)
	}
}
