package diagnose

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Unchecked is a question that rules had to leave open, and why.
type Unchecked struct {
	// Gap has no Resource if the question is not about what was read. Its Reason is a
	// sentence then. It has no Namespace if it is for all, or for several.
	snapshot.Gap
	// Namespaces counts them, if there are several.
	Namespaces int
	// Codes are those of the rules that might have found something. There are none
	// for a gap that bears on no rule in particular.
	Codes []Code

	in sets.Set[string]
}

// openQuestions gathers those of one resource and reason into one.
type openQuestions struct {
	list    []*Unchecked
	byCause map[snapshot.Gap]*Unchecked
}

// add takes an empty code for none.
func (o *openQuestions) add(gap snapshot.Gap, code Code) {
	cause := snapshot.Gap{Scope: snapshot.Scope{Resource: gap.Resource}, Reason: gap.Reason}
	q := o.byCause[cause]
	if q == nil {
		q = &Unchecked{Gap: gap, in: sets.New[string]()}
		o.byCause[cause], o.list = q, append(o.list, q)
	}
	q.in.Insert(gap.Namespace)
	if code != "" && !slices.Contains(q.Codes, code) {
		q.Codes = append(q.Codes, code)
	}
}

// without returns the questions, less those that only ignored rules asked.
func (o *openQuestions) without(ignored func(Code) bool) []Unchecked {
	var list []Unchecked
	for _, q := range o.list {
		u := *q
		if u.Codes = slices.DeleteFunc(slices.Clone(u.Codes), ignored); len(u.Codes) == 0 && len(q.Codes) > 0 {
			continue
		}
		if n := len(q.in); q.in.Has("") {
			u.Namespace = ""
		} else if n > 1 {
			u.Namespace, u.Namespaces = "", n
		}
		list = append(list, u)
	}
	return list
}

// leaveOpen notes, in a sentence, why the current rule can say nothing of something.
func (p *pass) leaveOpen(format string, args ...any) {
	p.open.add(snapshot.Gap{Reason: snapshot.Because(fmt.Sprintf(format, args...))}, p.rule.Code)
}
