//go:build interop

package reloader_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

func TestInteropWithTheReleasedElector(t *testing.T) {
	released := os.Getenv("RELEASED_RELOADER")
	if released == "" {
		t.Fatal("set RELEASED_RELOADER to the paths of the released example-reloaders, with colons between, or run make interop")
	}
	current, err := lab.BuildCommand(t.Context(), t.TempDir(), name)
	check(t, err)
	for _, path := range filepath.SplitList(released) {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			t.Parallel()
			shareALock(t, path, current)
		})
	}
}

// shareALock has the two hand over both ways: by yield, by shutdown and by crash.
func shareALock(t *testing.T, released, current string) {
	env, log := suite.Env(t), new(output)
	in := &install{Env: env, t: t}
	in.kubectl(env.Namespace, "create", "configmap", "settings", "--from-literal=a=1")
	in.kubectl(env.Namespace, "create", "secret", "generic", "settings", "--from-literal=a=1")
	in.workload("shop", "true")
	leases := env.Client.CoordinationV1().Leases(env.Namespace)
	start := func(version, binary string, args ...string) *lab.Pod {
		process := lab.Process{Path: binary, Output: log, Args: append(args, "--leader-elect", "--health-addr=", "--namespace="+env.Namespace)}
		return env.Deployment(lab.DeploymentOptions{Name: version, Replicas: 1, Pod: lab.PodOptions{Program: process.Run, RestartDelay: time.Hour}}).Pods[0]
	}
	startOld := func() *lab.Pod { return start("old", released) }
	startNew := func() *lab.Pod { return start("new", current, "--identity-file="+t.TempDir()+"/identity") }
	await := func(what string, holds func(lock.Lock) bool) {
		t.Helper()
		labtest.Eventually(t, func(ctx context.Context) error {
			lease, err := leases.Get(ctx, name, metav1.GetOptions{})
			if err == nil && !holds(lock.Decode(lease)[0]) {
				err = fmt.Errorf("still waiting until %s:\n%s", what, log)
			}
			return err
		})
	}
	terms := 0
	// The lock is renewed twice, which gives the standby its chance to take it too.
	expectLeader := func(pod *lab.Pod) {
		t.Helper()
		terms++
		await(pod.Name+" leads", func(l lock.Lock) bool {
			return strings.HasPrefix(l.Holder, pod.Name+"_") && l.OffersHandover() && l.RenewTime.Sub(l.AcquireTime) > 3*time.Second
		})
	}
	yield := func(to *lab.Pod) {
		t.Helper()
		var id string
		await("the request is stored", func(l lock.Lock) bool {
			var obj lock.Object
			var err error
			obj, id, err = l.RequestHandover(lock.HandoverRequest{To: to.Name, Patience: lock.MaxPatience})
			check(t, err)
			_, err = leases.Update(t.Context(), obj.(*coordinationv1.Lease), metav1.UpdateOptions{})
			return err == nil
		})
		await("the handover is complete", func(l lock.Lock) bool { return l.HandoverByID(id).State == lock.HandoverCompleted })
		expectLeader(to)
	}

	older := startOld()
	expectLeader(older)
	newer := startNew()
	yield(newer)
	yield(older)
	older.Terminate()
	expectLeader(newer)
	older = startOld()
	newer.Terminate()
	expectLeader(older)

	// Each term must have ended before the next began.
	var changes []string
	for _, match := range regexp.MustCompile(`I(\S+ \S+) .*"(Successfully acquired lease|Stopped leading)"`).FindAllStringSubmatch(log.String(), -1) {
		changes = append(changes, match[1]+" "+match[2])
	}
	slices.Sort(changes)
	for i, change := range changes {
		if strings.HasSuffix(change, "acquired lease") != (i%2 == 0) {
			t.Fatalf("two leaders:\n%s", strings.Join(changes, "\n"))
		}
	}
	if len(changes) != 2*terms-1 {
		t.Errorf("want %d terms:\n%s", terms, strings.Join(changes, "\n"))
	}

	newer = startNew()
	older.Kill()
	expectLeader(newer)
	older = startOld()
	newer.Kill()
	expectLeader(older)

	shop, err := env.Client.AppsV1().Deployments(env.Namespace).Get(t.Context(), "shop", metav1.GetOptions{})
	check(t, err)
	if len(shop.Spec.Template.Annotations) > 0 || shop.Generation < 3 {
		t.Errorf("both versions should have recorded digests, and neither rolled: %+v", shop)
	}
}
