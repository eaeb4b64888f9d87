// Package audit puts the forecast of each election beside the findings about it, and the same
// controller of many clusters in one row. It does no I/O and reads no clock.
package audit

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/diagnose"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/failover"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Row is about one election, or about a workload where no lock is known.
type Row struct {
	*failover.Forecast
	// Findings has the worst first.
	Findings []diagnose.Finding
}

// Worst returns the highest severity of the findings, or zero.
func (r Row) Worst() diagnose.Severity { return diagnose.Result{Findings: r.Findings}.Worst() }

// rank counts what is wrong now too. A lock that is merely vacant may have been abandoned.
func (r Row) rank() diagnose.Severity {
	switch {
	case !r.Unsteady():
		return r.Worst()
	case r.Election.State == election.SplitBrain, r.Election.State == election.Stuck:
		return diagnose.Error
	}
	return max(r.Worst(), diagnose.Info)
}

// compare puts the worse row first, and then the slower.
func (r Row) compare(other Row) int {
	return cmp.Or(
		cmp.Compare(other.rank(), r.rank()),
		cmp.Compare(other.NodeLoss.Length(), r.NodeLoss.Length()),
		cmp.Compare(other.Drain.Length(), r.Drain.Length()),
	)
}

// Result is the audit of one cluster, or of some files.
type Result struct {
	diagnose.Result
	// Rows has the worst first.
	Rows []Row
}

// Run reports each estimate above maxGap.
func Run(answer *election.Answer, seen failover.Seen, options diagnose.Options, maxGap time.Duration) Result {
	forecasts := failover.Forecasts(answer, seen)
	options.Audit = &diagnose.Audit{Forecasts: forecasts, MaxGap: maxGap}
	r := Result{Result: diagnose.Run(answer, options)}
	r.Rows = rows(forecasts, r.Findings)
	for _, row := range r.Rows {
		if row.Election == nil && row.Worst() == diagnose.Error { // It would never lead, and so never fail over.
			row.Drain, row.NodeLoss = failover.Estimate{}, failover.Estimate{}
		}
	}
	slices.SortStableFunc(r.Rows, Row.compare)
	r.Missing = slices.DeleteFunc(r.Missing, func(missing *election.NotFoundError) bool {
		return slices.ContainsFunc(forecasts, func(f *failover.Forecast) bool {
			return f.Election == nil && missing.Ref == election.Ref{Name: f.Workload.Name, WorkloadKind: f.Workload.Kind}
		})
	})
	return r
}

// rows gives a finding about a workload to each of its elections, or else a row of its own.
func rows(forecasts []*failover.Forecast, findings []diagnose.Finding) []Row {
	rows, about := make([]Row, len(forecasts)), map[diagnose.Subject][]int{}
	for i, f := range forecasts {
		rows[i].Forecast = f
		subject := diagnose.NewSubject(f.Election, f.Workload)
		about[subject] = append(about[subject], i)
		if f.Election != nil && !f.Workload.IsZero() {
			workload := diagnose.NewSubject(nil, f.Workload)
			about[workload] = append(about[workload], i)
		}
	}
	for _, f := range findings {
		if about[f.Subject] == nil {
			about[f.Subject], rows = []int{len(rows)}, append(rows, Row{Forecast: blank(f.Subject)})
		}
		for _, i := range about[f.Subject] {
			rows[i].Findings = append(rows[i].Findings, f)
		}
	}
	return rows
}

func blank(s diagnose.Subject) *failover.Forecast {
	if s.WorkloadKind == "" {
		return &failover.Forecast{Key: s.Key}
	}
	return &failover.Forecast{Key: snapshot.Key{Namespace: s.Namespace}, Workload: snapshot.WorkloadRef{Kind: s.WorkloadKind, Namespace: s.Namespace, Name: s.Name}}
}

// Err fails for files in which nothing could be checked, which must not pass for healthy ones.
func (r Result) Err() error {
	switch {
	case r.Answer == nil, r.Answer.Snapshot.Live, len(r.Rows) > 0, len(r.Missing) > 0:
		return nil
	case len(r.Answer.Snapshot.Workloads) > 0:
		return errors.New("nothing could be checked: none of the selected workloads has an election flag, or is a known product; run audit once they are deployed")
	}
	return errors.New("nothing could be checked: the files have no lock, Deployment, StatefulSet or DaemonSet")
}
