// Command demo starts the lab with some elections, healthy and not, and shows the
// plugin at work on them. With -sandbox it leaves them to the user instead.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/shell"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

func main() {
	sandbox := flag.Bool("sandbox", false, "keep the lab running until interrupted")
	flag.Parse()
	if err := run(*sandbox); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(sandbox bool) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	fmt.Println("Starting etcd, kube-apiserver and some electors, on loopback. Your kubeconfig is not used.")
	cluster, err := lab.Start(ctx, lab.Options{Log: os.Stderr})
	if err != nil {
		return err
	}
	defer cluster.Stop()
	bin := filepath.Join(cluster.Dir, "bin")
	if _, err := lab.BuildPlugin(ctx, bin); err != nil {
		return err
	}
	scene, err := setScene(ctx, cluster)
	if err != nil {
		return err
	}

	if sandbox {
		fmt.Printf(`
The lab is running. In another shell:

  export KUBECONFIG=%s
  export PATH=%s:"$PATH"
  kubectl leader ls -A

Press Ctrl-C here to stop it and remove its files.
`, shell.Join(cluster.Kubeconfig), shell.Join(bin+string(os.PathListSeparator)+string(cluster.Binaries)))
		<-ctx.Done()
		return nil
	}
	if err := (tour{scene, bin}).run(ctx); err != nil {
		return errors.Join(context.Cause(ctx), err)
	}
	fmt.Println("\nDone; removing the lab. To try things yourself: make sandbox")
	return nil
}
