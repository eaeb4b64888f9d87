package yield_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

// tight timings are legal, but a leader may work on for longer than a term after
// its last renewal. A fence that is not timed gives two leaders.
func tight() lab.Timings {
	return lab.Timings{LeaseDuration: 4 * time.Second, RenewDeadline: 3800 * time.Millisecond, RetryPeriod: 2 * time.Second}
}

func TestYieldMovesTheLeader(t *testing.T) {
	for name, options := range map[string]lab.FleetOptions{
		"Lease":                      {},
		"ConfigMap":                  {Kind: lab.ConfigMap},
		"Endpoints":                  {Kind: lab.Endpoints},
		"ConfigMap and Lease":        {Kind: lab.ConfigMapLease},
		"Endpoints and Lease":        {Kind: lab.EndpointsLease},
		"tight timings":              {Timings: tight()},
		"ignoring the duration":      {Timings: tight(), IgnoreRecordDuration: true},
		"ReleaseOnCancel":            {ReleaseOnCancel: true},
		"holder's clock an hour off": {ClockOffset: -time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			s := setUp(t, options)
			c := s.yield().Exits(0)
			successor := s.moved()
			c.Says(`^Leader: +`+s.leader.Name, `^Time: +no leader for about \d+s$`, `^Old leader: .* has exited`, `^No leader for at most .*s, counted from the`, `/cart yielded in .*: `+successor.Name).NeverSays("\x1b", "\r", "Warning")

			events := must(s.Client.CoreV1().Events(s.Namespace).List(t.Context(), metav1.ListOptions{FieldSelector: "reason=LeaderYield"})).Items
			if want := "admin yielded the lock from " + s.leader.Term.Identity + " to " + successor.Term.Identity; len(events) != 1 || !strings.Contains(events[0].Message, want) {
				t.Errorf("events %v, want one that says %q", events, want)
			}
		})
	}
}

func TestControllerManagersAreListedYieldedAndWatched(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	fleet := env.Component(lab.ComponentOptions{Timings: lab.Timings{LeaseDuration: 6 * time.Second, RenewDeadline: 4 * time.Second, RetryPeriod: time.Second}, RestartDelay: 20 * time.Second})
	first := env.Leader(fleet)
	plugin := clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(env.Config)}
	watch := plugin.Start("watch").Await("kube-controller-manager +Held")
	ls := plugin.Run("ls").Says("Held$")

	yielded := plugin.Run("yield", "kube-controller-manager", "--yes").Exits(0)
	second := env.Successor(fleet, first)
	watch.Await("Yielding", "Elected .* leads after no leader")
	if labtest.NoOverlap(t, fleet.Terms); second.Name == first.Name {
		t.Errorf("%s leads again", first.Name)
	}
	if lab.CanSetHostname() {
		ls.Says(" " + first.Name + " ")
		yielded.Says(`^Standbys: +`+second.Name, "yielded in .*: "+second.Name)
	}
}

func TestTheFenceKeepsTheRestOfTheRecord(t *testing.T) {
	s := setUp(t, lab.FleetOptions{ClockOffset: time.Hour})
	before := s.lease()
	s.yield("--no-wait").Exits(0).Says("not waiting")
	fenced := s.lease()
	if ahead := fenced.RenewTime.Sub(time.Now().Add(time.Hour)); !strings.HasPrefix(fenced.Holder, "kubectl-leader-yield_") || ahead.Abs() > 5*time.Second ||
		!fenced.AcquireTime.Equal(before.AcquireTime) || fenced.Transitions != before.Transitions || fenced.Duration > before.Duration+time.Second {
		t.Errorf("before %+v, fenced %+v", before.Record, fenced.Record)
	}
	s.Run("ls").Says(`<yield> .* Yielding$`)
	s.Run("yield", "cart", "--yes", "--force").Exits(1).Says("another yield has blocked")
	s.moved()
}

