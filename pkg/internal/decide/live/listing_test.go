package live

import (
	"slices"
	"testing"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

func TestAListingShowsWhyAnElectionLeavesIt(t *testing.T) {
	key, shown := snapshot.Key{Namespace: "shop", Name: "cart"}, Listing{}
	var got []election.State
	for _, state := range []election.State{election.Held, election.Expired, election.Held, election.Held, Deleted, election.Expired, Deleted, Deleted} {
		change, traced := history.Change{Election: key, Type: history.ChangeType(state)}, &election.Answer{}
		if state != Deleted {
			traced.Elections = []*election.Election{{Key: key, State: state}}
		}
		for _, row := range shown.Rows([]history.Change{change}, traced, func(e *election.Election) bool { return e.State == election.Expired }) {
			got = append(got, row.Election.State)
		}
	}
	if want := []election.State{election.Expired, election.Held, election.Expired, Deleted}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
