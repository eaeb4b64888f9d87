package failover

import (
	"cmp"
	"slices"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// OnlyTemplates reports whether files say what is meant to run, and nothing of what does.
func OnlyTemplates(s *snapshot.Snapshot) bool {
	for _, reading := range s.Locks {
		if reading.Locks[0].Holder != "" {
			return false
		}
	}
	return !s.Live && len(s.Pods) == 0 && len(s.Workloads) > 0
}

// Templates returns the workloads that the question is about, and that no other owns.
func Templates(answer *election.Answer) (workloads []*snapshot.Workload) {
	for _, ref := range answer.Workloads().WorkloadsOf(answer.Question.Refs, answer.Question.Namespace) {
		if w := answer.Snapshot.Workloads[ref]; w != nil && !w.Brief && w.Owner.Kind != snapshot.KindDeployment {
			workloads = append(workloads, w)
		}
	}
	return workloads
}

// Elector is a container that shows signs of electing.
type Elector struct {
	snapshot.Container
	election.Intent
}

// Electors returns those of a workload. If there are none, off is why it is known not to
// elect, or "".
func Electors(w *snapshot.Workload) (electors []Elector, off string) {
	for _, c := range w.Containers {
		alone, known := &snapshot.Template{Containers: []snapshot.Container{c}}, product.InContainer(c.Name, c.Image)
		flag, switchedOff := election.SwitchedOff(alone)
		intent := election.Intent{Lock: snapshot.Key{Namespace: w.Namespace}}
		if intents := election.Intents(alone, w.Namespace); len(intents) > 0 {
			intent = intents[0]
		}
		intent.Certain = intent.Certain || known.ElectsByDefault
		switch {
		case switchedOff:
			off = "container " + c.Name + " has the flag --" + flag.Name + "=" + flag.Value
		case !intent.Certain && known.EnableFlag != "":
			off = known.Name + " elects a leader only with the flag --" + known.EnableFlag
		case intent.Certain || len(c.Flags) > 0:
			electors = append(electors, Elector{c, intent})
		case known.NeedsNoLeader:
			off = known.Name + " needs no leader"
		}
	}
	if len(electors) > 0 {
		return electors, ""
	}
	return nil, off
}

func ofTemplates(answer *election.Answer) (forecasts []*Forecast) {
	for _, w := range Templates(answer) {
		switch electors, off := Electors(w); {
		case len(electors) > 0:
			forecasts = append(forecasts, ofTemplate(w, electors))
		case off != "":
			forecasts = append(forecasts, &Forecast{Key: snapshot.Key{Namespace: w.Namespace}, Workload: w.WorkloadRef, NoElection: true, Basis: []string{off}})
		}
	}
	return forecasts
}

// ofTemplate goes by the elector with the longest lease. It gives estimates only if a flag gives that.
func ofTemplate(w *snapshot.Workload, electors []Elector) *Forecast {
	slowest := slices.MaxFunc(electors, func(a, b Elector) int {
		return cmp.Compare(a.Timing(product.LeaseDuration), b.Timing(product.LeaseDuration))
	})
	f := &Forecast{Key: snapshot.Key{Namespace: w.Namespace, Name: slowest.Lock.Name}, Workload: w.WorkloadRef}
	if w.Kind != snapshot.KindDaemonSet && w.Replicas > 0 {
		f.Standbys = &Standbys{Ready: int(w.Replicas) - 1}
	}
	lease := slowest.Timing(product.LeaseDuration)
	if lease <= 0 || w.Kind != snapshot.KindDaemonSet && w.Replicas <= 0 {
		return f
	}
	period, _ := periodOf(lease, 0, product.Product{}, slowest.Container)
	f.Basis = []string{"a flag gives the lease duration " + election.Span(lease)}
	model{lease: lease, period: period, startup: usualStartup, standbys: f.Standbys, workloadKind: w.Kind}.apply(f)
	return f
}
