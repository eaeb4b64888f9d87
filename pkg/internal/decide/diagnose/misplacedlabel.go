package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// labelGrace is how long a new leader may take to remove the label from the last one.
const labelGrace = 10 * time.Second

var misplacedLabelRule = Rule{
	Code: "misplaced-label", Severity: Warning, check: checkMisplacedLabel,
	Summary: "A pod that does not lead has the label by which a Service finds the leader",
}

func checkMisplacedLabel(p *pass) {
	labelled := leaderLabels(p.Snapshot)
	for e, l := range p.leaders {
		if l.Who.Pod == nil || l.Who.Ended() || l.RenewTime.Sub(l.AcquireTime) < labelGrace {
			continue
		}
		label := lock.LeaderLabel(e.Name)
		wrong := slices.DeleteFunc(slices.Clone(labelled[snapshot.Key{Namespace: l.Who.Pod.Namespace, Name: label}]),
			func(pod *snapshot.Pod) bool { return pod.Key == l.Who.Pod.Key })
		if len(wrong) == 0 {
			continue
		}
		// The leader may have changed between the reads of the lock and of the pods.
		p.doubt(l)
		w := p.watch(l)
		if w.was != nil && !w.renewed {
			continue
		}
		slices.SortFunc(wrong, func(a, b *snapshot.Pod) int { return strings.Compare(a.Name, b.Name) })
		for _, pod := range wrong {
			p.report(Finding{
				Subject:  subjectOf(e),
				Message:  fmt.Sprintf("Pod %s has the leader's label, but pod %s leads. A Service that selects the label reaches the wrong pod.", pod.Name, l.Who.Pod.Name),
				Evidence: []string{lockLine(l), fmt.Sprintf("pod %s has the label %s=true", pod.Name, label)},
				Advice: "The leader removes the label from other pods if it has the option LabelPod and may patch pods. " +
					"Read its log, and check that the pod template does not set the label. Then remove it:",
				Commands: []string{p.logs(l.Who.Pod, l), p.onPod("label", pod.Key, label+"-")},
			})
		}
	}
}

// leaderLabels returns the pods that claim to lead and have not finished, by namespace and label.
func leaderLabels(s *snapshot.Snapshot) map[snapshot.Key][]*snapshot.Pod {
	labelled, prefix := map[snapshot.Key][]*snapshot.Pod{}, lock.LeaderLabel("")
	for _, pod := range s.Pods {
		for label, value := range pod.Labels {
			if value == "true" && strings.HasPrefix(label, prefix) && !pod.Finished() {
				key := snapshot.Key{Namespace: pod.Namespace, Name: label}
				labelled[key] = append(labelled[key], pod)
			}
		}
	}
	return labelled
}
