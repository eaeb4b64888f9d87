package render_test

import (
	"strings"
	"testing"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/diagnose"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

func unread(r snapshot.Resource, why snapshot.ReasonKind) diagnose.Unchecked {
	return diagnose.Unchecked{Gap: snapshot.Gap{Scope: snapshot.Scope{Resource: r}, Reason: snapshot.Reason{Kind: why}}}
}

func TestDiagnosisFitsTheTerminal(t *testing.T) {
	command := "kubectl leader describe shopping-cart-lock -n shop"
	finding := func(severity diagnose.Severity) diagnose.Finding {
		return diagnose.Finding{
			Subject: diagnose.Subject{Key: snapshot.Key{Namespace: "shop", Name: "cart"}}, Code: "code", Severity: severity,
			Message: "Nobody has led for 3m: the lock is expired.", Evidence: []string{"pod cart-0 is Running, on node n1"}, Advice: "See:", Commands: []string{command},
		}
	}
	result := diagnose.Result{Elections: 2,
		Findings: []diagnose.Finding{finding(diagnose.Error), finding(diagnose.Warning), finding(diagnose.Info)},
		Unchecked: []diagnose.Unchecked{
			unread(snapshot.Endpoints, snapshot.NotDumped), unread(snapshot.Pods, snapshot.Forbidden),
			unread(snapshot.Roles, snapshot.NotDumped), unread(snapshot.RoleBindings, snapshot.NotDumped),
		},
	}
	for width, want := range map[int]string{
		0: "\n1 error, 1 warning and 1 info in 2 elections.\nNot in the files, so not checked: Endpoints, RBAC. Forbidden, so not checked: Pods. (In full with -o wide.)\n",
		30: "\n  Nobody has led for 3m: the\n  lock is expired.\n    - pod cart-0 is Running,\n      on node n1\n  See:\n" +
			"    kubectl leader describe \\\n      shopping-cart-lock \\\n      -n shop\n",
	} {
		var out strings.Builder
		if err := render.Diagnosis(&out, render.Palette{Width: width}, result, false); err != nil || !strings.Contains(out.String(), want) {
			t.Errorf("at width %d: %v\n%s", width, err, &out)
		}
	}
}
