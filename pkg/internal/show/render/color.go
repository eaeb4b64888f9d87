package render

import (
	"github.com/fatih/color"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
)

// Tone is what a piece of text means, which decides its colour.
type Tone int

// The tones. Colour only ever repeats what the words say.
const (
	Plain Tone = iota
	Good
	Caution
	Bad
	Faint
	Strong
)

// Palette says how text looks on one stream. The zero value is without colour, and
// does not wrap.
type Palette struct {
	Enabled bool
	// Width is that of the terminal; zero for any other stream.
	Width int
}

// Paint escapes text, and then colours it.
func (p Palette) Paint(tone Tone, text string) string {
	text = Text(text)
	if !p.Enabled || tone == Plain {
		return text
	}
	c := color.New([]color.Attribute{Good: color.FgGreen, Caution: color.FgYellow, Bad: color.FgRed, Faint: color.Faint, Strong: color.Bold}[tone])
	c.EnableColor()
	return c.Sprint(text)
}

// ToneOf returns the tone of a state.
func ToneOf(state election.State) Tone {
	switch state {
	case election.Held:
		return Good
	case election.SplitBrain, election.Expired, election.Stuck:
		return Bad
	case election.Heartbeat:
		return Faint
	}
	return Caution
}
