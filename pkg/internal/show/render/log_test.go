package render_test

import (
	"strings"
	"testing"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
)

func TestLog(t *testing.T) {
	t.Parallel()
	const one, two = "2026-03-10T12:00:01.5Z ", "2026-03-10T12:00:02Z "
	long := strings.Repeat("x", 3<<20)
	for name, test := range map[string]struct {
		log, want  string
		after      time.Time
		timestamps bool
	}{
		"times are cut off":        {log: one + "a\tb\r\n" + two + "\n" + two + "c", want: "a\tb\n\nc\n"},
		"or kept":                  {log: two + "a\n", timestamps: true, want: two + "a\n"},
		"control characters":       {log: two + "\x1b]0;x\a\u202e\n", want: `\x1b]0;x\a\u202e` + "\n"},
		"what was printed already": {log: one + long + "\n" + two + "b\n", after: time.Date(2026, 3, 10, 12, 0, 1, 5e8, time.UTC), want: "b\n"},
		"a long line":              {log: two + long + "\n", want: long + "\n"},
		"a line without a time":    {log: two + "a\nunable to retrieve container logs", want: "a\nunable to retrieve container logs\n"},
	} {
		var out strings.Builder
		last, err := render.Log(&out, strings.NewReader(test.log), test.after, test.timestamps)
		if err != nil || out.String() != test.want || last.Second() != 2 {
			t.Errorf("%s: got %.100q up to %s, %v", name, out.String(), last, err)
		}
	}
}
