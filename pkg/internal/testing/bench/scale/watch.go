package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
)

const (
	renewalsPerSecond = 1000
	// One renewal in handoverEvery names a new holder, which is no pod, and is timed.
	handoverEvery = 20
	writers       = 32
)

// moments has when something happened to each new holder.
type moments struct {
	mu sync.Mutex
	at map[string]time.Time
}

func (m *moments) note(holder string) {
	now := time.Now()
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.at == nil {
		m.at = map[string]time.Time{}
	}
	if _, seen := m.at[holder]; !seen {
		m.at[holder] = now
	}
}

func (m *moments) since(earlier *moments) (delays []time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for holder, then := range earlier.at {
		if at, seen := m.at[holder]; seen {
			delays = append(delays, at.Sub(then))
		}
	}
	return delays
}

// loadWatch renews Leases as fast as asked, or as the server allows. The peer is a
// bare client-go watch, which does nothing with what it gets.
func (b bench) loadWatch(ctx context.Context, length time.Duration) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	selector := "metadata.namespace!=kube-node-lease,metadata.namespace!=kube-system"
	leases, err := b.Client.CoordinationV1().Leases("").List(ctx, metav1.ListOptions{FieldSelector: selector})
	if err != nil {
		return err
	}
	var written, peerSaw, printed moments
	peer, err := b.Client.CoordinationV1().Leases("").Watch(ctx, metav1.ListOptions{FieldSelector: selector, ResourceVersion: leases.ResourceVersion})
	if err != nil {
		return err
	}
	go func() {
		for event := range peer.ResultChan() {
			if lease, ok := event.Object.(*coordinationv1.Lease); ok {
				peerSaw.note(*lease.Spec.HolderIdentity)
			}
		}
	}()

	cmd := b.start(ctx, "kubectl leader watch -A -o json", b.Kubeconfig)
	out, err := cmd.StdoutPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		return err
	}
	lines := json.NewDecoder(out)
	if err := lines.Decode(&report.Change{}); err != nil {
		return err
	}
	go func() {
		for change := (report.Change{}); lines.Decode(&change) == nil; {
			printed.note(change.To)
		}
	}()

	resident := make(chan int, 4)
	for i := range cap(resident) {
		time.AfterFunc(length*time.Duration(i+1)/4, func() { resident <- memory(cmd.Process.Pid, "VmRSS") >> 10 })
	}
	renewals, err := b.renew(ctx, leases.Items, length, &written)
	if err != nil {
		return err
	}
	time.Sleep(time.Second) // For the last lines.
	if err := errors.Join(cmd.Process.Signal(os.Interrupt), cmd.Wait()); err != nil {
		return err
	}

	ours, theirs := printed.since(&written), peerSaw.since(&written)
	fmt.Printf("\nwatch -A under %.0f renewals a second for %s: %d of %d handovers reported\n", float64(renewals)/length.Seconds(), length, len(ours), len(written.at))
	for _, q := range []float64{0.5, 0.99} {
		fmt.Printf("  from the write's answer to the line, percentile %.0f: %s (a bare watch: %s)\n",
			q*100, quantile(ours, q).Round(100*time.Microsecond), quantile(theirs, q).Round(100*time.Microsecond))
	}
	fmt.Printf("  memory after each quarter: %d, %d, %d, %d MiB\n", <-resident, <-resident, <-resident, <-resident)
	fmt.Printf("  processor time, start included: %s a renewal\n", ((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()) / time.Duration(renewals)).Round(time.Microsecond))
	return nil
}

func (b bench) renew(ctx context.Context, leases []coordinationv1.Lease, length time.Duration, written *moments) (renewals int64, err error) {
	var count atomic.Int64
	// A second's burst makes up for the pauses of the server's garbage collector.
	limiter, end := rate.NewLimiter(renewalsPerSecond, renewalsPerSecond), time.Now().Add(length)
	group, ctx := errgroup.WithContext(ctx)
	for first := range writers {
		group.Go(func() error {
			for i := first; time.Now().Before(end) && limiter.Wait(ctx) == nil; {
				lease, n := &leases[i], count.Add(1)
				lease.Spec.RenewTime, lease.ManagedFields = ptr.To(metav1.NowMicro()), nil
				if n%handoverEvery == 0 {
					lease.Spec.HolderIdentity = ptr.To("holder-" + string(uuid.NewUUID()))
				}
				updated, err := b.Client.CoordinationV1().Leases(lease.Namespace).Update(ctx, lease, metav1.UpdateOptions{})
				if err != nil {
					return err
				}
				if *lease = *updated; n%handoverEvery == 0 {
					written.note(*lease.Spec.HolderIdentity)
				}
				if i += writers; i >= len(leases) {
					i = first
				}
			}
			return nil
		})
	}
	err = group.Wait()
	return count.Load(), err
}
