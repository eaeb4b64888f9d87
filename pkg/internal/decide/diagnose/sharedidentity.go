package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

var sharedIdentityRule = Rule{
	Code: "shared-identity", Severity: Error, check: checkSharedIdentity,
	Summary: "Several running replicas have the same identity, so all of them lead",
}

func checkSharedIdentity(p *pass) {
	for e, l := range p.leaders {
		if election.HasRandomPart(l.Lock) || l.HolderHost != "" {
			continue
		}
		pods, why := p.podsWithIdentity(e, l)
		if len(pods) < 2 {
			continue
		}
		workload, _ := p.workloadIndex.WorkloadOf(pods[0])
		fits := "is shared by"
		if l.Who.Match == election.Unresolved {
			fits = "is probably shared by"
		}
		p.report(Finding{
			Subject:  subjectOf(e),
			Message:  fmt.Sprintf("The identity %q %s %d running replicas, so each of them acts as the leader.", l.Holder, fits, len(pods)),
			Evidence: slices.Concat([]string{fmt.Sprintf("%s is held by %q, which has no random part", l.Key(), l.Holder), why}, podLines(pods, l)),
			Advice: "Run one replica until each has its own identity, such as its pod's name. " +
				"With hostNetwork, each replica needs its own node and host name. The logs show who leads:",
			Commands: append([]string{p.logs(pods[0], l), p.logs(pods[1], l)}, p.onWorkload(workload, "edit")...),
			explains: []Code{fragilePlacement},
		})
	}
}

// podsWithIdentity returns the running replicas that may all have the holder's identity.
func (p *pass) podsWithIdentity(e *election.Election, l *election.Lock) (pods []*snapshot.Pod, why string) {
	switch l.Who.Match {
	case election.Ambiguous:
		return p.replicasAmong(l), l.Who.Evidence
	case election.Unresolved:
		if l.Product().Remote {
			return nil, ""
		}
		for _, w := range slices.Concat(p.workloadIndex.Workloads(e), p.workloadIndex.WorkloadsByName(e)) {
			pods := p.workloadIndex.Electors(w)
			if slices.Contains([]string{"localhost", "localhost.localdomain", e.Name, w.Name}, l.Holder) {
				return pods, "it names no pod or node, and would be the same in every replica of " + w.String()
			}
			// Hosts that are told apart by name nearly always have a number in it.
			if !strings.ContainsAny(l.Holder, "0123456789") && !slices.ContainsFunc(pods, func(pod *snapshot.Pod) bool { return !pod.HostNetwork }) {
				return pods, "the replicas use hostNetwork, and no node has this name; their machines may all have it as their host name"
			}
		}
	}
	return nil, ""
}

// replicasAmong returns the most of an ambiguous holder's pods that run as replicas of one workload.
func (p *pass) replicasAmong(l *election.Lock) []*snapshot.Pod {
	type program struct {
		snapshot.WorkloadRef
		image string // for bare pods
	}
	return largestGroup(l.Who.Pods, func(pod *snapshot.Pod) (key program, counts bool) {
		if key.WorkloadRef, _ = p.workloadIndex.WorkloadOf(pod); key.IsZero() {
			key.Namespace, key.image = pod.Namespace, election.Elector(pod, l).Image
		}
		return key, pod.Running() && election.ElectorStatus(pod, l).Waiting == ""
	})
}
