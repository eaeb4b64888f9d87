package election

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/shell"
)

// NotFoundError reports a Ref that names no election.
type NotFoundError struct {
	Ref Ref
	// Namespace is empty if all were searched.
	Namespace string
	// Near has the arguments, such as "cart -n shop", that name similar elections.
	Near []string
}

func (e *NotFoundError) Error() string {
	text := fmt.Sprintf("election %q not found", e.Ref)
	if e.Ref.WorkloadKind != "" {
		text = fmt.Sprintf("no election found for %s", e.Ref)
	}
	if e.Namespace != "" {
		text += fmt.Sprintf(" in namespace %q", e.Namespace)
	}
	if len(e.Near) > 0 {
		return text + "; did you mean " + strings.Join(e.Near, ", or ") + "?"
	}
	return text + "; list the elections with: kubectl leader ls -A"
}

// NotFound returns the error for a Ref that names none of the elections.
func NotFound(elections []*Election, r Ref, namespace string) *NotFoundError {
	const most = 3
	distances := map[string]int{}
	for _, e := range elections {
		distance, similar := similarity(strings.ToLower(r.Name), e.Name)
		if !similar || e.State == Heartbeat {
			continue
		}
		text := shell.Join(e.Name)
		if namespace != "" && e.Namespace != namespace {
			text, distance = shell.Join(e.Name, "-n", e.Namespace), distance+1
		}
		distances[text] = distance
	}
	near := slices.Sorted(maps.Keys(distances))
	slices.SortStableFunc(near, func(a, b string) int { return cmp.Compare(distances[a], distances[b]) })
	return &NotFoundError{Ref: r, Namespace: namespace, Near: near[:min(len(near), most)]}
}

// similarity accepts a few typing errors, or a part of the name.
func similarity(typed, name string) (distance int, similar bool) {
	distance = levenshtein.ComputeDistance(typed, name)
	contained := min(len(typed), len(name)) >= 3 && (strings.Contains(name, typed) || strings.Contains(typed, name))
	return distance, contained || distance <= max(2, len(typed)/5)
}

// MissingErr returns an error for the names that matched nothing, or nil.
func (a *Answer) MissingErr() error {
	var errs []error
	for _, err := range a.Missing {
		errs = append(errs, err)
	}
	return utilerrors.NewAggregate(errs)
}
