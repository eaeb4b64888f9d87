package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

// build is a program made from the scaffold, with traits that testdata/scene knows.
type build struct {
	program string
	ported  bool
	traits  string
}

func (b build) with(trait string) build {
	b.traits += " " + trait
	return b
}

// stage runs the scaffold in real processes, with its own RBAC. Its first controller pushes the
// value of a Cart to another system. The test fails if two processes ever work at once.
type stage struct {
	cluster
	admin    client.Client
	operator *rest.Config
	// log is the path of the replicas' reports, of which expected pushes have been checked.
	log      string
	expected int
}

func newStage(t *testing.T) *stage {
	s := &stage{cluster: newCluster(t), log: filepath.Join(t.TempDir(), "log")}
	check(t, os.WriteFile(s.log, nil, 0o600))
	t.Cleanup(s.checkTurns)

	var everywhere, here rbacv1.Role
	var definition unstructured.Unstructured
	check(t, yaml.Unmarshal([]byte(read(t, scaffold+"config/rbac/role.yaml")), &everywhere))
	check(t, yaml.Unmarshal([]byte(read(t, scaffold+"config/rbac/leader_election_role.yaml")), &here))
	check(t, yaml.Unmarshal([]byte(read(t, scaffold+"config/crd/bases/shop.example.com_carts.yaml")), &definition))
	user, err := s.NewUser(t.Context(), lab.Grant{Namespace: s.Namespace, Rules: here.Rules}, lab.Grant{Rules: everywhere.Rules})
	check(t, err)
	s.operator = user.Config
	s.admin, err = client.New(s.Config, client.Options{})
	check(t, err)
	check(t, client.IgnoreAlreadyExists(s.admin.Create(t.Context(), &definition)))
	s.set("1")
	s.createObject() // For the second controller.
	return s
}

func (s *stage) cart(value string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "shop.example.com/v1", "kind": "Cart",
		"metadata": map[string]any{"namespace": s.Namespace, "name": "x"}, "spec": map[string]any{"foo": value},
	}}
}

func (s *stage) set(value string) {
	s.t.Helper()
	labtest.Eventually(s.t, func(ctx context.Context) error { // Carts are served a moment after their definition.
		return s.admin.Apply(ctx, client.ApplyConfigurationFromUnstructured(s.cart(value)), client.FieldOwner("test"))
	})
}

// replica is a pod, whose process is restarted when it exits.
type replica struct {
	*lab.Pod
	build
	proxy *lab.Proxy
	// exits has nil for status 0.
	exits chan error
}

func (s *stage) start(name string, b build) replica {
	s.t.Helper()
	return s.startWith(name, b, lab.Process{Env: []string{"ENABLE_WEBHOOKS=false"}})
}

func (s *stage) startWith(name string, b build, process lab.Process) replica {
	s.t.Helper()
	r := replica{build: b, proxy: s.Proxy(), exits: make(chan error, 1000)}
	process.Path = b.program
	process.Args = append(process.Args, "--leader-elect", "--health-probe-bind-address=0")
	process.Env = append(process.Env, "SCENE_NAME="+name, "SCENE_LOG="+s.log, "SCENE_TRAITS="+b.traits)
	run := func(ctx context.Context, container *lab.Container) error {
		err := process.Run(ctx, container)
		r.exits <- err
		return err
	}
	r.Pod = s.Deployment(lab.DeploymentOptions{Name: name, Replicas: 1, Pod: lab.PodOptions{Program: run, Config: r.proxy.Route(s.operator)}}).Pods[0]
	return r
}

// cutOff fails the pod's requests at once, so that a stock leader stops in time.
func (r replica) cutOff() (heal func()) {
	heal = r.proxy.Inject(lab.Status(503, 0))
	r.proxy.CutConnections()
	return heal
}

// awaitCampaign waits for a standby's first request, which is for the lock unless it warms up.
func (s *stage) awaitCampaign(r replica) {
	s.t.Helper()
	until(s.t, "the standby campaigns", func() bool { return r.proxy.Traffic().Requests > 0 })
}

// terminate deletes the pod.
func (s *stage) terminate(r replica) {
	s.t.Helper()
	check(s.t, r.Delete(s.t.Context()))
}

// depose moves the leadership away from a pod, which stays, and returns how its process has exited.
// A stock one has to lose its lock.
func (s *stage) depose(r replica) (exit error) {
	s.t.Helper()
	holder := s.lease().Holder
	if r.ported {
		s.yield("")
	} else {
		defer r.cutOff()()
	}
	exit = receive(s.t, "the exit", r.exits)
	until(s.t, "the lock has moved", func() bool { return !slices.Contains([]string{"", holder}, s.lease().Holder) })
	return exit
}

// reports returns the processes that have worked, turn by turn, and what was pushed.
func (s *stage) reports() (turns, pushes []string) {
	for line := range strings.Lines(read(s.t, s.log)) {
		if fields := strings.Fields(line); strings.HasSuffix(line, "\n") {
			turns = append(turns, fields[0]+"/"+fields[1])
			for _, value := range fields[2:] {
				pushes = append(pushes, fields[0]+" pushes "+value)
			}
		}
	}
	return slices.Compact(turns), pushes
}

func (s *stage) checkTurns() {
	turns, _ := s.reports()
	for i, process := range turns {
		if slices.Contains(turns[:i], process) {
			s.t.Fatalf("%s worked again after %s had begun", process, turns[i-1])
		}
	}
}

// expect waits for the next push.
func (s *stage) expect(name, value string) {
	s.t.Helper()
	want := fmt.Sprint(name, " pushes ", value)
	var pushes []string
	until(s.t, want, func() bool {
		_, pushes = s.reports()
		return len(pushes) > s.expected
	})
	if pushes[s.expected] != want {
		s.t.Fatalf("after %q came %q, want %q", pushes[:s.expected], pushes[s.expected], want)
	}
	s.expected++
}
