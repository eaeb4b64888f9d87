package render

import (
	"fmt"
	"io"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
)

// Decision writes the line of auto-release for d. dryRun is what kubectl appends to a dry run.
func Decision(w io.Writer, palette Palette, d plan.Decision, dryRun string) {
	var text string
	switch d.Step {
	case plan.StepReleased:
		text = "released: " + d.End.How
		if d.Err != nil {
			text += "; no Event could be recorded: " + d.Err.Error()
		}
	case plan.StepDryRun:
		text = fmt.Sprintf("would be released (%s): %s", dryRun, d.End.How)
	case plan.StepLeft:
		text = "is left to expire: " + d.Err.Error()
	case plan.StepFailed:
		text = "could not be released: " + d.Err.Error()
	}
	palette.Wrap(w, d.At.UTC().Format(time.RFC3339)+"  ", d.Election.String()+" "+text)
}
