package plan

import (
	"errors"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/shell"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

func TestWhatAnAreaLeavesOut(t *testing.T) {
	area := Area{Nodes: []string{"node-a"}}
	for name, test := range map[string]struct {
		holder, namespace, want string
	}{
		"a leader on the node":          {"a", "shop", ""},
		"a leader on another node":      {"b", "other", ""},
		"a leader in another namespace": {"a", "other", "node node-a still has the leader of: shop/cart. To include those: kubectl leader yield -A --node=node-a"},
		"a leader without a pod":        {suffix[1:], "shop", "could not tell whether the leader is in node node-a for 1 of the elections, such as shop/cart"},
	} {
		answer := election.Ask(snapshotOf(lease(test.holder)), election.Question{})
		warnings := slices.Concat(area.Unplaced(answer).Warnings(shell.Kubectl{}, "yield"), area.Outside(test.namespace, answer).Warnings(shell.Kubectl{}, "yield"))
		if got := strings.Join(warnings, "|"); (got == "") != (test.want == "") || !strings.Contains(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestTheOtherLocksOfAnEvictedPodAreNotBlocked(t *testing.T) {
	spring := &corev1.ConfigMap{ObjectMeta: meta("leaders"), Data: map[string]string{"leader.id.cron": "a"}}
	answer := election.Ask(snapshotOf(lease("a"), spring), election.Question{})
	plans := must(Select(answer, Options{Avoid: Area{Nodes: []string{"node-a"}}})).Plans()
	if len(plans) != 2 || plans[0].Method != Evict || plans[1].Method != Evict {
		t.Errorf("got %+v", plans)
	}
}

func TestOverall(t *testing.T) {
	moved, refused := &Result{Outcome: Moved}, &Result{Outcome: Refused, Err: errors.New("no")}
	for want, results := range map[Outcome][]*Result{
		Moved: {moved}, Failed: {refused, moved}, Unconfirmed: {refused, {Outcome: Unconfirmed, Err: errors.New("no")}, refused},
	} {
		if got := Overall(results); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOnlyLeadersThatMayBeInTheAreaFailIt(t *testing.T) {
	area := Area{Nodes: []string{"node-a"}}
	for name, test := range map[string]struct {
		holder, namespace string
		unreadable        snapshot.Resource
		fails             bool
	}{
		"in this namespace":       {"a", "shop", "", false},
		"in another namespace":    {"a", "other", "", true},
		"a managed control plane": {"ip-10-0-0-1" + suffix, "other", "", false},
		"pods are unreadable":     {"x" + suffix, "shop", snapshot.Pods, true},
		"Leases are unreadable":   {"b", "shop", snapshot.Leases, true},
		"Events are unreadable":   {"x" + suffix, "shop", snapshot.Events, false},
	} {
		s := snapshotOf(lease(test.holder))
		if test.unreadable != "" {
			s.Miss(test.unreadable, "shop", snapshot.Reason{Kind: snapshot.Forbidden})
		}
		answer := election.Ask(s, election.Question{})
		if err := errors.Join(area.Unplaced(answer).Err(), area.Outside(test.namespace, answer).Err()); (err != nil) != test.fails {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
