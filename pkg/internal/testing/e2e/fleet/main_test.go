// Package fleet_test tests the commands on several contexts.
package fleet_test

import (
	"os"
	"path/filepath"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

var suite labtest.Suite

func TestMain(m *testing.M) { os.Exit(suite.Wrap(m).Run()) }

// kubeconfig gathers contexts.
type kubeconfig struct {
	t      *testing.T
	config *clientcmdapi.Config
}

func newKubeconfig(t *testing.T) kubeconfig { return kubeconfig{t, clientcmdapi.NewConfig()} }

// add returns the context's user, which may still be changed.
func (k kubeconfig) add(name string, config *rest.Config, namespace string) *clientcmdapi.AuthInfo {
	k.config.Clusters[name] = &clientcmdapi.Cluster{Server: config.Host, TLSServerName: config.ServerName, CertificateAuthority: config.CAFile, CertificateAuthorityData: config.CAData}
	k.config.AuthInfos[name] = &clientcmdapi.AuthInfo{Token: config.BearerToken}
	k.config.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name, Namespace: namespace}
	return k.config.AuthInfos[name]
}

func (k kubeconfig) plugin() clitest.Plugin {
	k.t.Helper()
	path := filepath.Join(k.t.TempDir(), "kubeconfig")
	if err := clientcmd.WriteToFile(*k.config, path); err != nil {
		k.t.Fatal(err)
	}
	return clitest.Plugin{T: k.t, Kubeconfig: path}
}

func write(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func steady(name string) lab.FleetOptions {
	return lab.FleetOptions{Lock: name, Replicas: 1, Timings: lab.DefaultTimings()}
}
