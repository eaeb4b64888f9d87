package plan

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

func node(name string, cordoned bool) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.NodeSpec{Unschedulable: cordoned},
		Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}
}

// summary returns the plan's action, time and warnings, or else the refusal.
func summary(p *Plan, err error) string {
	if err != nil {
		return err.Error()
	}
	return strings.Join(append([]string{p.Action(), p.Time()}, p.Warnings...), "|")
}

func TestStandbys(t *testing.T) {
	type objects = []snapshot.Object
	steered, cordonedB := withPolicy(Options{}, Policy{InForce: true}), node("node-b", true)
	offering := must(lock.Decode(lease("a" + suffix))[0].WithHandover(true, lock.Handover{}))
	byElect := event(snapshot.ReasonElection, "b"+suffix+" became leader", time.Hour).(*corev1.Event)
	byElect.ReportingController = snapshot.ReportedByElect
	asked := event(snapshot.ReasonYield, EventMessage("admin", "b"+suffix, "a"+suffix, Ask), time.Hour)

	for name, test := range map[string]struct {
		objects objects
		options Options
		want    string
	}{
		"one is cordoned":              {objects{lease("a" + suffix), cordonedB, replica("c", "1")}, steered, `let only c take it\|[^|]*$`},
		"and identities are known":     {objects{lease("a"), cordonedB, replica("c", "1")}, Options{}, `give it to c\|[^|]*$`},
		"and nothing can choose":       {objects{lease("a" + suffix), cordonedB, replica("c", "1")}, Options{}, "may be b, whose node node-b is cordoned"},
		"all are cordoned":             {objects{lease("a" + suffix), cordonedB}, steered, "let only b take it.*node-b is cordoned"},
		"the target is cordoned":       {objects{lease("a"), cordonedB, replica("c", "1")}, Options{To: "b"}, "give it to b.*node-b is cordoned"},
		"pkg/elect led before":         {objects{lease("a" + suffix), byElect}, Options{}, "^block"},
		"it handed over before":        {objects{lease("a" + suffix), asked}, Options{}, "^block"},
		"a request":                    {objects{offering}, Options{}, "usually a moment$"},
		"a request to another program": {objects{offering, replica("b", "0")}, Options{Force: true}, "about 19s if no standby uses pkg/elect.*another revision"},
		"a block of pkg/elect":         {objects{offering}, Options{Hold: time.Second, Force: true}, "no leader for about 19s"},
	} {
		if got := summary(planFor("", test.options, "", test.objects...)); !regexp.MustCompile(test.want).MatchString(got) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestOnlyTheAgreedPlanIsCarriedOut(t *testing.T) {
	steered := withPolicy(Options{}, Policy{InForce: true})
	agreed := &Selection{Batches: []Batch{{must(planFor("", steered, "", lease("a"+suffix)))}}}
	for want, objects := range map[string][]snapshot.Object{
		"<nil>":                {lease("a" + suffix)},
		"b leads now":          {lease("b" + suffix)},
		"let only b or c take": {lease("a" + suffix), replica("c", "1")},
		"new warnings":         {lease("a" + suffix), node("node-b", true)},
	} {
		if got := fmt.Sprint(agreed.Agreed(must(planFor("", steered, "", objects...)))); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestASideIsGoneWithItsRevision(t *testing.T) {
	p := must(planFor(lock.ConfigMap, Options{Hold: time.Hour}, "", lease("a"), configMap("old"), replica("old", "0")))
	ended := func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodFailed }
	for name, test := range map[string]struct {
		left []snapshot.Object
		want bool
	}{
		"its leader is left":     {[]snapshot.Object{replica("old", "0")}, false},
		"a new pod of it":        {[]snapshot.Object{replica("new", "0")}, false},
		"a third revision":       {[]snapshot.Object{replica("new", "2")}, false},
		"only a pod that ended":  {[]snapshot.Object{replica("old", "0", ended)}, true},
		"only the other side is": {nil, true},
	} {
		if got := p.SideIsGone(snapshotOf(test.left...)); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
