package election_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

func TestCompare(t *testing.T) {
	untraced := func(identity string) election.Holder { return election.Holder{Identity: identity} }
	inPod := func(identity, name string, uid types.UID) election.Holder {
		key := snapshot.Key{Namespace: "shop", Name: name}
		return election.Holder{Identity: identity, PodKey: key, Pod: &snapshot.Pod{Key: key, UID: uid}}
	}
	for name, test := range map[string]struct {
		a, b election.Holder
		want election.Likeness
	}{
		"one identity":          {untraced("a_1"), inPod("a_1", "a", "u"), election.SameIdentity},
		"restarted":             {inPod("a_1", "a", "u"), inPod("a_2", "a", "u"), election.SamePod},
		"restarted, one traced": {inPod("a_1", "a", "u"), untraced("a_2"), election.SamePod},
		"recreated":             {inPod("a_1", "a", "u"), inPod("a_2", "a", "v"), election.Different},
		"two pods on one node":  {inPod("node_1", "a", "u"), inPod("node_2", "b", "v"), election.Different},
		"one node, one traced":  {inPod("node_1", "a", "u"), untraced("node_2"), election.SameHost},
		"two hosts":             {untraced("a_1"), untraced("b_1"), election.Different},
		"two placeholders":      {untraced("kubectl-leader-yield_1"), untraced("kubectl-leader-yield_2"), election.Different},
		"nobody":                {untraced(""), untraced("a"), election.Different},
	} {
		if got, back := election.Compare(test.a, test.b), election.Compare(test.b, test.a); got != test.want || back != test.want {
			t.Errorf("%s: got %d and %d, want %d", name, got, back, test.want)
		}
	}
}
