package diagnose_test

import (
	"slices"
	"testing"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/diagnose"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
)

func TestIgnoringACauseLeavesTheMissingLeader(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ ignore, want diagnose.Code }{
		"faults/webhook-refuses-renewals": {"webhook-in-path", "no-leader"},
		"faults/webhook-stalls-renewals":  {"webhook-in-path", "no-leader"},
		"faults/rights-revoked":           {"rbac-denied", "no-leader"},
	} {
		f := load(t, name)
		q := f.question(t)
		result := diagnose.Run(election.Ask(read(t, f.text, 0), q), diagnose.Options{Ignore: []diagnose.Code{test.ignore}})
		reported := func(code diagnose.Code) bool {
			return slices.ContainsFunc(result.Findings, func(f diagnose.Finding) bool { return f.Code == code })
		}
		if reported(test.ignore) || !reported(test.want) || result.Ignored == 0 {
			t.Errorf("%s: got %q, and %d ignored; want %s", name, headlines(result), result.Ignored, test.want)
		}
	}
}