func TestYieldTo(t *testing.T) {
	for name, options := range map[string]lab.FleetOptions{
		"Lease":         {Identity: lab.PodName},
		"ConfigMap":     {Identity: lab.PodName, Kind: lab.ConfigMap},
		"tight timings": {Identity: lab.PodName, Timings: tight()},
		"rejoining":     {Identity: lab.PodName, Rejoin: true},
	} {
		t.Run(name, func(t *testing.T) {
			s := setUp(t, options)
			target := s.fleet.Standbys()[1].Name
			result := clitest.JSON[report.List[report.Yield]](s.yield("--to", target, "-o", "json").Exits(0)).Items[0]
			if got := s.moved().Name; got != target || result.Outcome != plan.Moved || result.From.Pod != s.leader.Name || result.To.Pod != target {
				t.Errorf("%s leads, want %s; result %+v", got, target, result)
			}
			s.Run("ls").Says(target + ` +\ds +1 +Held`)
		})
	}
}

func TestHoldAndCautiousKeepTheLockVacant(t *testing.T) {
	for flag, least := range map[string]time.Duration{"--hold=12s": 12 * time.Second, "--cautious": 10 * time.Second} {
		t.Run(flag, func(t *testing.T) {
			s := setUp(t, lab.FleetOptions{IgnoreRecordDuration: true})
			s.yield(flag).Exits(0)
			s.moved()
			// The old leader works on into the hold, until its deadline.
			if gap := s.fleet.Terms.Gaps()[0].Duration; gap < least-s.fleet.Timings.LeaseDuration {
				t.Errorf("vacant for only %s", gap)
			}
		})
	}
}

func TestTheSamePodAgainIsAFailure(t *testing.T) {
	s := setUp(t, lab.FleetOptions{Replicas: 1, RestartDelay: 100 * time.Millisecond})
	s.yield().Exits(1).Says("there is no standby.*--force")
	s.untouched()
	s.yield("--force").Exits(1).Says("Warning: .*no standby", "the same pod, "+s.leader.Name+", won")
}

func TestNoSuccessorIsUnconfirmed(t *testing.T) {
	s := setUp(t, lab.FleetOptions{Replicas: 2})
	s.fleet.Standbys().Stop()
	s.yield("--timeout=2s").Exits(3).Says("no successor was seen in time.*kubectl leader watch cart -n " + s.Namespace)
}

func TestALeaderThatIsNotRenewing(t *testing.T) {
	s := setUp(t, lab.FleetOptions{})
	s.fleet.Stop()
	s.yield().Exits(1).Says("not renewing.*take.* over by")
	s.untouched()
	s.yield("--force", "--no-wait").Exits(0)
	s.awaitFence()
}

func TestRefusalsWriteNothing(t *testing.T) {
	s := setUp(t, lab.FleetOptions{})
	standby := s.fleet.Standbys()[0].Name
	s.Run("yield", "cart").Exits(1).Says("^Method:", "give --yes")
	s.Run("yield", "cart", "--dry-run").Exits(0).Says(`^Standbys: +cart-`, `would be yielded \(dry run\)`)
	s.Run("yield", "deploy/cart", "--dry-run=server").Exits(0).Says(`would be yielded \(server dry run\)`)
	s.yield("--expect", standby).Exits(1).Says(s.leader.Name + " leads, not the expected")
	s.Run("yield", "pod/"+standby, "--yes").Exits(1).Says("not the expected")
	s.yield("--to", standby, "--force").Exits(1).Says("cannot be known")
	s.yield("--to", s.leader.Name).Exits(1).Says("leader already")
	s.yield("--to", "nobody").Exits(1).Says("not a running standby")
	s.yield("--no-wait", "--cautious").Exits(1).Says("--no-wait cannot go with")
	s.Run("yield", "cart", "carts", "--yes").Exits(1).Says("did you mean cart")

	reader := s.User(rbacv1.PolicyRule{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"get", "list", "watch"}})
	clitest.Plugin{T: t, Kubeconfig: reader.Kubeconfig}.Run("yield", "cart", "--yes", "--force").Exits(1).Says("permission is missing: you may not patch or update lease/cart")
	s.untouched()
}

