package collect

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

func eventsOfElections(k known) []need { return k.eventsOf(k.Elections) }

// eventsOf needs the Events of the elections' locks. The server keeps no cache of Events,
// so this is slow where there are many.
func (k known) eventsOf(elections []*election.Election) (needs []need) {
	namespaces := sets.New[string]()
	for _, e := range elections {
		if !k.Snapshot.Covers(snapshot.Events, e.Namespace) {
			namespaces.Insert(e.Namespace)
		}
	}
	for _, all := range lists(snapshot.Events, k.fewOrAll(namespaces, fewNamespaces)...) {
		if names := lockNames(k.Question); len(names) == 1 {
			needs = append(needs, all.consistent().where("involvedObject.name", names[0]).showing(all.shows))
			continue
		}
		for _, reason := range []string{snapshot.ReasonElection, snapshot.ReasonYield, snapshot.ReasonRelease} {
			needs = append(needs, all.consistent().where("reason", reason).showing(all.shows))
		}
	}
	return needs
}

// eventsOfPod needs those that say why the kubelet stopped a container.
func eventsOfPod(pod *snapshot.Pod) need {
	return list(snapshot.Events, pod.Namespace).consistent().where("involvedObject.name", pod.Name)
}
