package steer_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/steer"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

// crowd is so many replicas that an unsteered election is seldom won by the chosen one.
const crowd = 6

func TestYieldTo(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]lab.FleetOptions{
		"stock":                 {},
		"ReleaseOnCancel":       {ReleaseOnCancel: true},
		"rejoining":             {Rejoin: true},
		"tight timings":         {Timings: lab.Timings{LeaseDuration: 4 * time.Second, RenewDeadline: 3800 * time.Millisecond, RetryPeriod: 2 * time.Second}},
		"ignoring the duration": {IgnoreRecordDuration: true},
		"clocks an hour fast":   {ClockOffset: time.Hour},
		"clocks an hour slow":   {ClockOffset: -time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			options.Replicas = crowd
			s := setUp(t, withPolicy(t), options)
			target := s.fleet.Standbys()[2]
			c := s.yield("--to", target.Name, "-o", "json")
			s.awaitSteer()
			c.Exits(0).Says("^Method: .*let only "+target.Name+" take it", `^Time: +no leader for about \d+s \(at most \d+s\)`).NeverSays("Warning")
			if r := result(c); !slices.Equal(r.SteeredTo, []string{target.Name}) || r.To.Pod != target.Name {
				t.Errorf("result %+v", r)
			}
			s.movedTo(target)
			s.clean()
		})
	}
}

func TestControlPlaneByNodeAndByPod(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"kube-scheduler", "kube-controller-manager"} {
		t.Run(name, func(t *testing.T) {
			env := withPolicy(t)
			s := stageFor(t, env, env.Component(lab.ComponentOptions{
				Name: name, Nodes: []lab.Node{{Name: "cp-1"}, {Name: "cp-10"}, {Name: "cp-2"}},
				Timings: lab.Timings{LeaseDuration: 8 * time.Second, RenewDeadline: 5 * time.Second, RetryPeriod: time.Second},
			}))
			if !lab.CanSetHostname() { // Then all have this machine's name.
				s.yield("--to", s.fleet.Standbys()[0].Name).Exits(1)
				return
			}
			target := s.fleet.Standbys()[0]
			s.yield("--to", target.Node).Exits(0).Says("let only " + target.Name)
			s.movedTo(target)

			// Its term began long after its container, so its exit can be proven.
			target = s.fleet.Pods[slices.IndexFunc(s.fleet.Pods, func(p *lab.Pod) bool { return p != target && p.Restarts() == 0 })]
			s.yield("--to", target.Name, "--fast").Exits(0).Says("has exited; ended the block")
			s.movedTo(target)
			s.clean()
		})
	}
}

func TestPlainYieldKeepsTheOldPodOut(t *testing.T) {
	s := setUp(t, withPolicy(t), lab.FleetOptions{Replicas: 2, Rejoin: true, EditTemplate: func(template *corev1.PodTemplateSpec) {
		template.Spec.Containers[0].Image = "ingress-nginx/controller:v1" // which is known to rejoin
	}})
	for range 3 {
		other := s.fleet.Standbys()[0]
		s.yield().Exits(0).Says("let only " + other.Name)
		s.movedTo(other)
		s.clean()
	}
}

func TestAnAreaIsLeftForAStandbyElsewhere(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--node", "--zone"} {
		t.Run(flag, func(t *testing.T) {
			env := withPolicy(t)
			near := env.Namespace // Nodes have no namespace, and yield looks for all leaders on them.
			s := setUp(t, env, lab.FleetOptions{Replicas: crowd, Nodes: []lab.Node{{Name: near, Zone: near}}})
			far := s.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 1, Nodes: []lab.Node{{Name: "far", Zone: "zone-far"}}, Terms: s.fleet.Terms})
			s.fleet.Pods = append(s.fleet.Pods, far.Pods...)
			s.Run("yield", flag, near, "--yes").Exits(0).Says("let only " + far.Pods[0].Name + " take it").NeverSays("one of them may win")
			s.movedTo(far.Pods[0])
			s.clean()
		})
	}
}

