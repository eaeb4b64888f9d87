package live

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

func TestAWaitTellsEachTurnOnce(t *testing.T) {
	p := &player{tracker: NewTracker(Options{Renewals: true}), objects: map[lock.Kind]lock.Object{}}
	wait := NewWait([]*election.Election{p.play(strings.Fields("0 write Lease a"))[0].After}, false, time.Minute)
	var got []string
	for _, step := range []string{"2 write Lease a", "4 write Lease a", "5 write Lease -", "6 write Lease b"} {
		for _, c := range p.play(strings.Fields(step)) {
			met, warning := wait.News(wait.Apply(c))
			got = append(got, fmt.Sprintf("%t %s", met, warning))
		}
	}
	if want := []string{"true ", "false ", "false waiting for shop/cart again: it was last seen Released", "true "}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAWriteThatIsStoredLateIsNoSignOfLife(t *testing.T) {
	for steps, met := range map[string]bool{
		"2 send Lease a, 3 store Lease":                    true,
		"2 send Lease a, 14 store Lease":                   false,
		"2 send Lease b, 14 store Lease":                   false,
		"2 send Lease a, 14 store Lease, 15 write Lease a": true,
		"12 lag Lease a":                                   false,
		"12 lag Lease a, 14 lag Lease a":                   true,
	} {
		p := &player{tracker: NewTracker(Options{Renewals: true}), objects: map[lock.Kind]lock.Object{}}
		wait := NewWait([]*election.Election{p.play(strings.Fields("0 write Lease a"))[0].After}, false, time.Minute)
		for step := range strings.SplitSeq(steps, ", ") {
			for _, c := range p.play(strings.Fields(step)) {
				wait.Apply(c)
			}
		}
		if wait.Met() != met {
			t.Errorf("%s: met is %t", steps, !met)
		}
	}
}

func TestAWaitForAllNeedsEveryLease(t *testing.T) {
	p := &player{tracker: NewTracker(Options{}), objects: map[lock.Kind]lock.Object{}}
	elections := []*election.Election{p.play(strings.Fields("0 write Lease a"))[0].After}
	forbidden := snapshot.Reason{Kind: snapshot.Forbidden}
	for gap, fails := range map[snapshot.Gap]bool{
		{Scope: snapshot.Scope{Resource: snapshot.Leases}, Reason: forbidden}:                   true,
		{Scope: snapshot.Scope{Resource: snapshot.ConfigMaps}, Reason: snapshot.Because("500")}: true,
		{Scope: snapshot.Scope{Resource: snapshot.ConfigMaps}, Reason: forbidden}:               false,
		{Scope: snapshot.Scope{Resource: snapshot.Pods}, Reason: snapshot.Because("500")}:       false,
	} {
		answer := &election.Answer{Elections: elections, Gaps: []snapshot.Gap{gap}}
		if _, err := Awaited(answer, func(*election.Election) bool { return true }); (err != nil) != fails {
			t.Errorf("%s: %v", gap, err)
		}
	}
}
