package render_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
)

func TestJSONListWritesTheSameAsJSON(t *testing.T) {
	t.Parallel()
	items := []report.Finding{{Message: "a\u202e<", Evidence: []string{"b", "é"}}, {Code: "c"}}
	for n := range len(items) + 1 {
		list := report.NewList(nil, items[:n])
		list.NotChecked = []report.NotChecked{{Reason: "]\n}\n"}}
		var got, want strings.Builder
		if err := errors.Join(render.JSONList(&got, list), render.JSON(&want, list)); err != nil || got.String() != want.String() || strings.Contains(got.String(), "\u202e") {
			t.Errorf("%v: got %s, want %s", err, &got, &want)
		}
	}
}
