//go:build release

package release_test

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

// k9s is the real program, on a tmux server of its own.
type k9s struct {
	place
	socket string
}

func startK9s(t *testing.T, env *labtest.Env, source place, bin string, args ...string) k9s {
	// The path of a socket must be short, which that of t.TempDir is not.
	sockets := must(os.MkdirTemp("", "k9s-")) //nolint:usetesting // See above.
	k := k9s{user(t, env, bin), sockets + "/tmux"}
	for _, kind := range []string{"CONFIG", "DATA", "STATE", "CACHE"} {
		k.env = append(k.env, "XDG_"+kind+"_HOME="+k.path(kind))
	}
	k.env = append(k.env, "K9S_CONFIG_DIR=", "K9S_LOGS_DIR="+k.dir)
	k.write("CONFIG/k9s/config.yaml", "k9s:\n  skipLatestRevCheck: true\n")
	k.write("CONFIG/k9s/plugins/leader.yaml", string(source.read("plugins", "k9s", "leader.yaml")))
	k.tmux(append([]string{"new-session", "-d", "-x", "250", "-y", "80", "k9s", "--splashless", "--logoless", "-n", env.Namespace}, args...)...)
	t.Cleanup(func() {
		k.tmux("kill-server")
		_ = os.RemoveAll(sockets)
	})
	return k
}

func (k k9s) tmux(args ...string) string {
	k.t.Helper()
	return k.run("tmux", append([]string{"-u", "-f", os.DevNull, "-S", k.socket}, args...)...)
}

func (k k9s) press(keys ...string) k9s {
	k.t.Helper()
	k.tmux(append([]string{"send-keys"}, keys...)...)
	return k
}

// shows waits until the screen matches every pattern, and returns it.
func (k k9s) shows(patterns ...string) (screen string) {
	k.t.Helper()
	labtest.Eventually(k.t, func(context.Context) error {
		screen = k.tmux("capture-pane", "-p", "-J")
		for _, pattern := range patterns {
			if !regexp.MustCompile(pattern).MatchString(screen) {
				return fmt.Errorf("no %q on the screen:\n%s", pattern, screen)
			}
		}
		return nil
	})
	return screen
}

func TestK9s(t *testing.T) {
	source := clone(t, ".")
	bin := install(t, source)
	const pause, menu = "Press Enter to return to k9s", "Leader describe"

	for _, view := range []string{"leases", "pods", "deployments"} {
		t.Run(view, func(t *testing.T) {
			t.Parallel()
			env := suite.Env(t)
			fleet := cart(env)
			leader := env.Leader(fleet)
			row := map[string]string{"leases": fleet.Lock, "pods": leader.Name, "deployments": fleet.Workload}[view]
			k := startK9s(t, env, source, bin, "-c", view+" /"+row)
			back := func() { k.shows(menu, `\[1\]`, row) }

			back()
			k.press("E").shows("cart-lock", leader.Name, fleet.Standbys()[0].Name, pause)
			k.press("Enter")
			back()
			k.press("H").shows("1 election", pause)
			k.press("Enter")
			back()
			k.press("W").shows("Held +" + leader.Name)
			k.press("C-c")
			back()
			k.press("Y").shows("Confirm Leader yield")
			k.press("Tab", "Enter").shows(`\[y/N\]`)
			k.press("y", "Enter").shows("yielded.*"+env.Successor(fleet, leader).Name, pause)
			labtest.NoOverlap(t, fleet.Terms)
		})
	}

	t.Run("a standby's pod", func(t *testing.T) {
		t.Parallel()
		env := suite.Env(t)
		fleet := cart(env)
		env.Leader(fleet)
		standby := fleet.Standbys()[0].Name
		k := startK9s(t, env, source, bin, "-c", "pods /"+standby)
		k.shows(menu, `\[1\]`, standby)
		k.press("Y").shows("Confirm Leader yield")
		k.press("Tab", "Enter").shows("refusing", pause)
	})

	t.Run("read-only", func(t *testing.T) {
		t.Parallel()
		k := startK9s(t, suite.Env(t), source, bin, "-c", "leases", "--readonly")
		if screen := k.shows(menu, "Leader watch"); strings.Contains(screen, "Leader yield") {
			t.Errorf("yield is on offer:\n%s", screen)
		}
	})
}
