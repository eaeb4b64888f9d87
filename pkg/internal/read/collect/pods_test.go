package collect

import (
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
)

func TestManyHoldersTakeFewListsOfPods(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ holders, longestURL, requests int }{
		{holders: hashesAtOnce, longestURL: 15 << 10, requests: 1},
		{holders: hashesAtOnce + 1, longestURL: 15 << 10, requests: 2},
		{holders: manyHashes + 1, longestURL: 15 << 10, requests: 1},
		{holders: 600, longestURL: 8 << 10, requests: 1},
		{holders: hashesAtOnce, longestURL: 8 << 10, requests: 2}, // One is refused, and then all pods are listed.
	} {
		g := newGenerator(0)
		g.fill(test.holders)
		server := g.serve(t)
		server.LongestURL = test.longestURL
		s := newReader(server.Client, election.Question{Depth: election.DepthNames})
		if _, err := s.readLocksAndPods(t.Context()); err != nil {
			t.Fatal(err)
		}
		requests := slices.DeleteFunc(server.Requests(), func(r string) bool { return !strings.Contains(r, " pods ") })
		if len(requests) != test.requests || len(s.snap.Pods) != test.holders || len(s.snap.Gaps) > 0 {
			t.Errorf("%+v: read %d pods in %d requests, with the gaps %v", test, len(s.snap.Pods), len(requests), s.snap.Gaps)
		}
	}
}
