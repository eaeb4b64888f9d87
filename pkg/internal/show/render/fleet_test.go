package render

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/diagnose"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

func TestAFleetSaysEachThingOnce(t *testing.T) {
	finding := func(code diagnose.Code, severity diagnose.Severity, context string) diagnose.Finding {
		return diagnose.Finding{
			Subject: diagnose.Subject{Key: snapshot.Key{Namespace: "shop", Name: "cart"}}, Code: code, Severity: severity,
			Message: "Seen in " + context + ".", Advice: "Look:", Commands: []string{"kubectl get pods --context " + context},
		}
	}
	var fleet []diagnose.Result
	for i := range 6 {
		d := diagnose.Result{Context: fmt.Sprint("c", i), Elections: 3}
		if i == 3 {
			d.Findings = append(d.Findings, finding("no-leader", diagnose.Error, d.Context))
		}
		if i == 2 || i == 3 {
			d.Findings = append(d.Findings, finding("fragile-placement", diagnose.Info, d.Context))
		}
		if i == 5 {
			d.Undecided = 1
		}
		fleet = append(fleet, d)
	}
	want := `CONTEXT c3
ERROR no-leader shop/cart
  Seen in c3.
  Look:
    kubectl get pods --context c3

CONTEXTS c3, c2
The details and commands are for c3; -o wide has those of each.
INFO fragile-placement shop/cart
  Seen in c3.
  Look:
    kubectl get pods --context c3

1 error and 2 info in 2 contexts.
No problems found in 3 contexts: c0, c1, c4
No findings in 1 context, but whether anybody leads is not known for 1 election: c5
`
	var out strings.Builder
	if err := Diagnoses(&out, Palette{}, fleet, false); err != nil || out.String() != want {
		t.Errorf("%v, got\n%s", err, &out)
	}
}