func TestThePolicyFromTheBinaryAndItsAbsence(t *testing.T) {
	t.Parallel()
	s := setUp(t, labtest.Private(t, lab.Options{}), lab.FleetOptions{Replicas: crowd})
	target := s.fleet.Standbys()[0]
	const howTo = `policy is not in force.*kubectl leader yield --print-policy \| kubectl apply -f -`
	s.yield("--to", target.Name, "--force").Exits(1).Says("cannot be known.*" + howTo)
	s.yield("--fast", "--force").Exits(1).Says("--fast needs steering.*" + howTo)
	s.yield("--dry-run").Exits(0).NeverSays("let only", "chosen")
	s.untouched()
	if policies := must(s.Client.AdmissionregistrationV1().ValidatingAdmissionPolicies().List(t.Context(), metav1.ListOptions{})).Items; len(policies) > 0 {
		t.Errorf("yield has created %v", policies)
	}

	policy := clitest.Plugin{T: t}.Run("yield", "--print-policy").Exits(0).Stdout()
	check(s.InstallSteering(t.Context(), policy))
	s.yield("--to", target.Name, "--dry-run=server").Exits(0).Says("let only")
	s.untouched()

	// The policy may be deleted at any time.
	target.Stop()
	c := s.yield("--to", target.Name)
	s.awaitSteer()
	check(s.RemoveSteering(t.Context(), policy))
	c.Exits(1).Says("did not take the lock|won the election again")
	s.leader = s.Successor(s.fleet, s.leader)
	s.clean()

	// The first policy that had version 1 knows only two of its annotations.
	check(s.InstallSteering(t.Context(), string(must(os.ReadFile("testdata/first-policy.yaml")))))
	target = s.fleet.Standbys()[slices.IndexFunc(s.fleet.Standbys(), func(p *lab.Pod) bool { return p != target && p.Restarts() == 0 })]
	s.yield("--to", target.Name, "--fast").Exits(0)
	s.movedTo(target)
}

func TestWhatCannotBeSteeredIsRefused(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		options lab.FleetOptions
		want    string
	}{
		"a ConfigMap": {lab.FleetOptions{Kind: lab.ConfigMap}, "only where the lock is a single Lease"},
		"a multilock": {lab.FleetOptions{Kind: lab.ConfigMapLease}, "multilock"},
		// The lab's field manager is the workload's name.
		"an elector that gives up": {lab.FleetOptions{Workload: "kubert"}, "with kubert they may then stop trying to lead"},
		"one name for two pods": {lab.FleetOptions{Nodes: []lab.Node{{Name: "node-1"}}, Replicas: 2, EditTemplate: func(template *corev1.PodTemplateSpec) {
			template.Spec.HostNetwork = true
		}}, "cannot tell this pod from|not a running standby"},
	} {
		t.Run(name, func(t *testing.T) {
			s := setUp(t, withPolicy(t), test.options)
			s.yield("--to", s.fleet.Standbys()[0].Name, "--force").Exits(1).Says(test.want)
			if terms := s.fleet.Terms.All(); len(terms) != 1 || !terms[0].Open() {
				t.Errorf("terms %v", terms)
			}
			if test.options.Kind != lab.ConfigMap {
				s.untouched()
			}
		})
	}
}

func TestTheRightsOfAFenceAreEnough(t *testing.T) {
	t.Parallel()
	for _, verb := range []string{"patch", "update"} {
		t.Run(verb, func(t *testing.T) {
			s := setUp(t, withPolicy(t), lab.FleetOptions{Replicas: crowd})
			s.Kubeconfig = s.User(
				rbacv1.PolicyRule{APIGroups: []string{"coordination.k8s.io"}, Resources: []string{"leases"}, Verbs: []string{"get", verb}},
				rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: []string{"get", "list"}},
			).Kubeconfig
			target := s.fleet.Standbys()[0]
			s.yield("--to", target.Name, "--fast").Exits(0).Says("^Warning: +--fast has no effect.*its node cannot be read").NeverSays("ended the block")
			s.movedTo(target)
			s.clean()
		})
	}
}

func TestWritesThatGoWrong(t *testing.T) {
	t.Parallel()
	writes := lab.Writes("leases")
	for name, fault := range map[string]lab.Fault{
		"answers are lost":             lab.When(writes, lab.DropAnswer()),
		"failing":                      lab.When(writes, lab.Times(2, lab.Status(http.StatusInternalServerError, 0))),
		"a Date that is an hour early": lab.ShiftDate(-time.Hour),
	} {
		t.Run(name, func(t *testing.T) {
			s := setUp(t, withPolicy(t), lab.FleetOptions{Replicas: crowd})
			s.Kubeconfig = s.KubeconfigFor(s.Proxy(fault).Config)
			target := s.fleet.Standbys()[0]
			s.yield("--to", target.Name).Exits(0)
			s.movedTo(target)
			s.clean()
		})
	}
}

