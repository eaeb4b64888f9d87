package lab_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

func idle(ctx context.Context, _ *lab.Container) error {
	<-ctx.Done()
	return nil
}

// stubborn ignores SIGTERM.
func stubborn(_ context.Context, container *lab.Container) error {
	<-container.Killed()
	return nil
}

func runPod(env *labtest.Env, options lab.PodOptions) *lab.Pod {
	return env.Deployment(lab.DeploymentOptions{Name: "cart", Replicas: 1, Pod: options}).Pods[0]
}

func objectOf(t *testing.T, env *labtest.Env, pod *lab.Pod) *corev1.Pod {
	t.Helper()
	object, err := env.Client.CoreV1().Pods(pod.Namespace).Get(t.Context(), pod.Name, metav1.GetOptions{})
	check(t, err)
	return object
}

func isReady(pod *corev1.Pod) bool {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady {
			return condition.Status == corev1.ConditionTrue
		}
	}
	return false
}

func awaitGone(t *testing.T, env *labtest.Env, pod *lab.Pod) {
	t.Helper()
	labtest.Eventually(t, func(ctx context.Context) error {
		if _, err := env.Client.CoreV1().Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			return errors.Join(errors.New("the object is still there"), err)
		}
		select {
		case <-pod.Done():
			return nil
		default:
			return errors.New("the program still runs")
		}
	})
}

func TestPodsLookLikeADeployments(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	options := lab.DeploymentOptions{Name: "cart", Pod: lab.PodOptions{Program: idle}}
	for _, wantRevision := range []string{"1", "2"} {
		revision := env.Deployment(options)
		replicaSet, err := env.Client.AppsV1().ReplicaSets(env.Namespace).Get(t.Context(), revision.ReplicaSet, metav1.GetOptions{})
		check(t, err)
		deployment, err := env.Client.AppsV1().Deployments(env.Namespace).Get(t.Context(), "cart", metav1.GetOptions{})
		check(t, err)
		if got := replicaSet.Annotations["deployment.kubernetes.io/revision"]; got != wantRevision {
			t.Errorf("revision = %s, want %s", got, wantRevision)
		}
		if !metav1.IsControlledBy(replicaSet, deployment) || deployment.Spec.Paused {
			t.Errorf("want an unpaused owner of %s, got %v", replicaSet.Name, deployment)
		}

		zones := map[string]bool{}
		for _, pod := range revision.Pods {
			object := objectOf(t, env, pod)
			if name := regexp.MustCompile("^cart-" + object.Labels["pod-template-hash"] + "-[a-z0-9]{5}$"); !name.MatchString(pod.Name) {
				t.Errorf("name %s does not match %s", pod.Name, name)
			}
			if !metav1.IsControlledBy(object, replicaSet) || object.Status.Phase != corev1.PodRunning || !isReady(object) {
				t.Errorf("want a ready pod of %s, got %v", replicaSet.Name, object)
			}
			node, err := env.Client.CoreV1().Nodes().Get(t.Context(), object.Spec.NodeName, metav1.GetOptions{})
			check(t, err)
			zones[node.Labels[corev1.LabelTopologyZone]] = true
		}
		if len(zones) != 3 {
			t.Errorf("zones = %v, want 3", zones)
		}
	}
}

func TestPodRestarts(t *testing.T) {
	t.Parallel()
	failOnSignal := func(ctx context.Context, _ *lab.Container) error {
		<-ctx.Done()
		return errors.New("failed")
	}
	for name, test := range map[string]struct {
		program  lab.Program
		end      func(*lab.Pod)
		exitCode int32
	}{
		"killed":     {stubborn, (*lab.Pod).Kill, 137},
		"terminated": {idle, (*lab.Pod).Terminate, 0},
		"failed":     {failOnSignal, (*lab.Pod).Terminate, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			env := suite.Env(t)
			pod := runPod(env, lab.PodOptions{Program: test.program, RestartDelay: time.Millisecond})

			test.end(pod)

			labtest.Eventually(t, func(context.Context) error {
				object := objectOf(t, env, pod)
				status := object.Status.ContainerStatuses[0]
				last := status.LastTerminationState.Terminated
				if !isReady(object) || status.RestartCount != 1 || status.State.Waiting != nil || last == nil || last.ExitCode != test.exitCode {
					return fmt.Errorf("status = %v", &status)
				}
				return nil
			})
		})
	}
}

func TestPodIsNotReadyUntilItRestarts(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	pod := runPod(env, lab.PodOptions{Program: idle, RestartDelay: time.Hour})

	pod.Kill()

	labtest.Eventually(t, func(context.Context) error {
		if object := objectOf(t, env, pod); isReady(object) || object.Status.ContainerStatuses[0].State.Waiting == nil {
			return fmt.Errorf("status = %v", &object.Status)
		}
		return nil
	})
}

func TestKilledProgramIsCutOff(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	lastWords := make(chan error, 2)
	pod := runPod(env, lab.PodOptions{RestartDelay: time.Hour, Program: func(ctx context.Context, container *lab.Container) error {
		client := kubernetes.NewForConfigOrDie(container.Config)
		for range 2 {
			_, err := client.CoreV1().Pods(env.Namespace).List(t.Context(), metav1.ListOptions{})
			lastWords <- err
			<-ctx.Done()
		}
		return nil
	}})
	check(t, <-lastWords)

	pod.Kill()

	if <-lastWords == nil {
		t.Error("a killed program reached the API server")
	}
}

func TestDeletionEndsThePod(t *testing.T) {
	t.Parallel()
	deleteWithin := func(seconds int64) func(context.Context, *labtest.Env, *lab.Pod) error {
		return func(ctx context.Context, env *labtest.Env, pod *lab.Pod) error {
			return env.Client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *metav1.NewDeleteOptions(seconds))
		}
	}
	for name, test := range map[string]struct {
		program lab.Program
		remove  func(context.Context, *labtest.Env, *lab.Pod) error
	}{
		"gracefully":            {idle, deleteWithin(3600)},
		"past the grace period": {stubborn, deleteWithin(1)},
		"by force":              {stubborn, deleteWithin(0)},
		"by eviction": {idle, func(ctx context.Context, env *labtest.Env, pod *lab.Pod) error {
			return env.Client.CoreV1().Pods(pod.Namespace).EvictV1(ctx, &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}})
		}},
		"by Delete": {idle, func(ctx context.Context, _ *labtest.Env, pod *lab.Pod) error { return pod.Delete(ctx) }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			env := suite.Env(t)
			pod := runPod(env, lab.PodOptions{Program: test.program})
			check(t, test.remove(t.Context(), env, pod))
			awaitGone(t, env, pod)
		})
	}
}

func TestStoppedPodStaysReady(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	pod := runPod(env, lab.PodOptions{Program: stubborn, RestartDelay: time.Nanosecond})

	pod.Stop()

	if object := objectOf(t, env, pod); !isReady(object) || pod.Restarts() != 0 {
		t.Errorf("%d restarts and status %v, want none and Ready", pod.Restarts(), &object.Status)
	}
	check(t, pod.Delete(t.Context()))
	awaitGone(t, env, pod)
}