func TestAnElectorsOwnRightsAreEnough(t *testing.T) {
	s := setUp(t, lab.FleetOptions{})
	user := s.User(rbacv1.PolicyRule{APIGroups: []string{"coordination.k8s.io"}, Resources: []string{"leases"}, ResourceNames: []string{"cart"}, Verbs: []string{"get", "update"}})
	clitest.Plugin{T: t, Kubeconfig: user.Kubeconfig}.Run("yield", "cart", "--yes").Exits(0).
		Says("whether there is a standby is not known", "split brain could not be checked", "Warning: could not record an Event")
	s.moved()
}

func TestEndingASplitBrain(t *testing.T) {
	s := setUp(t, lab.FleetOptions{Replicas: 2})
	old := s.Fleet(lab.FleetOptions{Lock: "cart", Workload: "cart-old", Kind: lab.ConfigMap, Replicas: 2})
	s.Leader(old)
	watch := s.Start("watch").Await("SplitBrain")
	s.yield("--force").Exits(1).Says("split brain: .*kubectl leader yield configmap/cart --hold 10m")
	s.Run("yield", "lease/cart", "configmap/cart", "--yes").Exits(1).Says("split brain")

	hold := s.Start("yield", "configmap/cart", "--hold", "10s", "--yes").Await("^Meanwhile: .*kubectl scale deployment/cart-old --replicas=0", "Blocked")
	watch.Await("Resolved", "Yielding")
	labtest.Eventually(t, func(context.Context) error {
		if leader, found := old.Leader(); found {
			return fmt.Errorf("%s still leads", leader.Name)
		}
		return nil
	})
	s.Run("who", "cart").Exits(0).Says("^pod/" + s.leader.Name)
	s.Run("wait", "cart").Exits(0).Says(s.leader.Name + " leads")
	old.Stop()
	hold.Exits(0).Says("configmap/cart was blocked")
	watch.Await("only " + s.leader.Name + " leads now").NeverSays("no leader")
	if s.untouched(); len(old.Terms.All()) != 1 {
		t.Errorf("the held side had the terms %v", old.Terms.All())
	}
}

func TestAStandbyThatReadsOnlyTheConfigMapIsHeldBack(t *testing.T) {
	s := setUp(t, lab.FleetOptions{Kind: lab.ConfigMapLease, Replicas: 1, Timings: tight()})
	old := s.Fleet(lab.FleetOptions{Lock: "cart", Kind: lab.ConfigMap, Replicas: 8, Timings: tight(), Terms: s.fleet.Terms})
	c := s.yield().Exits(0).Says("^Method: .*configmap/cart too")
	c.Says("yielded in .*: " + s.Leader(old).Name).NeverSays("Warning")
}

func TestHalfOfAMultilockIsNotFencedBesideUnknownStandbys(t *testing.T) {
	s := setUp(t, lab.FleetOptions{Kind: lab.ConfigMapLease})
	user := s.User(
		rbacv1.PolicyRule{APIGroups: []string{"coordination.k8s.io"}, Resources: []string{"leases"}, Verbs: []string{"get", "update"}},
		rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: []string{"get"}},
	)
	clitest.Plugin{T: t, Kubeconfig: user.Kubeconfig}.Run("yield", "cart", "--yes").Exits(1).Says("you may not patch or update configmap/cart", "--force")
	s.untouched()
}

func TestAHoldOutlastsAWriteThatHangs(t *testing.T) {
	s := setUp(t, lab.FleetOptions{Timings: lab.Timings{LeaseDuration: 6 * time.Second, RenewDeadline: 3 * time.Second, RetryPeriod: 300 * time.Millisecond}})
	proxy := s.Proxy()
	s.Kubeconfig = s.KubeconfigFor(proxy.Config)
	c := s.yield("--hold=16s", "--timeout=5s").Await("^Blocked")
	proxy.Inject(lab.When(lab.Writes("leases"), lab.Times(1, lab.Hang())))
	c.Exits(0)
	s.moved()
}