// Over such a link the fence is a JSON Patch, and so is the removal of the steer.
func TestALinkThatIsSlowerThanTheRetryPeriod(t *testing.T) {
	t.Parallel()
	for name, annotations := range map[string]string{"no annotations": `null`, "another annotation": `{"team":"shop"}`} {
		t.Run(name, func(t *testing.T) {
			s := setUp(t, withPolicy(t), lab.FleetOptions{Replicas: crowd})
			s.annotate(annotations)
			s.Kubeconfig = s.KubeconfigFor(s.Proxy(lab.When(lab.Writes("leases"), lab.Delay(800*time.Millisecond))).Config)
			target := s.fleet.Standbys()[0]
			c := s.yield("--to", target.Name, "--fast")
			s.awaitSteer()
			c.Exits(0).Says("--fast had no effect: the leader's last renewal is not known")
			s.movedTo(target)
			s.clean()
			if kept := s.lease().Object.GetAnnotations()["team"] != ""; kept != (annotations != "null") {
				t.Errorf("annotations %v", s.lease().Object.GetAnnotations())
			}
		})
	}
}

func (s *stage) annotate(annotations string) {
	must(s.Client.CoordinationV1().Leases(s.Namespace).Patch(s.t.Context(), "cart", types.MergePatchType,
		[]byte(`{"metadata":{"annotations":`+annotations+`}}`), metav1.PatchOptions{}))
}

func TestAHoldExtendsTheSteer(t *testing.T) {
	s := setUp(t, withPolicy(t), lab.FleetOptions{Replicas: crowd})
	target := s.fleet.Standbys()[0]
	c := s.yield("--to", target.Name, "--hold=15s")
	first := s.awaitSteer()
	c.Exits(0)
	if s.movedTo(target); first.Remaining(s.leader.Term.Start) > 0 {
		t.Errorf("the first write steered until %s, so it would have outlived a kill", first.Until)
	}
}

// withinPlan waits for a successor, and checks the time without one against the plan's.
func (s *stage) withinPlan(stated float64) {
	s.t.Helper()
	s.leader = s.Successor(s.fleet, s.leader)
	if gaps := s.fleet.Terms.Gaps(); gaps[len(gaps)-1].Duration.Seconds() > stated {
		s.t.Errorf("nobody led for %s; the plan said up to %gs", gaps[len(gaps)-1].Duration, stated)
	}
}

func TestADeadTargetIsExplainedAndLapses(t *testing.T) {
	s := setUp(t, withPolicy(t), lab.FleetOptions{Timings: lab.Timings{LeaseDuration: 5 * time.Second, RenewDeadline: 4 * time.Second, RetryPeriod: 2500 * time.Millisecond}})
	dead := s.fleet.Standbys()[0]
	dead.Stop()
	c := s.yield("--to", dead.Name, "-o", "json")
	s.awaitSteer()
	handing := "handing .* to " + dead.Name + `; the steering policy denies it to others for another \d+s`
	for _, state := range []string{"Yielding", "Expired"} {
		labtest.Eventually(t, func(context.Context) error { return s.Run("ls").Match(state+"$", handing) })
		s.Run("describe", "cart").Says(handing)
		s.Run("doctor", "--observe=0").Exits(0).Says("vacant-lock", handing).NeverSays("no-leader", "admission-denied")
	}
	c.Exits(1).Says(dead.Name + " is not trying to lead").NeverSays("once more")
	s.withinPlan(result(c).Estimate.LongestNoWorkSeconds)
	s.clean()
	s.Run("ls").NeverSays("handing")

	log := must(s.Client.CoreV1().Pods(s.Namespace).GetLogs(s.leader.Name, &corev1.PodLogOptions{}).DoRaw(t.Context()))
	if !bytes.Contains(log, []byte("handing this lock to "+dead.Name)) {
		t.Errorf("%s has logged no denial:\n%s", s.leader.Name, log)
	}
	for _, command := range []string{"doctor", "describe"} {
		s.Run(command, "cart").Exits(0).NeverSays("admission-denied")
	}
}

