//go:build interop

// Package interop tests the plugin against other people's electors, which have to
// be installed first. See make interop.
//
// The electors have the default timings. Several control planes start beside them, and
// a leader with a shorter deadline would lose its lock to that load.
package interop

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

var suite labtest.Suite

func TestMain(m *testing.M) { os.Exit(suite.Wrap(m).Run()) }

// program returns the path in an environment variable, which has to be set.
func program(t *testing.T, variable, what string) string {
	t.Helper()
	path := os.Getenv(variable)
	if path == "" {
		t.Fatalf("set %s to the path of %s", variable, what)
	}
	return path
}

// awaitCampaigns waits until all the fleet's programs have begun to campaign. The lab
// marks a pod as ready before that, and yield waits for a standby only so long.
func awaitCampaigns(t *testing.T, env *labtest.Env, fleet *lab.Fleet) {
	t.Helper()
	// As client-go and the Python client say it.
	campaigns := regexp.MustCompile(`(?i)attempting to acquire leader lease|is a follower`)
	for _, pod := range fleet.Pods {
		labtest.Eventually(t, func(ctx context.Context) error {
			log, err := env.Client.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{}).DoRaw(ctx)
			if err == nil && !campaigns.Match(log) {
				return fmt.Errorf("%s does not campaign yet:\n%s", pod.Name, log)
			}
			return err
		})
	}
}
