package snapshot_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

func TestOnlyValidFlagValuesAreSaved(t *testing.T) {
	for script, want := range map[string]string{
		`--leader-elect --leader-election-id cart`:            `--leader-elect=true --leader-election-id=cart`,
		`--leader-elect false`:                                `--leader-elect=false`,
		`"--leader_elect=0" '--election-id=a.b'`:              `--leader-elect=false --election-id=a.b`,
		`--leader-elect secret`:                               `--leader-elect=true`,
		`--leader-elect;TOKEN=secret`:                         `--leader-elect=true`,
		`--leader-elect=true&&login${IFS}secret`:              `--leader-elect=true`,
		`--leader-elect=truesecret`:                           `--leader-elect=$(UNKNOWN)`,
		`--leader-election-id=cart;TOKEN=secret`:              `--leader-election-id=cart`,
		`--leader-election-id="cart",password=secret`:         `--leader-election-id=cart`,
		`--leader-election-id; secret`:                        `--leader-election-id=`,
		`--leader-election-id=cart:secret@db`:                 `--leader-election-id=$(UNKNOWN)`,
		`--leader-election-id=cart--token=secret`:             `--leader-election-id=$(UNKNOWN)`,
		`--leader-election-id=${ID:-secret}`:                  `--leader-election-id=$(UNKNOWN)`,
		`--leader-election-id="cart-"$SHARD`:                  `--leader-election-id=$(UNKNOWN)`,
		`--leader-election-namespace=$(POD_NAMESPACE)`:        `--leader-election-namespace=$(POD_NAMESPACE)`,
		`--leader-elect-lease-duration=15s|secret`:            `--leader-elect-lease-duration=15s`,
		`--leader-elect-lease-duration=15ssecret`:             `--leader-elect-lease-duration=$(UNKNOWN)`,
		`--leader-elect-resource-lock=leasessecret`:           `--leader-elect-resource-lock=$(UNKNOWN)`,
		`--drivername=disk.example.com>secret --kubeconfig x`: `--drivername=disk.example.com`,
	} {
		s := snapshot.New()
		s.Add(&corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Command: []string{"sh", "-c", "/manager " + script}}}}}, snapshot.Origin{})
		if got := strings.Join(s.Objects()[0].(*corev1.Pod).Spec.Containers[0].Args, " "); got != want {
			t.Errorf("%s: saved %s, want %s", script, got, want)
		}
	}
}
