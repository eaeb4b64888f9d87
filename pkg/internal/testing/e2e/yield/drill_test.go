package yield_test

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

func TestADrillMovesOneAfterAnother(t *testing.T) {
	s := setUp(t, lab.FleetOptions{})
	search := setUpIn(t, s.Env, lab.FleetOptions{Lock: "search"})
	s.Leader(s.Fleet(lab.FleetOptions{Lock: "lone", Replicas: 1}))
	s.Run("yield", "--all", "cart").Exits(1).Says("give either the names")
	s.Run("yield", "-l", "app=none").Exits(1).Says("nothing to drill")
	s.Run("yield", "--all", "--dry-run").Exits(1).Says("ESTIMATE +MEASURED +DID NOT TRY", `cart +[\d.]+m?s +- +- +Planned`, "lone .* Refused")
	s.untouched()

	list := clitest.JSON[report.YieldList](s.Run("yield", "--all", "--yes", "--max-gap=5m", "-o", "json").Exits(1))
	for i, one := range []*stage{s, search} {
		item, successor := list.Items[i], one.moved()
		if gap := one.fleet.Terms.Gaps()[0].Duration; item.Outcome != plan.Moved || item.To.Pod != successor.Name || item.NoLeader.AtMostSeconds < gap.Seconds()-1 {
			t.Errorf("nobody led for %s, and the result is %+v", gap, item)
		}
	}
	if began, stopped := s.moved().Term.Start, search.fleet.Terms.All()[0].End; stopped.Before(began) {
		t.Errorf("the second leader stopped %s before the first had a successor", began.Sub(stopped))
	}
}

func TestADrillStopsAtAGapThatIsTooLong(t *testing.T) {
	s := setUp(t, lab.FleetOptions{})
	search := setUpIn(t, s.Env, lab.FleetOptions{Lock: "search"})
	s.Run("yield", "--all", "--yes", "--max-gap=1ms").Exits(1).Says("nobody led for up to .*, and --max-gap is 1ms", "cart .* <=.* Failed", "search .* Skipped")
	s.moved()
	if terms := search.fleet.Terms.All(); len(terms) != 1 {
		t.Errorf("the second election has the terms %v", terms)
	}
}

func TestADrillNamesAStandbyThatDidNotTry(t *testing.T) {
	s := setUp(t, lab.FleetOptions{Replicas: 2, RestartDelay: time.Hour})
	s.Leader(s.Fleet(lab.FleetOptions{Lock: "search"}))
	label := []byte(`{"metadata":{"labels":{"drill":"yes"}}}`)
	must(s.Client.CoordinationV1().Leases(s.Namespace).Patch(t.Context(), "cart", types.MergePatchType, label, metav1.PatchOptions{}))
	standbys := s.fleet.Standbys()
	standbys.Stop()
	s.Run("yield", "-l", "drill=yes", "--yes", "--timeout=12s").Exits(3).Says("cart .* " + standbys[0].Name + " +Unconfirmed").NeverSays("search")
}
