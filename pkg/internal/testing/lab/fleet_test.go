package lab_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

func leaseOf(t *testing.T, env *labtest.Env, fleet *lab.Fleet) *coordinationv1.Lease {
	t.Helper()
	lease, err := env.Client.CoordinationV1().Leases(fleet.Namespace).Get(t.Context(), fleet.Lock, metav1.GetOptions{})
	check(t, err)
	return lease
}

// setHolder edits the fleet's Lease from outside.
func setHolder(t *testing.T, env *labtest.Env, fleet *lab.Fleet, holder string, seconds int) {
	t.Helper()
	patch := fmt.Appendf(nil, `{"spec": {"holderIdentity": %q, "leaseDurationSeconds": %d}}`, holder, seconds)
	_, err := env.Client.CoordinationV1().Leases(fleet.Namespace).Patch(t.Context(), fleet.Lock, types.MergePatchType, patch, metav1.PatchOptions{})
	check(t, err)
}

func TestFleetFailsOver(t *testing.T) {
	t.Parallel()
	for _, kind := range []lab.LockKind{lab.Lease, lab.ConfigMap, lab.Endpoints, lab.ConfigMapLease, lab.EndpointsLease} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			env := suite.Env(t)
			fleet := env.Fleet(lab.FleetOptions{Lock: "cart", Kind: kind, ReleaseOnCancel: true})
			first := env.Leader(fleet)
			if standbys := fleet.Standbys(); len(standbys) != 2 || standbys.Named(first.Name) != nil {
				t.Errorf("%d standbys, or the leader among them; want the other 2 pods", len(standbys))
			}

			first.Kill()
			second := env.Successor(fleet, first)

			if second.Term.Identity == first.Term.Identity {
				t.Errorf("identity %s survived a crash", first.Term.Identity)
			}
			labtest.NoOverlap(t, fleet.Terms)
			// A crash releases nothing, so the term has to run out.
			if gap := fleet.Terms.Gaps()[0].Duration; gap < time.Second {
				t.Errorf("nobody led for %s, want most of a term", gap)
			}
		})
	}
}

// Every claim of "no overlap" rests on the recorder being able to see one.
func TestClearingTheHolderShowsAsOverlap(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	// This leader polls seldom, so that a standby is first to find the lock free.
	slow := lab.Timings{LeaseDuration: 3 * time.Minute, RenewDeadline: 2 * time.Minute, RetryPeriod: time.Minute}
	incumbents := env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 1, Timings: slow})
	first := env.Leader(incumbents)
	labtest.Eventually(t, func(context.Context) error {
		if spec := leaseOf(t, env, incumbents).Spec; spec.RenewTime.Equal(spec.AcquireTime) {
			return errors.New("the renewal that follows an election has not been made")
		}
		return nil
	})
	standbys := env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 1, Terms: incumbents.Terms})

	setHolder(t, env, incumbents, "", 180)
	second := env.Leader(standbys)
	incumbents.Stop()

	overlaps := standbys.Terms.Overlaps()
	if len(overlaps) != 1 || overlaps[0].First.Pod != first.Name || overlaps[0].Second.Pod != second.Name {
		t.Errorf("overlaps = %v, want one of %s and %s", overlaps, first.Name, second.Name)
	}
}

func TestTerminatedLeaderReleases(t *testing.T) {
	t.Parallel()
	for _, release := range []bool{true, false} {
		t.Run(fmt.Sprint("ReleaseOnCancel=", release), func(t *testing.T) {
			t.Parallel()
			env := suite.Env(t)
			fleet := env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 1, ReleaseOnCancel: release, RestartDelay: time.Hour})
			env.Leader(fleet).Terminate()

			if holder := *leaseOf(t, env, fleet).Spec.HolderIdentity; (holder == "") != release {
				t.Errorf("holder = %q after termination", holder)
			}
			if leader, found := fleet.Leader(); found {
				t.Errorf("%s still leads", leader.Name)
			}
		})
	}
}

func TestDeposedLeader(t *testing.T) {
	t.Parallel()
	tests := map[string]struct {
		options      lab.FleetOptions
		sameIdentity bool
		restarts     int
	}{
		"exits":                {restarts: 1},
		"exits, named for pod": {options: lab.FleetOptions{Identity: lab.PodName}, sameIdentity: true, restarts: 1},
		"rejoins":              {options: lab.FleetOptions{Rejoin: true}, sameIdentity: true},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			env := suite.Env(t)
			test.options.Lock, test.options.Replicas, test.options.RestartDelay = "cart", 1, time.Millisecond
			fleet := env.Fleet(test.options)
			first := env.Leader(fleet)

			setHolder(t, env, fleet, "nobody", 4)
			second := env.Successor(fleet, first)

			if same := second.Term.Identity == first.Term.Identity; same != test.sameIdentity {
				t.Errorf("identity went from %s to %s", first.Term.Identity, second.Term.Identity)
			}
			if got := second.Restarts(); got != test.restarts {
				t.Errorf("%d restarts, want %d", got, test.restarts)
			}
		})
	}
}

