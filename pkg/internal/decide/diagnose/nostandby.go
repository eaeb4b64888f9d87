package diagnose

import (
	"fmt"
	"slices"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/failover"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

var noStandbyRule = Rule{
	Code: "no-standby", Severity: Warning, audit: auditNoStandby,
	Summary: "In audit: no other replica is ready to take over",
}

func auditNoStandby(p *pass) {
	unknown := 0
	for _, f := range p.Audit.Forecasts {
		switch {
		case f.Standbys != nil && f.Standbys.Ready == 0:
			p.report(p.noStandby(f))
		case f.Standbys == nil && f.Election != nil && f.NodeLoss.Kind != "":
			unknown++
		}
	}
	if unknown > 0 {
		p.leaveOpen("the standbys of %d of the elections are not known, and their estimates assume one", unknown)
	}
}

func (p *pass) noStandby(forecast *failover.Forecast) Finding {
	w := forecast.Workload
	f := Finding{
		Subject: NewSubject(forecast.Election, w),
		Message: "There is no standby, so nobody can take over until a new pod runs.",
		Advice:  "Run at least two replicas, on different nodes.",
	}
	if forecast.Election == nil {
		f.Evidence = []string{w.String() + " has 1 replica, unless an autoscaler adds more"}
		return f
	}
	l := forecast.Election.Primary()
	others := slices.DeleteFunc(p.PodIndex.Replicas(forecast.Election), func(pod *snapshot.Pod) bool {
		return pod == l.Who.Pod || pod.Finished() || pod.Terminating()
	})
	f.Evidence = append([]string{lockLine(l)}, podLines(others, l)...)
	switch scales := w.Kind == snapshot.KindDeployment || w.Kind == snapshot.KindStatefulSet; {
	case len(others) > 0:
		f.Message = fmt.Sprintf("No standby is ready, although there are %d replicas.", len(others)+1)
		f.Advice, f.Commands = "See why the other replicas are not ready:", []string{p.onPod("describe", others[0].Key)}
	case scales && !l.Product().Protected() && (l.Who.Pod == nil || l.Who.Pod.VolumeClaim == ""):
		f.Advice = "Run at least two replicas, on different nodes, and change the workload's manifests too:"
		f.Commands = []string{p.Kubectl.Line(w.Namespace, "scale", w.String(), "--replicas=2")}
	}
	return f
}
