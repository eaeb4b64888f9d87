package elect_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

func labelled(o elect.Options) elect.Options {
	o.LabelPod = true
	return o
}

// createPods creates pods that are ready, and have addresses.
func (e *election) createPods(names ...string) {
	e.t.Helper()
	pods := e.Client.CoreV1().Pods(e.Namespace)
	for i, name := range names {
		pod, err := pods.Create(e.t.Context(), &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec:       corev1.PodSpec{NodeName: "label-node", Containers: []corev1.Container{{Name: "main", Image: "cart"}}},
		}, metav1.CreateOptions{})
		check(e.t, err)
		ip := fmt.Sprint("192.0.2.", i+1)
		pod.Status = corev1.PodStatus{
			Phase: corev1.PodRunning, PodIP: ip, PodIPs: []corev1.PodIP{{IP: ip}},
			Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
		}
		check(e.t, errorOf(pods.UpdateStatus(e.t.Context(), pod, metav1.UpdateOptions{})))
	}
}

func (e *election) label(pod, value string) {
	e.t.Helper()
	patch := fmt.Appendf(nil, `{"metadata":{"labels":{%q:%s}}}`, lock.LeaderLabel(lockName), value)
	check(e.t, errorOf(e.Client.CoreV1().Pods(e.Namespace).Patch(e.t.Context(), pod, types.MergePatchType, patch, metav1.PatchOptions{})))
}

func (e *election) labelledPods() (names []string) {
	e.t.Helper()
	pods, err := e.Client.CoreV1().Pods(e.Namespace).List(e.t.Context(), metav1.ListOptions{LabelSelector: lock.LeaderLabel(lockName) + "=true"})
	check(e.t, err)
	for _, pod := range pods.Items {
		names = append(names, pod.Name)
	}
	return names
}

func (e *election) awaitLabel(pods ...string) {
	e.t.Helper()
	until(e.t, fmt.Sprint("the label is on ", pods), func() bool { return slices.Equal(e.labelledPods(), pods) })
}

// endpoints follows the pods behind a Service, and fails the test if there are ever two.
type endpoints struct {
	mu    sync.Mutex
	pods  []string
	since time.Time
}

func (e *election) watchEndpoints() *endpoints {
	watcher, err := e.Client.DiscoveryV1().EndpointSlices(e.Namespace).Watch(e.t.Context(), metav1.ListOptions{ResourceVersion: "0"})
	check(e.t, err)
	seen, bySlice := new(endpoints), map[string][]discoveryv1.Endpoint{}
	var watching sync.WaitGroup
	e.t.Cleanup(watching.Wait)
	watching.Go(func() {
		for event := range watcher.ResultChan() {
			slice, ok := event.Object.(*discoveryv1.EndpointSlice)
			if !ok {
				continue
			}
			bySlice[slice.Name] = slice.Endpoints
			if event.Type == "DELETED" {
				delete(bySlice, slice.Name)
			}
			var pods []string
			for _, list := range bySlice {
				for _, endpoint := range list {
					pods = append(pods, endpoint.TargetRef.Name)
				}
			}
			if len(pods) > 1 {
				e.t.Errorf("the Service reaches %v", pods)
			}
			seen.mu.Lock()
			seen.pods, seen.since = pods, time.Now()
			seen.mu.Unlock()
		}
	})
	return seen
}

func (s *endpoints) await(t *testing.T, pod string) (since time.Time) {
	t.Helper()
	until(t, "the Service reaches "+pod, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		since = s.since
		return slices.Equal(s.pods, []string{pod})
	})
	return since
}

