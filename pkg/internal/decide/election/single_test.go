package election_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

func TestWhyNoPodLeads(t *testing.T) {
	for want, locks := range map[string][]snapshot.Object{
		"": {held(lock.Lease, "a_1", 100, 1)},
		"no leader is known: its state is Expired":                                             {held(lock.Lease, "a_1", 100, 60)},
		"its state is SplitBrain, between a and b":                                             {held(lock.Lease, "a_1", 100, 1), held(lock.ConfigMap, "b_1", 100, 1)},
		"its holder, c_1, is unresolved: no pod has this name; it may run outside the cluster": {held(lock.Lease, "c_1", 100, 1)},
	} {
		answer := election.Ask(take(append(locks, pod("shop/a"), pod("shop/b"))...), election.Question{})
		if got := answer.Elections[0].WhyNoPodLeads(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestANameMayStandForSeveralElectionsOfOnePod(t *testing.T) {
	for holder, want := range map[string]string{"db-0": "<nil>", "db-1": "no one pod leads: shop/backup (db-1), shop/cart (db-0)"} {
		other, db := held(lock.Lease, holder, 100, 1), ownedBy("StatefulSet", "db")
		other.SetName("backup")
		snap := take(held(lock.Lease, "db-0", 100, 1), other, pod("shop/db-0", db), pod("shop/db-1", db))
		_, err := election.Ask(snap, election.Question{Refs: []election.Ref{{WorkloadKind: "StatefulSet", Name: "db"}}}).Single()
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("with %s: got %v, want %s", holder, err, want)
		}
	}
}

func TestNamedAlike(t *testing.T) {
	for names, want := range map[[2]string]bool{
		{"cart-6c9d7f8b54-x2k7q", "cart-7d8f9b5c46-m9q4z"}: true,
		{"cart-6c9d7f8b54-x2k7q", "till-6c9d7f8b54-x2k7q"}: false,
		{"agent-x2k7q", "agent-m9q4z"}:                     true,
		{"db-0", "db-12"}:                                  true,
		{"db-0", "db-x2k7q"}:                               false,
		{"laptop", "laptop"}:                               false,
	} {
		if got := election.NamedAlike(names[0], names[1]); got != want {
			t.Errorf("%s: got %t", names, got)
		}
	}
}
