package observe_test

import (
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

func TestAnIncidentIsRecordedAndDrawn(t *testing.T) {
	env, _ := setUp(t)
	proxy := env.Proxy()
	plugin := clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(proxy.Config)}
	path := filepath.Join(t.TempDir(), "incident.jsonl")
	fleet := env.Fleet(lab.FleetOptions{Lock: "cart", ReleaseOnCancel: true})
	first := env.Leader(fleet)
	watch := plugin.Start("watch", "--record", path).Await(`cart +Held`)
	if text := readFile(t, path); !strings.Contains(text, `"Observed"`) {
		t.Errorf("the recording lags behind the screen: %q", text)
	}

	first.Terminate()
	second := env.Successor(fleet, first)
	watch.Await(`Elected +` + second.Name)
	old := env.Fleet(lab.FleetOptions{Lock: "cart", Kind: lab.ConfigMap, Replicas: 1})
	watch.Await(`SplitBrain`)
	old.Stop()
	watch.Await(`Resolved`)
	mend := proxy.Inject(lab.Status(http.StatusServiceUnavailable, 0))
	proxy.CutConnections()
	watch.Await(`Blind`)
	mend()
	watch.Await(`Sighted`)
	second.Kill()
	third := env.Successor(fleet, second)
	watch.Await(`Elected +`+third.Name).Interrupt().Exits(0).NeverSays(`Stopped`, `apiVersion`)

	clitest.Plugin{T: t}.Run("timeline", path, "--width=200").Exits(0).Says(
		`^`+env.Namespace+`/cart +A*_+.*!`, `/cart +2 +\S.* +\d\d?\.\d%$`,
		`^  A .*`+first.Name, `^  B .*`+second.Name, `^  D .*`+third.Name, `the watch could not see`,
	).NeverSays("Warning", "does not say when")
}

func TestRecordAppendsAfterALineThatWasCutOff(t *testing.T) {
	env, plugin := setUp(t)
	env.Leader(env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 1}))
	path := filepath.Join(t.TempDir(), "incident.jsonl")
	watch := plugin.Start("watch", "-o", "json", "--record", path).Await("Observed").Interrupt().Exits(0).Says(`"type":"Stopped".*\n\z`)
	if got := readFile(t, path); got != watch.Stdout() {
		t.Fatalf("the recording differs from -o json:\n%s%s", got, watch)
	}

	cut := watch.Stdout()[:len(watch.Stdout())-20]
	check(t, os.WriteFile(path, []byte(cut), 0o600))
	plugin.Start("watch", "--record", path).Await("Held").Interrupt().Exits(0)
	if got := readFile(t, path); !strings.HasPrefix(got, cut+"\n{") {
		t.Errorf("not appended on a line of its own:\n%s", got)
	}
	plugin.Run("timeline", path).Exits(0).Says("skipped line 2, which is cut off", `/cart +0 +<none> +100%`)
}

func TestRecordFailsWhenItCannotWrite(t *testing.T) {
	env, plugin := setUp(t)
	env.Leader(env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 1}))
	plugin.Run("watch", "--record", t.TempDir()).Exits(1).Says(`^error: cannot record to \S+: is a directory; give --record another file$`)
	plugin.Run("watch", "--record", "-").Exits(1).Says(`give -o json`)
	if runtime.GOOS == "linux" { // Only it has a device that is always full.
		plugin.Run("watch", "--record", "/dev/full").Exits(1).Says(`^error: cannot record to /dev/full: no space left`)
	}
}

func TestALocalClockIsWarnedOfOnce(t *testing.T) {
	env, _ := setUp(t)
	env.Leader(env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 1}))
	plugin := clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(env.Proxy(lab.DropDate()).Config)}
	for _, names := range [][]string{nil, {"cart"}} {
		exporter := startExporter(t, plugin, names...)
		exporter.await(`up 1`)
		for _, c := range []*clitest.Command{plugin.Start(append([]string{"watch"}, names...)...).Await("Held"), exporter.Command} {
			if n := strings.Count(c.Await("no Date header").Interrupt().Stderr(), "no Date header"); n != 1 {
				t.Errorf("%d warnings: %s", n, c)
			}
		}
	}
}
