package collect

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

func TestALogMayBeOfALaterRunThanTheStatusShows(t *testing.T) {
	t.Parallel()
	exit := time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)
	ended := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{FinishedAt: metav1.NewTime(exit)}}
	running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(exit)}}
	earlier, later := []electorlog.Run{{Started: exit.Add(-time.Minute)}}, []electorlog.Run{{Started: exit.Add(time.Second)}}
	for name, test := range map[string]struct {
		phase corev1.PodPhase
		state corev1.ContainerState
		got   []electorlog.Run
		want  bool
	}{
		"the log of the run that ended":     {corev1.PodRunning, ended, earlier, false},
		"the log of the next run":           {corev1.PodRunning, ended, later, true},
		"the next run has not logged yet":   {corev1.PodRunning, ended, nil, true},
		"a pod that does not start again":   {corev1.PodFailed, ended, nil, false},
		"the status has shown the next run": {corev1.PodRunning, running, later, false},
		"a restart that is not reported":    {corev1.PodRunning, running, []electorlog.Run{{Started: exit.Add(time.Minute)}}, true},
	} {
		pod, snap := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: "cart"},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main"}}},
			Status:     corev1.PodStatus{Phase: test.phase, ContainerStatuses: []corev1.ContainerStatus{{Name: "main", State: test.state, LastTerminationState: ended}}},
		}, snapshot.New()
		snap.Add(pod, snapshot.Origin{})
		if got := (logRequest{pod: snap.Pods[snapshot.KeyOf(pod)], container: "main"}).mayBeOfLaterRun(test.got); got != test.want {
			t.Errorf("%s: got %t, want %t", name, got, test.want)
		}
	}
}
