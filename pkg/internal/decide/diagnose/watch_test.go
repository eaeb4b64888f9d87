package diagnose_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/diagnose"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

func TestWatching(t *testing.T) {
	t.Parallel()
	renew := []string{"T11:59:59", "T12:00:07"}
	for _, test := range []struct {
		name, fixture string
		// first and later are replacements that give the two looks, 8s apart.
		first, later []string
		doubts       int
		want         string
	}{
		{"nothing in doubt", "near/multilock", nil, renew, 0, ""},
		{"dispute where both renew", "faults/disputed", nil, append([]string{`renewTime":"2026-03-10T11:59:56`, `renewTime":"2026-03-10T12:00:06`}, renew...), 2, "error split-brain"},
		{"dispute where one renews", "faults/disputed", nil, renew, 2, "warning split-brain"},
		{"zombie that renews", "faults/terminating-leader", nil, renew, 1, "warning zombie-leader"},
		{"zombie that has stopped", "faults/terminating-leader", nil, nil, 1, ""},
		{"deleted pod that renews", "near/slight-skew", []string{"name: cart-6d5f8b9c7-x2k7q", "name: cart-6d5f8b9c7-m4zlp"}, []string{"T11:59:56", "T12:00:04", renew[0], renew[1]}, 1, "warning zombie-leader"},
		{"deleted pod that has stopped", "near/slight-skew", []string{"name: cart-6d5f8b9c7-x2k7q", "name: cart-6d5f8b9c7-m4zlp"}, nil, 1, "info vacant-lock"},
		{"skew on a lock that is renewed", "faults/clock-behind", nil, append([]string{"T11:57:59", "T11:58:07"}, renew...), 1, "warning clock-skew"},
		{"a small skew in two writes", "near/write-after-a-pause", nil, append([]string{"T11:59:49", "T11:59:57"}, renew...), 1, "warning clock-skew"},
		{"only the second write is late", "faults/clock-behind", []string{"T11:57:59", "T11:59:58"}, append([]string{"T11:59:58", "T11:59:59"}, renew...), 0, ""},
		{"skew on a lock that was only edited", "faults/clock-behind", nil, nil, 1, ""},
		{"slow clock without stamps", "near/granted-to-a-group", nil, []string{"T11:00:00", "T11:00:08"}, 1, "warning clock-skew"},
		{"owner that stays gone", "faults/holder-gone", nil, nil, 1, "error stuck-lock"},
		{"owner that is replaced", "faults/holder-gone", nil, []string{"x2k7q", "m4zlp"}, 1, ""},
		{"many handovers", "near/two-old-locks", nil, append([]string{"leaseTransitions: 1", "leaseTransitions: 4"}, renew...), 0, "warning flapping"},
		{"two handovers", "near/two-old-locks", nil, append([]string{"leaseTransitions: 1", "leaseTransitions: 3"}, renew...), 0, ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			look := func(text string, after time.Duration) *election.Answer {
				snap := read(t, text, after)
				snap.Clock, snap.Live = snapshot.ServerClock, true
				return election.Ask(snap, election.Question{})
			}
			text := strings.NewReplacer(test.first...).Replace(load(t, test.fixture).text)
			first := look(text, 0)
			if doubts := diagnose.Run(first, diagnose.Options{}).Doubts; len(doubts) != test.doubts {
				t.Errorf("%d doubts, want %d", len(doubts), test.doubts)
			}
			result := diagnose.Run(look(strings.NewReplacer(test.later...).Replace(text), 8*time.Second), diagnose.Options{Earlier: first})
			got := headlines(result)
			if (len(got) == 0) != (test.want == "") || slices.ContainsFunc(got, func(line string) bool { return !strings.HasPrefix(line, test.want) }) {
				t.Errorf("got %q, want %q", got, test.want)
			}
			if len(result.Doubts) > 0 {
				t.Errorf("doubts remain: %v", result.Doubts)
			}
		})
	}
}
