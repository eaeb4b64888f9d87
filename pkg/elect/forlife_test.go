package elect_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// runForLife starts a bare pod that leads for life. Unless options say
// otherwise its backoff is too long to matter, so that it relies on watches.
func (e *election) runForLife(name string, options elect.ForLifeOptions, config *rest.Config) *lab.Pod {
	e.t.Helper()
	options.Name, options.Namespace, options.Pod = lockName, e.Namespace, name
	if options.MinBackoff == 0 {
		options.MinBackoff = time.Hour
	}
	node := e.Namespace + "-" + name
	check(e.t, errorOf(e.EnsureNode(e.t.Context(), lab.Node{Name: node})))
	pod, err := e.RunPod(e.t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: name},
		Spec:       corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "operator", Image: "operator"}}},
	}, lab.PodOptions{Config: config, Program: func(ctx context.Context, container *lab.Container) error {
		ctx, err := elect.Become(ctx, container.Config, options)
		if err != nil {
			return err
		}
		defer e.terms.Begin(name, "")()
		<-ctx.Done()
		return nil
	}})
	check(e.t, err)
	e.t.Cleanup(pod.Stop)
	return pod
}

func TestLeaderForLifeWithTheGarbageCollector(t *testing.T) {
	t.Parallel()
	e := &election{Env: labtest.Private(t, lab.Options{}), t: t, terms: new(lab.Terms)}
	check(t, e.StartControllers(t.Context()))
	user := e.User(rule("", "configmaps", "get", "watch", "create", "delete"), rule("", "pods", "get", "watch"))
	var pods lab.Pods
	for _, name := range []string{"a", "b", "c"} {
		pods = append(pods, e.runForLife(name, elect.ForLifeOptions{}, user.Config))
	}
	first := e.await("a", "b", "c")
	cm, err := e.Client.CoreV1().ConfigMaps(e.Namespace).Get(t.Context(), lockName, metav1.GetOptions{})
	check(t, err)
	if locks := lock.Decode(cm); len(locks) != 1 || locks[0].Format != lock.FormatLeaderForLife || locks[0].Holder != first.Pod {
		t.Errorf("the lock is %v", cm)
	}

	pods.Named(first.Pod).Kill()
	resumed := e.awaitTerm(func(term lab.Term) bool { return term.Start.After(first.Start) })
	check(t, pods.Named(first.Pod).Delete(t.Context()))
	next := e.awaitTerm(func(term lab.Term) bool { return term.Start.After(resumed.Start) })
	if resumed.Pod != first.Pod || next.Pod == first.Pod || len(e.terms.All()) != 3 {
		t.Errorf("terms: %+v", e.terms.All())
	}
	labtest.NoOverlap(t, e.terms)
}

func TestAFinishedLeaderForLifeIsCleared(t *testing.T) {
	for name, tc := range map[string]struct {
		status string
		watch  bool
	}{
		"evicted":           {`{"status":{"phase":"Failed","reason":"Evicted"}}`, true},
		"finished, polling": {`{"status":{"phase":"Succeeded"}}`, false},
	} {
		t.Run(name, func(t *testing.T) {
			e := newElection(t)
			a := e.runForLife("a", elect.ForLifeOptions{}, nil)
			e.await("a")
			if tc.watch {
				e.runForLife("b", elect.ForLifeOptions{}, nil)
			} else {
				user := e.User(rule("", "configmaps", "get", "create", "delete"), rule("", "pods", "get"))
				e.runForLife("b", elect.ForLifeOptions{MinBackoff: 50 * time.Millisecond, MaxBackoff: time.Second}, user.Config)
			}
			a.Stop()
			check(t, errorOf(e.Client.CoreV1().Pods(e.Namespace).Patch(t.Context(), "a", types.MergePatchType, []byte(tc.status), metav1.PatchOptions{}, "status")))
			e.await("b")
		})
	}
}

func TestAnUnreachableLeaderForLifeIsClearedOnlyOnRequest(t *testing.T) {
	e := newElection(t)
	a := e.runForLife("a", elect.ForLifeOptions{}, nil)
	e.await("a")
	a.Stop()
	check(t, errorOf(e.Client.CoreV1().Nodes().PatchStatus(t.Context(), a.Node, []byte(`{"status":{"conditions":[{"type":"Ready","status":"Unknown"}]}}`))))

	proxy := e.Proxy()
	b := e.runForLife("b", elect.ForLifeOptions{MinBackoff: 10 * time.Millisecond, MaxBackoff: 10 * time.Millisecond}, proxy.Config)
	until(t, "b has looked many times", func() bool { return proxy.Traffic().Requests > 20 })
	if b.Stop(); len(e.terms.All()) != 1 {
		t.Fatalf("terms: %+v", e.terms.All())
	}

	e.runForLife("c", elect.ForLifeOptions{TakeFromUnreachableNode: true}, nil)
	e.await("c")
	if pod, err := e.Client.CoreV1().Pods(e.Namespace).Get(t.Context(), "a", metav1.GetOptions{}); err != nil || pod.DeletionTimestamp == nil {
		t.Errorf("the old leader's pod is not being deleted: %v", err)
	}
}

func TestLeaderForLifeGoesByUID(t *testing.T) {
	e := newElection(t)
	pods, configMaps := e.Client.CoreV1().Pods(e.Namespace), e.Client.CoreV1().ConfigMaps(e.Namespace)
	options := elect.ForLifeOptions{Name: lockName, Namespace: e.Namespace, Pod: "a"}
	if _, err := elect.Become(t.Context(), e.Config, options); err == nil {
		t.Error("a pod that does not exist became the leader")
	}
	check(t, errorOf(pods.Create(t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "a"}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "a", Image: "a"}}},
	}, metav1.CreateOptions{})))

	namesakes := configMap(lockName)
	namesakes.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: "a", UID: "of-an-earlier-pod"}}
	check(t, errorOf(configMaps.Create(t.Context(), namesakes, metav1.CreateOptions{})))
	brief, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if _, err := elect.Become(brief, e.Config, options); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("with a namesake's lock in place: %v", err)
	}

	check(t, configMaps.Delete(t.Context(), lockName, metav1.DeleteOptions{}))
	ctx, err := elect.Become(t.Context(), e.Config, options)
	check(t, err)
	earlier := options
	earlier.PodUID = "of-an-earlier-pod"
	if _, err := elect.Become(t.Context(), e.Config, earlier); err == nil || !strings.Contains(err.Error(), "replaced") {
		t.Errorf("a container of an earlier pod of that name: %v", err)
	}
	check(t, configMaps.Delete(t.Context(), lockName, metav1.DeleteOptions{}))
	receive(t, "the end of the leader's context", ctx.Done())
	if _, numbered := elect.Term(ctx); !errors.Is(context.Cause(ctx), elect.ErrLost) || !numbered {
		t.Errorf("cause %v, numbered %t", context.Cause(ctx), numbered)
	}
}
