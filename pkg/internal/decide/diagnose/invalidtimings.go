package diagnose

import (
	"fmt"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

var invalidTimingsRule = Rule{
	Code: "invalid-timings", Severity: Error, audit: auditInvalidTimings,
	Summary: "In audit: flags give timings with which client-go refuses to start",
}

// usualDeadline is the renew deadline of most programs whose flags give none.
const usualDeadline = 10 * time.Second

func auditInvalidTimings(p *pass) {
	for _, w := range p.workloads {
		for _, c := range p.unprovenElectors(w) {
			lease, deadline := c.Timing(product.LeaseDuration), c.Timing(product.RenewDeadline)
			if fault := timingFault(lease, deadline, c.Timing(product.RetryPeriod)); fault != "" {
				p.report(Finding{
					Subject:  workloadSubject(w),
					Message:  fmt.Sprintf("Container %s cannot lead: client-go refuses its timings, and the program exits.", c.Name),
					Evidence: []string{"by its flags, " + fault},
					Advice:   "Make the lease duration longer than the renew deadline, and that longer than 1.2 retry periods. The usual ones are 15s, 10s and 2s.",
				})
			} else if deadline == 0 && lease > 0 && lease <= usualDeadline {
				p.leaveOpen("%s has the lease duration %s, which client-go refuses with the usual renew deadline of %s", workloadSubject(w), lease, usualDeadline)
			}
		}
	}
}

// timingFault takes zero for a timing that no flag gives.
func timingFault(lease, deadline, period time.Duration) string {
	const jitter = 1.2
	shortest := time.Duration(jitter * float64(period))
	switch {
	case min(lease, deadline, period) < 0:
		return "a timing is negative"
	case lease > 0 && lease <= deadline:
		return fmt.Sprintf("the lease duration, %s, is not above the renew deadline, %s", lease, deadline)
	case deadline > 0 && deadline <= shortest:
		return fmt.Sprintf("the renew deadline, %s, is not above 1.2 times the retry period, %s", deadline, period)
	case lease > 0 && lease <= shortest:
		return fmt.Sprintf("the lease duration, %s, is not above 1.2 times the retry period, %s", lease, period)
	}
	return ""
}

// unprovenElectors returns the containers of w with election flags, each set of flags once. It
// leaves out the flags with which a pod leads, since its elector has accepted them.
func (p *pass) unprovenElectors(w snapshot.WorkloadRef) (containers []snapshot.Container) {
	var templates []*snapshot.Template
	if known := p.Snapshot.Workloads[w]; known != nil {
		templates = append(templates, known.Template)
	}
	for _, pod := range p.workloadIndex.PodsOf(w) {
		if !pod.Finished() && !pod.Terminating() {
			templates = append(templates, pod.Template)
		}
	}
	for _, t := range slices.Compact(templates) {
		for _, c := range t.Containers {
			if len(c.Flags) == 0 || election.SwitchOf(c).Off() {
				continue
			}
			alike := func(other snapshot.Container) bool { return slices.Equal(c.Flags, other.Flags) }
			leads := func(l *election.Lock) bool { return l.Who.Pod != nil && alike(election.Elector(l.Who.Pod, l)) }
			if !slices.ContainsFunc(containers, alike) && !slices.ContainsFunc(p.workloadIndex.HeldBy(w), leads) {
				containers = append(containers, c)
			}
		}
	}
	return containers
}
