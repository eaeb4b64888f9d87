package shell_test

import (
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/shell"
)

func TestAShellReadsBackWhatWasJoined(t *testing.T) {
	pieces := []string{"a", " ", "'", `"`, `\`, "$HOME", "$(echo x)", "`echo x`", ";", "*", "~", "#", "!", "=", "{a,b}", "\n", "\x1b", "\u202e", "é", "\xff", "7"}
	random := rand.New(rand.NewPCG(1, 1))
	words := []string{""}
	for range 300 {
		word := ""
		for range 1 + random.IntN(4) {
			word += pieces[random.IntN(len(pieces))]
		}
		words = append(words, word)
	}
	line := shell.Join(words...)
	if strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) {
		t.Errorf("not printable: %q", line)
	}
	output, err := exec.Command("bash", "-c", `printf '%s\0' `+line).Output()
	if got := strings.Split(strings.TrimSuffix(string(output), "\x00"), "\x00"); err != nil || !slices.Equal(got, words) {
		t.Errorf("got %q, %v; want %q", got, err, words)
	}
}

func TestFlagsGoToKubectl(t *testing.T) {
	got := shell.Kubectl{Flags: []string{"--context", "prod eu"}}.Line("db", "exec", "pod/a", "--", "patronictl")
	if want := "kubectl exec pod/a -n db --context 'prod eu' -- patronictl"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
