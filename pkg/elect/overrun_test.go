package elect_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

// stuckLeaderVariable makes the test binary a leader whose work ignores its
// context. The value is a kubeconfig.
const stuckLeaderVariable = "ELECT_TEST_STUCK_LEADER"

// stuckLog blocks for good once a term has begun, like a pipe that nobody reads.
type stuckLog struct{ elector *elect.Elector }

func (l stuckLog) Write(line []byte) (int, error) {
	if l.elector.Leading() || l.elector.Check(nil) != nil {
		select {}
	}
	return len(line), nil
}

func runStuckLeader(kubeconfig string) error {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	options := shortTimings()
	options.DrainTimeout = options.RetryPeriod
	elector, err := elect.New(config, options)
	if err != nil {
		return err
	}
	logger := textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(stuckLog{elector})))
	ctx, terminate := context.WithCancel(klog.NewContext(context.Background(), logger))
	defer terminate()
	return elector.Run(ctx, func(context.Context) error {
		terminate()
		select {}
	})
}

func TestAnOverrunEndsTheProcessThoughTheLogIsStuck(t *testing.T) {
	e := newElection(t)
	ctx, cancel := context.WithTimeout(t.Context(), labtest.Patience)
	defer cancel()
	child := exec.CommandContext(ctx, os.Args[0])
	child.Env = append(os.Environ(), stuckLeaderVariable+"="+e.Kubeconfig, "POD_NAMESPACE="+e.Namespace)
	out, err := child.CombinedOutput()
	var exit *exec.ExitError
	if !errors.As(err, &exit) || exit.ExitCode() != 1 || e.lease().Holder == "" {
		t.Errorf("the process ended with %v, and left holder %q:\n%s", err, e.lease().Holder, out)
	}
}
