//go:build unix

package fleet_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

// notingPlugin prints credentials that have these fields and the token. It notes each run in
// COMMAND.runs, and each that overlaps another in COMMAND.overlaps. It does not end while
// the file COMMAND.hold.ARGUMENT exists.
func notingPlugin(t *testing.T, token, fields string) string {
	return write(t, "login", `#!/bin/sh
mkdir "$0.running" 2>/dev/null || echo "$1" >>"$0.overlaps"
echo "$1" >>"$0.runs"
sleep 0.1
while [ -e "$0.hold.$1" ]; do sleep 0.05; done
rmdir "$0.running" 2>/dev/null
echo '{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{`+fields+`"token":"`+token+`"}}'
`)
}

// expired makes client-go run a plugin again for each request.
const expired = `"expirationTimestamp":"2020-01-01T00:00:00Z",`

func runsOf(command, argument string) int {
	runs, _ := os.ReadFile(command + ".runs") // There is none before the first run.
	return strings.Count(string(runs), argument+"\n")
}

func checkTurns(t *testing.T, command string, arguments ...string) {
	t.Helper()
	for _, argument := range arguments {
		if runs := runsOf(command, argument); runs < 2 {
			t.Errorf("the plugin of %s ran %d times, want at least twice", argument, runs)
		}
	}
	if overlaps, err := os.ReadFile(command + ".overlaps"); err == nil {
		t.Errorf("these plugins ran while another did: %s", strings.Fields(string(overlaps)))
	}
}

func TestPluginsTakeTurnsAfterCredentialsAreRejected(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	k, command, names := newKubeconfig(t), notingPlugin(t, "wrong", ""), []string{"a", "b", "c"}
	for _, name := range names {
		*k.add(name, env.Config, env.Namespace) = loginWith(command, name)
	}
	k.plugin().Run("ls", "--all-contexts", "--kuberc=off").Exits(1).Says("context a: .*Unauthorized", "context b: .*Unauthorized", "context c: .*Unauthorized")
	checkTurns(t, command, names...)
}

func TestPluginsTakeTurnsAfterCredentialsExpire(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	leader := env.Leader(env.Fleet(steady("cart")))
	k, command, names := newKubeconfig(t), notingPlugin(t, env.Config.BearerToken, expired), []string{"a", "b", "c"}
	for _, name := range names {
		// The server rejects what has expired, so each context has to log in again.
		proxy := env.Proxy(func(next http.Handler) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if runsOf(command, name) < 2 {
					r.Header.Set("Authorization", "Bearer expired")
				}
				next.ServeHTTP(w, r)
			})
		})
		*k.add(name, proxy.Config, env.Namespace) = loginWith(command, name)
	}
	k.plugin().Start("watch", "--all-contexts", "--kuberc=off").
		Await("^a +.*"+leader.Name, "^b +.*"+leader.Name, "^c +.*"+leader.Name).Interrupt().NeverSays("Unauthorized")
	checkTurns(t, command, names...)
}

func TestAnUnansweredPromptDoesNotStopTheWatchOfOtherContexts(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	leader := env.Leader(env.Fleet(steady("cart")))
	k, asking, valid := newKubeconfig(t), notingPlugin(t, env.Config.BearerToken, expired), notingPlugin(t, env.Config.BearerToken, "")
	proxy := env.Proxy()
	*k.add("asking", proxy.Config, env.Namespace) = loginWith(asking, "asking")
	*k.add("valid", env.Config, env.Namespace) = loginWith(valid, "valid")
	// With this timeout, a plugin keeps its turn for longer than the test waits.
	watch := k.plugin().Start("watch", "--all-contexts", "--kuberc=off", "--request-timeout=1h").Await("^asking +.*"+leader.Name, "^valid +.*"+leader.Name)

	hold := asking + ".hold.asking"
	if err := os.WriteFile(hold, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	labtest.Eventually(t, func(context.Context) error {
		proxy.CutConnections()
		_, err := os.Stat(asking + ".running")
		return err
	})
	// To name this leader's pod, the watch has to make a request.
	next := env.Leader(env.Fleet(steady("tax")))
	watch.Await(fmt.Sprintf("^valid +.*tax.*%s( |$)", next.Name))

	if err := os.Remove(hold); err != nil {
		t.Fatal(err)
	}
	watch.Await("^asking +.*tax.*" + next.Name).Interrupt()
}