// It uses the Service and the rights of the example, and logs how long each change takes.
func TestAServiceReachesOnlyTheLeader(t *testing.T) {
	t.Parallel()
	e := &election{Env: labtest.Private(t, lab.Options{}), t: t, terms: new(lab.Terms)}
	check(t, e.StartControllers(t.Context(), "endpointslice"))
	check(t, errorOf(e.Client.CoreV1().Nodes().Create(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "label-node"}}, metav1.CreateOptions{})))
	manifest, err := os.ReadFile("example-operator/manifests/leader-service.yaml")
	check(t, err)
	documents := strings.Split(strings.ReplaceAll(string(manifest), "example-operator", lockName), "\n---\n")
	var service corev1.Service
	var role rbacv1.Role
	check(t, yaml.UnmarshalStrict([]byte(documents[0]), &service))
	check(t, yaml.UnmarshalStrict([]byte(documents[1]), &role))
	check(t, errorOf(e.Client.CoreV1().Services(e.Namespace).Create(t.Context(), &service, metav1.CreateOptions{})))
	user := e.User(append(role.Rules, rule("coordination.k8s.io", "leases", "get", "watch", "create", "update"))...)
	e.createPods("a", "b")
	seen := e.watchEndpoints()

	options := labelled(shortTimings())
	proxies, replicas := map[string]*lab.Proxy{}, map[string]*replica{}
	for _, pod := range []string{"a", "b"} {
		proxies[pod] = e.Proxy()
		replicas[pod] = e.follow(spec{pod: pod, options: options, config: proxies[pod].Route(user.Config)})
	}
	seen.await(t, "a")
	expect := func(after, pod string) {
		t.Helper()
		term := e.await(pod)
		t.Logf("after %s: %s from the start of the term", after, seen.await(t, pod).Sub(term.Start).Round(time.Millisecond))
	}
	for range 5 {
		for _, pod := range []string{"b", "a"} {
			e.awaitRenewals(time.Second)
			e.expect(e.request(lock.HandoverRequest{To: pod, Patience: lock.MaxPatience}), lock.HandoverCompleted)
			expect("a handover", pod)
		}
	}
	resume := proxies["a"].Silence()
	expect("a cut", "b")
	resume()
	until(t, "a is back", func() bool { return replicas["a"].Leader() == replicas["b"].Identity() })
	replicas["b"].stop(t)
	expect("a shutdown", "a")
	replicas["a"].stop(t)
	if pods := e.labelledPods(); len(pods) > 0 {
		t.Errorf("with no leader, the label is on %v", pods)
	}
	labtest.NoOverlap(t, e.terms)
}

func TestARestartedContainerStartsWithoutTheLabel(t *testing.T) {
	e := newElection(t)
	e.createPods("a")
	e.lead(spec{pod: "other", options: longTimings()})
	e.label("a", `"true"`)
	e.follow(spec{pod: "a", options: labelled(longTimings())})
	if pods := e.labelledPods(); len(pods) > 0 {
		t.Errorf("the label is on %v", pods)
	}
}

func TestTheLeaderUndoesEditsOfTheLabel(t *testing.T) {
	e := newElection(t)
	e.createPods("a", "crashed")
	e.label("crashed", `"true"`)
	e.lead(spec{pod: "a", options: labelled(longTimings())})
	e.awaitLabel("a")
	e.label("crashed", `"true"`)
	e.awaitLabel("a")
	e.label("a", "null")
	e.awaitLabel("a")
}

type roundTripperFunc func(*http.Request) (*http.Response, error)

func (f roundTripperFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestADeposedLeadersLateLabelIsRefused(t *testing.T) {
	e := newElection(t)
	e.createPods("a", "b")
	// The write that would set a's label is held up, and lands although a has given it up.
	held, release, status := make(chan struct{}), make(chan struct{}), make(chan int, 1)
	config := rest.CopyConfig(e.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripperFunc(func(r *http.Request) (*http.Response, error) {
			if r.Method != http.MethodPatch {
				return next.RoundTrip(r)
			}
			body, _ := r.GetBody()
			if patch, _ := io.ReadAll(body); !strings.Contains(string(patch), `"true"`) {
				return next.RoundTrip(r)
			}
			close(held)
			<-release
			response, err := next.RoundTrip(r.WithContext(context.WithoutCancel(r.Context())))
			if err == nil {
				status <- response.StatusCode
			}
			return response, err
		})
	})
	e.lead(spec{pod: "a", options: labelled(longTimings()), config: config})
	receive(t, "a's write", held)
	e.follow(spec{pod: "b", options: labelled(longTimings())})
	e.request(lock.HandoverRequest{To: "b", Patience: lock.MaxPatience})
	e.awaitLabel("b")
	close(release)
	if code := receive(t, "the answer", status); code != http.StatusConflict {
		t.Errorf("the late write got status %d", code)
	}
}

func TestLabelPodFailsAtOnceIfItCannotWork(t *testing.T) {
	e := newElection(t)
	e.createPods("a")
	leases := rule("coordination.k8s.io", "leases", "get", "watch", "create", "update")
	for _, s := range []spec{
		{pod: "no-such-pod"},
		{pod: "a", config: e.User(leases, rule("", "pods", "get", "list", "watch")).Config},
		{pod: "a", config: e.User(leases, rule("", "pods", "get", "patch")).Config},
	} {
		s.options = labelled(longTimings())
		if err := receive(t, "an error", e.start(s).result); err == nil || !strings.Contains(err.Error(), "LabelPod") {
			t.Errorf("%s: Run returned %v", s.pod, err)
		}
	}
}
