package read_test

import (
	"context"
	"net"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

// listSideBySide makes a new client's first requests, and returns how often it dialled.
func listSideBySide(t *testing.T, env *labtest.Env, beforeDial func(n int32)) int32 {
	t.Helper()
	var dials atomic.Int32
	config := rest.CopyConfig(env.Config)
	config.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		beforeDial(dials.Add(1))
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	client, err := cluster.New(config)
	if err != nil {
		t.Fatal(err)
	}
	var lists errgroup.Group
	for range 8 {
		lists.Go(func() error {
			_, err := client.List(t.Context(), cluster.Query{Resource: snapshot.Leases, Namespace: env.Namespace}, func(snapshot.Object, snapshot.Origin) {})
			return err
		})
	}
	if err := lists.Wait(); err != nil {
		t.Fatal(err)
	}
	return dials.Load()
}

// Not parallel: on a busy machine a handshake can be so slow that the others rightly dial too.
func TestTheFirstRequestsShareAConnection(t *testing.T) {
	if dials := listSideBySide(t, suite.Env(t), func(int32) {}); dials != 1 {
		t.Errorf("dialled %d times, want once", dials)
	}
}

func TestAFirstConnectionThatHangsFailsNoRequest(t *testing.T) {
	t.Parallel()
	dials := listSideBySide(t, suite.Env(t), func(n int32) {
		if n == 1 {
			<-t.Context().Done()
		}
	})
	if dials < 2 {
		t.Errorf("dialled %d times, want more than once", dials)
	}
}
