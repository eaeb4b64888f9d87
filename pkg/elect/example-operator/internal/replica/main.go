// Command replica is the controller of the tests on real nodes. It elects with one
// of several libraries, and logs its own work, which is the tests' expected answer.
// It is in this module because one of them is controller-runtime.
package main

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/e2e/nodes/truth"
)

type options struct {
	library, lock, namespace, pod, dir string
	duration, deadline, retry, linger  time.Duration
	release, plainIdentity, stay       bool
	warmUp                             bool
	sigtermStatus                      int
}

func main() {
	var o options
	flag.StringVar(&o.library, "library", "", "client-go, controller-runtime, elect or ctrlelect")
	flag.StringVar(&o.lock, "leader-election-id", "", "the name of the Lease")
	flag.Bool("leader-elect", true, "ignored; controllers usually have this flag")
	flag.StringVar(&o.pod, "pod", "", "the name of this pod")
	flag.StringVar(&o.dir, "work", "", "the folder for the work log and for orders")
	flag.DurationVar(&o.duration, "lease-duration", 0, "as in client-go")
	flag.DurationVar(&o.deadline, "renew-deadline", 0, "as in client-go")
	flag.DurationVar(&o.retry, "retry-period", 0, "as in client-go")
	flag.BoolVar(&o.release, "release", false, "release the lock on SIGTERM, as elect always does")
	flag.BoolVar(&o.plainIdentity, "plain-identity", false, "with client-go, use the pod's name without a UUID")
	flag.BoolVar(&o.stay, "stay", false, "with client-go, work on after losing the lock")
	flag.BoolVar(&o.warmUp, "warm-up", false, "with ctrlelect, fill the cache before leading")
	flag.DurationVar(&o.linger, "linger", 0, "how long to run on after SIGTERM, without renewing")
	flag.IntVar(&o.sigtermStatus, "sigterm-status", 0, "the exit status after SIGTERM")
	flag.Parse()
	o.namespace = os.Getenv("POD_NAMESPACE")

	if err := run(o); err != nil {
		klog.ErrorS(err, "problem running manager") // as a program made with kubebuilder says it
		os.Exit(1)
	}
	time.Sleep(o.linger)
	os.Exit(o.sigtermStatus)
}

// run returns nil after SIGTERM.
func run(o options) error {
	config, err := rest.InClusterConfig()
	if err != nil {
		return err
	}
	w, err := newWorker(o.dir, o.pod)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	sigterm := make(chan os.Signal, 1)
	signal.Notify(sigterm, syscall.SIGTERM)
	go func() {
		<-sigterm
		w.log(truth.Sigterm, "")
		cancel()
	}()
	go w.tick()
	probes := http.Server{Addr: os.Getenv("POD_IP") + ":8081", Handler: http.HandlerFunc(w.serveProbe), ReadHeaderTimeout: time.Minute}
	go func() { panic(probes.ListenAndServe()) }()

	config.Wrap(w.logFailures)
	switch o.library {
	case "client-go":
		return withClientGo(ctx, config, o, w)
	case "controller-runtime":
		return withControllerRuntime(ctx, config, o, w)
	case "ctrlelect":
		return withCtrlelect(ctx, config, o, w)
	case "elect":
		return withElect(ctx, config, o, w)
	}
	return fmt.Errorf("unknown library %q", o.library)
}
