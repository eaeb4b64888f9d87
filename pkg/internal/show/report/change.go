package report

import "github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"

// Change is a line of watch -o json, and of a recording.
type Change struct {
	Header
	history.Change
}

// NewChange reports on c.
func NewChange(c history.Change) Change { return Change{newHeader("Change", c.Election), c} }
