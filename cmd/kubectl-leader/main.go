// Command kubectl-leader is a kubectl plugin that inspects leader elections and
// steps leaders down.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"k8s.io/cli-runtime/pkg/genericiooptions"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // The auth providers that kubectl has.
	"k8s.io/klog/v2"

	"github.com/kubectl-leader/kubectl-leader/pkg/cli"
)

// grace is how long a command has to wind up after a signal. It is needed only
// where nothing can be cancelled: in a credential plugin, or a write to a full pipe.
const grace = 2 * time.Second

func main() {
	// This spares a short run most of its garbage collections. Unlike a higher GOGC,
	// it costs a run that reads a large dump only a fixed amount of memory.
	ballast := make([]byte, 8<<20)

	hideLibraryLogs()
	ctx, stop := signal.NotifyContext(context.Background(), signals()...)
	context.AfterFunc(ctx, func() {
		stop() // A second signal ends the process at once.
		time.Sleep(grace)
		os.Exit(1)
	})
	status := cli.Run(ctx, os.Args, genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr})
	runtime.KeepAlive(ballast)
	os.Exit(status)
}

// hideLibraryLogs keeps the log lines of client-go and net/http off the terminal,
// unless -v is given. The commands report the same errors in their own words.
func hideLibraryLogs() {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	klog.InitFlags(flags)
	_ = flags.Parse([]string{"-logtostderr=false", "-stderrthreshold=FATAL", "-one_output"}) // These are valid.
	klog.SetOutput(verboseOnly{})
	log.SetOutput(verboseOnly{})
}

type verboseOnly struct{}

func (verboseOnly) Write(line []byte) (int, error) {
	if !klog.V(1).Enabled() {
		return len(line), nil
	}
	return os.Stderr.Write(line)
}

// signals includes a lost terminal, unless nohup has asked for that to be ignored.
func signals() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) {
		return []os.Signal{os.Interrupt, syscall.SIGTERM}
	}
	return []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
}
