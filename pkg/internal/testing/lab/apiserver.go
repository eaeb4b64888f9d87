package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

const coordinatedGate = "--feature-gates=CoordinatedLeaderElection=true"

// StopAPIServer kills kube-apiserver. etcd keeps the data, and pods run on.
func (c *Cluster) StopAPIServer() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.apiServer != nil {
		c.apiServer.kill()
		c.apiServer = nil
	}
}

// StartAPIServer undoes [Cluster.StopAPIServer], at the same address and with
// the same credentials. It returns once the server is ready.
func (c *Cluster) StartAPIServer(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.life.Err() != nil {
		return errStopped
	}
	if c.apiServer != nil {
		return errors.New("kube-apiserver is running already")
	}
	apiServer, err := startChild(childSpec{
		path:    cmp.Or(c.options.APIServer, c.Binaries.Path("kube-apiserver")),
		args:    c.apiServerArgs(),
		logPath: c.logPath("kube-apiserver"),
	})
	if err != nil {
		return err
	}
	if err := apiServer.await(ctx, c.checkAPIServer); err != nil {
		return err
	}
	c.apiServer = apiServer
	return nil
}

// RestartAPIServer kills kube-apiserver and returns once it is ready again.
func (c *Cluster) RestartAPIServer(ctx context.Context) error {
	c.StopAPIServer()
	return c.StartAPIServer(ctx)
}

// placeAPIServer gives the cluster its address, and starts the server there.
func (c *Cluster) placeAPIServer(ctx context.Context, port int) error {
	c.port = port
	c.Config = &rest.Config{
		Host:            "https://" + net.JoinHostPort(c.host(), strconv.Itoa(port)),
		BearerToken:     c.credentials.adminToken,
		TLSClientConfig: rest.TLSClientConfig{CAData: c.credentials.servingCert},
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	}
	var err error
	if c.Client, err = kubernetes.NewForConfig(c.Config); err != nil {
		return fmt.Errorf("make the admin's client: %w", err)
	}
	return c.StartAPIServer(ctx)
}

func (c *Cluster) host() string { return cmp.Or(c.options.ServiceIP, loopback) }

func (c *Cluster) apiServerArgs() []string {
	args := []string{
		"--etcd-servers=" + c.etcdURL,
		"--bind-address=" + c.host(),
		"--advertise-address=" + c.host(),
		"--secure-port=" + strconv.Itoa(c.port),
		"--tls-cert-file=" + c.credentials.certFile,
		"--tls-private-key-file=" + c.credentials.keyFile,
		"--token-auth-file=" + c.credentials.tokenFile,
		"--authorization-mode=RBAC",
		"--service-account-key-file=" + c.credentials.signingKeyFile,
		"--service-account-signing-key-file=" + c.credentials.signingKeyFile,
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-cluster-ip-range=10.0.0.0/16",
		// The reconciler refuses a loopback address.
		"--endpoint-reconciler-type=none",
		// Nodes have names that do not resolve.
		"--kubelet-preferred-address-types=InternalIP",
	}
	if c.options.ServiceIP == "" {
		// These two wait for controllers that run only with real nodes.
		args = append(args, "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition")
	}
	if c.options.Coordinated {
		args = append(args, coordinatedGate, "--runtime-config=coordination.k8s.io/v1beta1=true")
	}
	return append(args, c.options.APIServerFlags...)
}

func (c *Cluster) checkAPIServer(ctx context.Context) error {
	if err := c.Client.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error(); err != nil {
		return err
	}
	// Readiness does not cover the built-in namespaces.
	for _, name := range []string{metav1.NamespaceSystem, metav1.NamespaceDefault} {
		if _, err := c.Client.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{}); err != nil {
			return err
		}
	}
	return nil
}
