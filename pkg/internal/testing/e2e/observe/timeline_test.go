package observe_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding/unicode"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
)

// firstFormat stands for the recordings that users have kept. It must never be
// edited, and must always open.
const firstFormat = "../../../../../testdata/releases/88cca1a/recording.jsonl"

func TestScripts(t *testing.T) {
	t.Parallel()
	recording := readFile(t, firstFormat)
	testscript.Run(t, testscript.Params{Dir: "testdata", RequireExplicitExec: true, Setup: func(env *testscript.Env) error {
		env.Setenv("GORACE", "atexit_sleep_ms=0")
		return os.WriteFile(filepath.Join(env.WorkDir, "v1.jsonl"), []byte(recording), 0o600)
	}})
}

func TestTimelineReadsOtherEncodings(t *testing.T) {
	t.Parallel()
	clean := readFile(t, firstFormat)
	powerShell, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
	check(t, err)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err = packer.Write([]byte(powerShell))
	check(t, errors.Join(err, packer.Close()))

	want := clitest.Plugin{T: t}.Run("timeline", firstFormat).Exits(0).Stdout()
	for name, content := range map[string]string{"UTF-16": powerShell, "gzip": packed.String()} {
		if got := (clitest.Plugin{T: t, Stdin: content}).Run("timeline", "-").Exits(0); got.Stdout() != want || got.Stderr() != "" {
			t.Errorf("%s reads differently: %s", name, got)
		}
	}
}

func TestTheManualShowsWhatTimelineDraws(t *testing.T) {
	t.Parallel()
	drawn := clitest.Plugin{T: t}.Run("timeline", firstFormat, "--width=100").Exits(0).Stdout()
	if !strings.Contains(readFile(t, "../../../../../docs/timeline.md"), drawn) {
		t.Errorf("docs/timeline.md lacks:\n%s", drawn)
	}
}