// A steer can last for longer than a takeover otherwise may.
func TestAVacancyIsNoFaultUntilTheSteerLapses(t *testing.T) {
	t.Parallel()
	doctor := func(at string) *clitest.Command {
		return clitest.Plugin{T: t}.Run("doctor", "-A", "-f", "testdata/vacant.yaml", "--at", at)
	}
	doctor("2026-03-10T12:00:28Z").Says("vacant-lock", "handing .* to cp-2.* for another 2s").NeverSays("ERROR no-leader")
	doctor("2026-03-10T12:00:30Z").Says("ERROR no-leader").NeverSays("handing")
}

// A leader that uses pkg/elect is fenced only if that is forced.
func TestDeniedStandbysOfTheLibraryTryAgain(t *testing.T) {
	env, timings := withPolicy(t), lab.FastTimings()
	fleet := &lab.Fleet{Namespace: env.Namespace, Lock: "cart", Terms: new(lab.Terms)}
	program := func(ctx context.Context, c *lab.Container) error {
		elector, err := elect.New(c.Config, elect.Options{
			Name: "cart", Namespace: env.Namespace, Pod: c.Pod.Name, OnOverrun: func() { t.Error("the work overran its term") },
			LeaseDuration: timings.LeaseDuration, RenewDeadline: timings.RenewDeadline, RetryPeriod: timings.RetryPeriod,
		})
		if err != nil {
			return err
		}
		return elector.Run(ctx, func(ctx context.Context) error {
			defer fleet.Terms.Begin(c.Pod.Name, elector.Identity())()
			<-ctx.Done()
			return nil
		})
	}
	fleet.Pods = env.Deployment(lab.DeploymentOptions{Name: "cart", Pod: lab.PodOptions{Program: program, RestartDelay: time.Hour}}).Pods
	s := stageFor(t, env, fleet)
	dead := fleet.Standbys()[0]
	dead.Stop()
	c := s.yield("--to", dead.Name, "--hold=1s", "--force", "-o", "json").Exits(1).Says("let only", "is not trying to lead")
	s.withinPlan(result(c).Estimate.LongestNoWorkSeconds)
}

func TestAnInterruptRemovesTheSteer(t *testing.T) {
	s := setUp(t, withPolicy(t), lab.FleetOptions{})
	c := s.yield("--to", s.fleet.Standbys()[0].Name, "--hold=1h")
	s.awaitSteer()
	c.Interrupt().Exits(3).Says("interrupted.*the block ends by itself")
	s.clean()
	s.Successor(s.fleet, s.leader)
}

func TestAfterAKillTheSteerLapses(t *testing.T) {
	env := withPolicy(t)
	plugin := must(binary())
	s := setUp(t, env, lab.FleetOptions{Replicas: 4, Identity: lab.PodName})
	s.Binary = plugin
	dead := s.fleet.Standbys()[0]
	dead.Stop()
	stated := result(s.yield("--to", dead.Name, "--fast", "--dry-run", "-o", "json").Exits(0)).Estimate.LongestNoWorkSeconds
	c := s.yield("--to", dead.Name, "--fast")
	s.awaitSteer()
	c.Kill()
	s.withinPlan(stated)
	if _, left := steer.Of(s.lease()); !left {
		t.Error("the annotations were gone before the kill")
	}
}

// The annotations here would apply to the next vacancy, for an hour.
func TestLeftoversDoNotAffectALaterYield(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		identity lab.IdentityStyle
		delay    time.Duration
	}{"steered": {}, "by identity": {identity: lab.PodName}, "by identity, patched": {lab.PodName, 800 * time.Millisecond}} {
		t.Run(name, func(t *testing.T) {
			s := setUp(t, withPolicy(t), lab.FleetOptions{Identity: test.identity})
			s.annotate(fmt.Sprintf(`{"kubectl-leader.io/steer-to":"nobody","kubectl-leader.io/steer-until":%q}`, time.Now().Add(time.Hour).Format(time.RFC3339)))
			s.Run("ls").NeverSays("handing")
			s.Kubeconfig = s.KubeconfigFor(s.Proxy(lab.When(lab.Writes("leases"), lab.Delay(test.delay))).Config)
			target := s.fleet.Standbys()[0]
			s.yield("--to", target.Name).Exits(0)
			s.movedTo(target)
			s.clean()
		})
	}
}
