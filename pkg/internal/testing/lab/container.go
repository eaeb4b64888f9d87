package lab

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
)

// Program is what a pod runs. The end of ctx is its SIGTERM, and returning is
// its exit, with status 1 if there is an error. It must return promptly once
// the container has been killed.
type Program func(ctx context.Context, container *Container) error

// Container is one run of a pod's [Program].
type Container struct {
	// Pod is the object as it was created.
	Pod *corev1.Pod
	// Config reaches the API server until the container is killed or exits. A
	// goroutine cannot be killed, but it can be cut off, which looks the same
	// from the cluster: it gets no chance to release a lock.
	Config *rest.Config

	cluster *Cluster
	log     *containerLog
	alive   context.Context
	sigterm context.CancelFunc
	sigkill context.CancelFunc
	exited  chan struct{}
	exit    exit // valid once exited is closed
}

// exit is how a container ended.
type exit struct {
	killed bool
	err    error
}

var errKilled = errors.New("the container has been killed")

// startContainer runs the program, and kills it when ctx ends.
func (c *Cluster) startContainer(ctx context.Context, pod *corev1.Pod, options PodOptions) *Container {
	container := &Container{Pod: pod, cluster: c, exited: make(chan struct{})}
	container.alive, container.sigkill = context.WithCancel(ctx)
	ctx, container.sigterm = context.WithCancel(container.alive)
	container.log = &containerLog{alive: container.alive}
	container.Config = confine(container.alive, options.Config)
	go func() {
		defer close(container.exited)
		defer container.sigkill()
		err := options.Program(ctx, container)
		container.exit = exit{killed: container.alive.Err() != nil, err: err}
	}()
	return container
}

// Killed is closed on SIGKILL, which also ends the program's context.
func (c *Container) Killed() <-chan struct{} { return c.alive.Done() }

// Log takes what the program prints. The API server serves it as the log of
// the container.
func (c *Container) Log() io.Writer { return c.log }

// Hostname is the pod's name or, on the host's network, the node's.
func (c *Container) Hostname() string {
	if c.Pod.Spec.HostNetwork {
		return c.Pod.Spec.NodeName
	}
	return c.Pod.Name
}

// kill returns once the program has.
func (c *Container) kill() {
	c.sigkill()
	<-c.exited
}

// terminate gives the program some time to exit before it is killed.
func (c *Container) terminate(grace time.Duration) {
	if grace > 0 {
		c.sigterm()
		sleep(c.alive, grace)
	}
	c.kill()
}

// confine returns a config whose connections are its own and end with ctx.
func confine(ctx context.Context, config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	dial := config.Dial
	if dial == nil {
		dial = new(net.Dialer).DialContext
	}
	config.Dial = func(dialCtx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(dialCtx, network, address)
		if err == nil {
			context.AfterFunc(ctx, func() { _ = conn.Close() })
		}
		return conn, err
	}
	// Connections close a moment after ctx ends. No request may use that moment.
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripperFunc(func(request *http.Request) (*http.Response, error) {
			if ctx.Err() == nil {
				return next.RoundTrip(request)
			}
			if request.Body != nil {
				_ = request.Body.Close()
			}
			return nil, errKilled
		})
	})
	return config
}

type roundTripperFunc func(*http.Request) (*http.Response, error)

func (f roundTripperFunc) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }
