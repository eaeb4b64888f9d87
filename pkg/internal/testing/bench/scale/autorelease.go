package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// loadAutoRelease measures the memory of auto-release, while it follows changes to every
// Lease and to one pod in ten.
func (b bench) loadAutoRelease(ctx context.Context) error {
	cmd := b.start(ctx, "kubectl leader auto-release -A --listen=127.0.0.1:0", b.Kubeconfig)
	cmd.Stderr = nil
	said, err := cmd.StderrPipe()
	began := time.Now()
	if err = errors.Join(err, cmd.Start()); err != nil {
		return err
	}
	if line, err := bufio.NewReader(said).ReadString('\n'); !strings.HasPrefix(line, "Watching") {
		return errors.Join(fmt.Errorf("auto-release said %q", line), err)
	}
	ready := time.Since(began)

	group, touching := errgroup.WithContext(ctx)
	group.SetLimit(writers)
	for i := range int(b.size) {
		group.Go(func() error { return b.touch(touching, namespaceName(i)) })
	}
	err = group.Wait()
	fmt.Printf("\nauto-release -A: ready after %s, at most %d MiB\n", ready.Round(time.Millisecond), memory(cmd.Process.Pid, "VmHWM")>>10)
	return errors.Join(err, cmd.Process.Signal(os.Interrupt), cmd.Wait())
}

func (b bench) touch(ctx context.Context, namespace string) error {
	patch := []byte(`{"metadata":{"annotations":{"touched":"true"}}}`)
	pods, err := b.Client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{Limit: appsEach * replicas / 10})
	if err != nil {
		return err
	}
	for _, pod := range pods.Items {
		if _, err := b.Client.CoreV1().Pods(namespace).Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
			return err
		}
	}
	for i := range leasesEach {
		_, err := b.Client.CoordinationV1().Leases(namespace).Patch(ctx, appName(i)+"-"+namespace, types.MergePatchType, patch, metav1.PatchOptions{})
		if err != nil {
			return err
		}
	}
	return nil
}
