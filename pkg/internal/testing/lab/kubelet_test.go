package lab_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

func TestLogsComeThroughTheAPIServer(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	runs, started, exit := 0, make(chan struct{}, 2), make(chan struct{})
	pod := env.Deployment(lab.DeploymentOptions{Name: "talker", Replicas: 1, Pod: lab.PodOptions{
		RestartDelay: time.Millisecond,
		Program: func(ctx context.Context, container *lab.Container) error {
			runs++
			fmt.Fprintf(container.Log(), "run %d\nworking\n", runs)
			started <- struct{}{}
			select {
			case <-exit:
				fmt.Fprint(container.Log(), "bye")
			case <-ctx.Done():
			}
			return errors.New("done")
		},
	}}).Pods[0]
	pods := env.Client.CoreV1().Pods(env.Namespace)

	<-started
	if _, err := pods.GetLogs(pod.Name, &corev1.PodLogOptions{Previous: true}).DoRaw(t.Context()); err == nil {
		t.Error("a container that never exited has a previous log")
	}
	if _, err := pods.GetLogs(pod.Name, &corev1.PodLogOptions{Follow: true}).DoRaw(t.Context()); err == nil {
		t.Error("the lab pretends to follow a log")
	}
	exit <- struct{}{}

	<-started
	for want, options := range map[string]corev1.PodLogOptions{
		"run 2\nworking\n":    {},
		"run 1\nworking\nbye": {Previous: true},
		"working\n":           {TailLines: ptr.To[int64](1)},
	} {
		if text, err := pods.GetLogs(pod.Name, &options).DoRaw(t.Context()); err != nil || string(text) != want {
			t.Errorf("got %q, %v; want %q", text, err, want)
		}
	}
}

func TestCandidatesLogAsClientGoDoes(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	leader := env.Leader(env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 1, Timings: lab.Timings{
		LeaseDuration: time.Minute, RenewDeadline: 50 * time.Second, RetryPeriod: time.Second,
	}}))
	text, err := env.Client.CoreV1().Pods(env.Namespace).GetLogs(leader.Name, &corev1.PodLogOptions{}).DoRaw(t.Context())
	check(t, err)
	if want := fmt.Sprintf(`] "Successfully acquired lease" lock="%s/cart"`, env.Namespace); !strings.Contains(string(text), want) {
		t.Errorf("no %s in:\n%s", want, text)
	}
}
