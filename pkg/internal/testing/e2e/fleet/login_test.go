//go:build unix

package fleet_test

import (
	"os"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// credentialPlugin prints the token, and notes what it was asked. It fails if another runs at the same time.
func credentialPlugin(t *testing.T, token string) string {
	return write(t, "login", `#!/bin/sh
mkdir "$0.running" || exit 1
echo "$KUBERNETES_EXEC_INFO" >>"$0.runs"
sleep 0.2
rmdir "$0.running"
echo '{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"`+token+`"}}'
`)
}

func loginWith(command, argument string) clientcmdapi.AuthInfo {
	return clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", Command: command, Args: []string{argument}, InteractiveMode: clientcmdapi.IfAvailableExecInteractiveMode,
	}}
}

func TestPluginsThatMayPromptTakeTurns(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	env.Leader(env.Fleet(steady("cart")))
	k, command := newKubeconfig(t), credentialPlugin(t, env.Config.BearerToken)
	for _, name := range []string{"a", "b", "c"} {
		*k.add(name, env.Config, env.Namespace) = loginWith(command, name)
	}
	k.plugin().Run("ls", "--all-contexts", "--kuberc=off").Exits(0).Says("^a +cart", "^b +cart", "^c +cart")
}

func TestKubercDecidesWhichPluginsRun(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	env.Leader(env.Fleet(steady("cart")))
	k, command := newKubeconfig(t), credentialPlugin(t, env.Config.BearerToken)
	*k.add("a", env.Config, env.Namespace) = loginWith(command, "a")
	plugin := k.plugin()

	for policy, refusal := range map[string]string{
		"":                                "",
		"credentialPluginPolicy: DenyAll": "not allowed",
		"credentialPluginPolicy: Allowlist\ncredentialPluginAllowlist: [{name: " + command + "}]":    "",
		"credentialPluginPolicy: Allowlist\ncredentialPluginAllowlist: [{command: " + command + "}]": "",
		"credentialPluginPolicy: Allowlist\ncredentialPluginAllowlist: [{command: /bin/sh}]":         "not permitted",
		"credentialPluginPolicy: Allowlist": "allowlist is unspecified",
		"credentialPluginPolicy: [":         "cannot read the kuberc",
	} {
		kuberc := write(t, "kuberc", "apiVersion: kubectl.config.k8s.io/v1beta1\nkind: Preference\n"+policy)
		for _, where := range []string{"--context=a", "--all-contexts"} {
			if ls := plugin.Run("ls", where, "--kuberc", kuberc); refusal == "" {
				ls.Exits(0).Says("cart")
			} else {
				ls.Exits(1).Says(refusal)
			}
		}
	}
}

func TestSharedUserLogsInWithEachClustersSettings(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	env.Leader(env.Fleet(steady("cart")))
	k, command := newKubeconfig(t), credentialPlugin(t, env.Config.BearerToken)
	for _, name := range []string{"a", "b"} {
		user := k.add(name, env.Proxy().Config, env.Namespace)
		*user = loginWith(command, "")
		user.Exec.ProvideClusterInfo = true
		k.config.Contexts[name].AuthInfo = "a"
		k.config.Clusters[name].Extensions = map[string]runtime.Object{
			"client.authentication.k8s.io/exec": &runtime.Unknown{Raw: []byte(`{"audience":"` + name + `"}`)},
		}
	}
	k.plugin().Run("ls", "--all-contexts", "--kuberc=off").Exits(0).Says("^a +cart", "^b +cart")

	runs, err := os.ReadFile(command + ".runs")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"a", "b"} {
		if got := strings.Count(string(runs), `"audience":"`+name+`"`); got != 1 {
			t.Errorf("%d logins with the settings of cluster %s, want 1", got, name)
		}
	}
}
