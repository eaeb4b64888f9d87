package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
)

// Options configure a cluster. The zero value is usable.
type Options struct {
	// Dir receives kubeconfigs and logs, and is left in place. The default is
	// a temporary folder that Stop removes.
	Dir string
	// Log is told of slow steps, such as building the control plane.
	Log io.Writer
	// APIServer is the path of another kube-apiserver than that of the Binaries.
	APIServer string
	// APIServerFlags follow the lab's own, and so override them.
	APIServerFlags []string
	// Coordinated turns on coordinated leader election.
	Coordinated bool
	// ServiceIP is for package nodelab, which brings real nodes. The API server
	// listens there on port 443, as the Service "kubernetes", and the lab
	// plays no kubelet.
	ServiceIP string
}

// Cluster is a control plane on loopback. Its methods may be called
// concurrently; its fields must not be changed.
type Cluster struct {
	// Config is the admin's, without client-side throttling.
	Config *rest.Config
	// Client is made from Config.
	Client kubernetes.Interface
	// Kubeconfig is the path of a file that is equivalent to Config.
	Kubeconfig string
	// Dir holds the kubeconfigs, and a NAME.log for each process.
	Dir string
	// Binaries is where the control plane, and kubectl, were found.
	Binaries Binaries

	options     Options
	credentials credentials
	scratch     []string // folders to remove on Stop
	etcd        *child
	etcdURL     string
	port        int
	kubelet     *kubelet

	// Pods, proxies and controllers end with life, and are counted in running.
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup

	mu        sync.Mutex
	apiServer *child // nil while stopped
}

var errStopped = errors.New("the cluster has been stopped")

// Start starts etcd and kube-apiserver from [FindBinaries], and returns once
// they are ready. The caller must call [Cluster.Stop].
func Start(ctx context.Context, options Options) (*Cluster, error) {
	if options.Log == nil {
		options.Log = io.Discard
	}
	binaries, err := FindBinaries(ctx, options.Log)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Binaries: binaries, options: options}
	// The zero logger keeps client-go's electors and informers off stderr.
	c.life, c.end = context.WithCancel(klog.NewContext(context.Background(), klog.Logger{}))
	if err := c.start(ctx); err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context) (err error) {
	if err := c.makeDir(); err != nil {
		return fmt.Errorf("make the lab's folder: %w", err)
	}
	if c.credentials, err = writeCredentials(c.Dir, c.host()); err != nil {
		return err
	}
	if err := onFreePort(func(port int) error { return c.startEtcd(ctx, port) }); err != nil {
		return err
	}
	if err := c.serve(ctx); err != nil {
		return err
	}
	c.Kubeconfig = filepath.Join(c.Dir, "kubeconfig")
	return writeKubeconfig(c.Kubeconfig, c.Config, "")
}

// serve starts the API server, and the kubelet if the lab plays one.
func (c *Cluster) serve(ctx context.Context) error {
	if c.options.ServiceIP != "" {
		return c.placeAPIServer(ctx, 443)
	}
	if err := c.startKubelet(); err != nil {
		return err
	}
	return onFreePort(func(port int) error { return c.placeAPIServer(ctx, port) })
}

func (c *Cluster) makeDir() (err error) {
	if c.options.Dir == "" {
		if c.Dir, err = os.MkdirTemp("", "kubectl-leader-lab-"); err == nil {
			c.scratch = append(c.scratch, c.Dir)
		}
		return err
	}
	if c.Dir, err = filepath.Abs(c.options.Dir); err != nil {
		return err
	}
	return os.MkdirAll(c.Dir, 0o700)
}

// Stop ends everything that the cluster started, and waits for it. It may be
// called more than once.
func (c *Cluster) Stop() {
	c.end()
	c.running.Wait()
	c.StopAPIServer()
	if c.etcd != nil {
		c.etcd.kill()
	}
	for _, dir := range c.scratch {
		if err := os.RemoveAll(dir); err != nil {
			fmt.Fprintln(c.options.Log, "warning: the lab left files behind:", err)
		}
	}
}

// onStop has Stop call f, and wait for it.
func (c *Cluster) onStop(f func()) {
	c.running.Go(func() {
		<-c.life.Done()
		f()
	})
}

func (c *Cluster) logPath(name string) string {
	return filepath.Join(c.Dir, name+".log")
}
