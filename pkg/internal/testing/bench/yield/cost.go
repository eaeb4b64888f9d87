package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/steer"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	policy "github.com/kubectl-leader/kubectl-leader/plugins/steering"
)

// printPolicyCost times renewals, one after another. The cases take turns, so that a
// change in the machine's load meets them all.
func (b bench) printPolicyCost(ctx context.Context) error {
	const rounds, updates = 5, 400
	cases := []struct {
		name      string
		prepare   func(context.Context, string) error
		annotated bool
		times     []time.Duration
	}{
		{name: "no policy", prepare: b.RemoveSteering},
		{name: "policy", prepare: b.InstallSteering},
		{name: "policy, and a steer left on the Lease", prepare: b.InstallSteering, annotated: true},
	}
	for range rounds {
		for i := range cases {
			c := &cases[i]
			if err := c.prepare(ctx, policy.Policy()); err != nil {
				return err
			}
			times, err := b.timeRenewals(ctx, c.annotated, updates)
			if err != nil {
				return err
			}
			c.times = append(c.times, times...)
		}
	}
	table := [][]render.Cell{render.Cells("LEASE UPDATE", "MEDIAN", "90TH PERCENTILE")}
	for _, c := range cases {
		slices.Sort(c.times)
		percentile := func(p int) string { return fmt.Sprintf("%.2f ms", c.times[len(c.times)*p/100].Seconds()*1000) }
		table = append(table, render.Cells(c.name, percentile(50), percentile(90)))
	}
	fmt.Println()
	return render.Table(os.Stdout, render.Palette{}, table)
}

func (b bench) timeRenewals(ctx context.Context, annotated bool, updates int) ([]time.Duration, error) {
	lease := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "cost-"},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: ptr.To("cart-1_x"), LeaseDurationSeconds: ptr.To[int32](15)},
	}
	if annotated {
		steer.Steer{To: steer.Names{"cart-2"}, Until: time.Now().Add(time.Hour)}.Set(lease)
	}
	leases := b.Client.CoordinationV1().Leases(metav1.NamespaceDefault)
	lease, err := leases.Create(ctx, lease, metav1.CreateOptions{})
	var times []time.Duration
	for err == nil && len(times) < updates {
		began := time.Now()
		lease.Spec.RenewTime = ptr.To(metav1.NewMicroTime(began))
		lease, err = leases.Update(ctx, lease, metav1.UpdateOptions{})
		times = append(times, time.Since(began))
	}
	return times, err
}