// A multilock that was renewed blindly would overwrite a foreign holder in its
// Lease, which no released client-go did.
func TestMultilockReadsBeforeItWrites(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	proxy := env.Proxy()
	var mu sync.Mutex
	var requests []string
	proxy.Inject(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			parts := strings.Split(r.URL.Path, "/")
			mu.Lock()
			requests = append(requests, r.Method+" "+parts[slices.Index(parts, "namespaces")+2])
			mu.Unlock()
			next.ServeHTTP(w, r)
		})
	})
	env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 1, Kind: lab.ConfigMapLease, Config: proxy.Config})

	creation := []string{"GET configmaps", "POST configmaps", "POST leases"}
	renewal := []string{"GET configmaps", "GET leases", "PUT configmaps", "GET leases", "PUT leases"}
	want := slices.Concat(creation, renewal, renewal)
	labtest.Eventually(t, func(context.Context) error {
		mu.Lock()
		defer mu.Unlock()
		if got := requests[:min(len(requests), len(want))]; !slices.Equal(got, want) {
			return fmt.Errorf("requests = %q, want %q", got, want)
		}
		return nil
	})
}

func TestLegacyRecordIsSpelledAsOldClientGoDid(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	fleet := env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 1, Kind: lab.ConfigMap, Identity: lab.PodName})
	leader := env.Leader(fleet)

	lock, err := env.Client.CoreV1().ConfigMaps(env.Namespace).Get(t.Context(), "cart", metav1.GetOptions{})
	check(t, err)
	const second = `"[-0-9]{10}T[:0-9]{8}Z"`
	want := regexp.MustCompile(`^{"holderIdentity":"` + leader.Name + `","leaseDurationSeconds":4,"acquireTime":` + second + `,"renewTime":` + second + `,"leaderTransitions":0}$`)
	if record := lock.Annotations[resourcelock.LeaderElectionRecordAnnotationKey]; !want.MatchString(record) {
		t.Errorf("record = %s, want a match for %s", record, want)
	}
}

func TestOldCandidatesIgnoreTheRecordsDuration(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	fleet := env.Fleet(lab.FleetOptions{Lock: "cart", IgnoreRecordDuration: true})
	first := env.Leader(fleet)

	setHolder(t, env, fleet, "nobody", 3600)

	env.Successor(fleet, first) // today's client-go would wait for an hour
	labtest.NoOverlap(t, fleet.Terms)
}

func TestClockOffset(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	// A multilock reads before each renewal, and so carries the acquire time over.
	fleet := env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 1, Kind: lab.ConfigMapLease, ClockOffset: -time.Hour})
	env.Leader(fleet)

	labtest.Eventually(t, func(context.Context) error {
		spec := leaseOf(t, env, fleet).Spec
		if spec.RenewTime.Sub(spec.AcquireTime.Time) < time.Second {
			return errors.New("not renewed yet")
		}
		for _, written := range []*metav1.MicroTime{spec.AcquireTime, spec.RenewTime} {
			if behind := time.Since(written.Time); behind < time.Hour || behind > time.Hour+labtest.Patience {
				t.Errorf("%s is %s behind, want an hour", written, behind)
			}
		}
		return nil
	})
}

func TestEventsAreRecordedOnBothHalves(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	leader := env.Leader(env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 1, Kind: lab.EndpointsLease, Events: true}))

	labtest.Eventually(t, func(ctx context.Context) error {
		events, err := env.Client.CoreV1().Events(env.Namespace).List(ctx, metav1.ListOptions{})
		check(t, err)
		var kinds []string
		for _, event := range events.Items {
			if event.Reason == "LeaderElection" && event.Message == leader.Term.Identity+" became leader" {
				kinds = append(kinds, event.InvolvedObject.Kind)
			}
		}
		if slices.Sort(kinds); !slices.Equal(kinds, []string{"Endpoints", "Lease"}) {
			return fmt.Errorf("events are on %q", kinds)
		}
		return nil
	})
}

func TestFleetsOnDifferentLocksSplitTheBrain(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	older := env.Fleet(lab.FleetOptions{Lock: "cart", Kind: lab.ConfigMap})
	newer := env.Fleet(lab.FleetOptions{Lock: "cart", Terms: older.Terms})

	if a, b := env.Leader(older), env.Leader(newer); a.Name == b.Name {
		t.Errorf("both fleets claim %s", a.Name)
	}
	if len(older.Terms.Overlaps()) == 0 {
		t.Errorf("no overlap in %v", older.Terms.All())
	}
}

func TestBadFleetOptionsAreRefused(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	for want, options := range map[string]lab.FleetOptions{
		"needs both a namespace and a name": {Lock: "cart"},
		`unknown lock kind "secrets"`:       {Namespace: env.Namespace, Lock: "cart", Kind: "secrets"},
		"greater than renewDeadline":        {Namespace: env.Namespace, Lock: "cart", Timings: lab.Timings{RenewDeadline: time.Second}},
		`"absent" not found`:                {Namespace: "absent", Lock: "cart"},
	} {
		if _, err := env.StartFleet(t.Context(), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q in it", err, want)
		}
	}
}
