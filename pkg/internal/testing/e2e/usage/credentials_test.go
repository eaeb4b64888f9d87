package usage_test

import (
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

func TestCredentials(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	env.Leader(env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 1}))
	reader := env.User(rbacv1.PolicyRule{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"get", "list"}})
	nobody := env.User()

	login := rest.AnonymousClientConfig(env.Config)
	login.ExecProvider = &clientcmdapi.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		Command: "sh", Args: []string{"login.sh"},
	}
	runScripts(t, "testdata/cluster", map[string]string{
		"ADMIN_CONFIG": env.KubeconfigFor(env.Config), "READER_CONFIG": reader.Kubeconfig, "LOGIN_CONFIG": env.KubeconfigFor(login),
		"READER": "system:serviceaccount:" + reader.Namespace + ":" + reader.Name,
		"NOBODY": "system:serviceaccount:" + nobody.Namespace + ":" + nobody.Name,
		"TOKEN":  reader.Config.BearerToken,
	})
}
