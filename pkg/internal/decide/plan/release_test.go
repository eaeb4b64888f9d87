package plan

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/proof"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

func alone(pod *corev1.Pod) {
	pod.Spec.Containers, pod.Status.ContainerStatuses = pod.Spec.Containers[1:], pod.Status.ContainerStatuses[1:]
}

// crashed ends the only container a second after the last renewal.
func crashed(pod *corev1.Pod) {
	status := &pod.Status.ContainerStatuses[0]
	status.State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
		Reason: "Error", StartedAt: status.State.Running.StartedAt, FinishedAt: metav1.NewTime(noon().Add(time.Second)),
	}}
}

func flagged(pod *corev1.Pod) { pod.Spec.Containers[0].Args = []string{"--leader-elect"} }

func runsAgain(pod *corev1.Pod) {
	status := &pod.Status.ContainerStatuses[0]
	status.LastTerminationState = status.State
	status.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(noon().Add(time.Second))}}
}

func TestEvictionAndRelease(t *testing.T) {
	type objects = []snapshot.Object
	stock, dead := lease("a"+suffix), replica("a", "1", alone, crashed)
	evict, nodeA := Options{Evict: true}, Area{Nodes: []string{"node-a"}}
	bare := func(pod *corev1.Pod) { pod.OwnerReferences = nil }
	static := func(pod *corev1.Pod) {
		pod.OwnerReferences[0].Kind, pod.Labels = "Node", map[string]string{"component": "cart"}
	}
	scratch := func(pod *corev1.Pod) {
		pod.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	}
	steered := func(o Options) Options { return withPolicy(o, Policy{InForce: true}) }

	for name, test := range map[string]struct {
		objects objects
		options Options
		want    string
	}{
		"a stock leader":           {objects{stock}, evict, `^evict pod a; release lease/cart when .*about 2s, once the pod has stopped$`},
		"the Java client":          {objects{renewedBy("Kubernetes Java Client")}, evict, "left to expire, because the Java client.*about 18s"},
		"a multilock":              {objects{stock, configMap("a" + suffix)}, evict, "left to expire, because only a single"},
		"no pod":                   {objects{lease(suffix[1:])}, evict, "--evict needs the leader's pod"},
		"nothing replaces it":      {objects{stock, replica("a", "1", bare), replica("b", "1", bare)}, evict, `nothing will replace it \(--force`},
		"local data":               {objects{stock, replica("a", "1", scratch)}, evict, "^evict.*local data"},
		"a static pod":             {objects{stock, replica("a", "1", static)}, evict, "static pod.*Leave out --evict$"},
		"a static pod, by node":    {objects{stock, replica("a", "1", static), replica("b", "1", static)}, Options{Evict: true, Avoid: nodeA}, "^block"},
		"--to":                     {objects{stock}, steered(Options{Evict: true, To: "b"}), "^evict.*let only b take it"},
		"--to without steering":    {objects{stock}, Options{Evict: true, To: "b"}, "needs steering, but its admission policy"},
		"--to without a release":   {objects{renewedBy("kubert")}, steered(Options{Evict: true, To: "b"}), "cannot be released"},
		"--fast, without a sign":   {objects{lease("a")}, steered(Options{Fast: true}), "--fast has no effect, because nothing shows"},
		"--fast without a release": {objects{renewedBy("OpenAPI-Generator")}, steered(Options{Fast: true}), "--fast has no effect, because a generated client"},

		"a dead holder":             {objects{stock, dead}, Options{}, "^release lease/cart"},
		"that has no standby":       {objects{stock, dead, replica("b", "1", bare)}, Options{}, "^release lease/cart"},
		"with --hold":               {objects{stock, dead}, Options{Hold: time.Minute}, "^block"},
		"back under its old name":   {objects{lease("a"), replica("a", "1", alone, crashed, runsAgain, flagged)}, Options{}, "^block"},
		"whose lock may guard data": {objects{ownedBy(lease("a"), "db.example.com/v1", "Database"), dead}, Options{}, "^refusing"},
	} {
		if got := summary(planFor("", test.options, "", test.objects...)); !regexp.MustCompile(test.want).MatchString(got) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAutoRelease(t *testing.T) {
	annotated := lease("a" + suffix)
	annotated.SetAnnotations(map[string]string{OptOutKey: "no"})
	uncounted := lease("a" + suffix).(*coordinationv1.Lease)
	uncounted.Spec.LeaseTransitions = nil
	offering := must(lock.Decode(lease("a" + suffix))[0].WithHandover(true, lock.Handover{}))
	static := func(pod *corev1.Pod) {
		pod.OwnerReferences[0].Kind, pod.Labels, pod.Spec.HostNetwork, pod.Spec.NodeName = "Node", map[string]string{"component": "cart"}, true, "node-a"
	}
	plainlyBy := func(manager string) lock.Object {
		l := lease("a")
		l.SetManagedFields(renewedBy(manager).GetManagedFields())
		return l
	}
	read := func(pod *corev1.Pod) *snapshot.Pod { return snapshotOf(pod).Pods[snapshot.KeyOf(pod)] }

	for name, test := range map[string]struct {
		lease  lock.Object
		edit   func(*corev1.Pod)
		around Surroundings
		want   string
	}{
		"a crash":                       {lease: lease("a" + suffix), want: "<nil>"},
		"a standby's crash":             {lease: lease("b" + suffix), want: ErrHolderRuns.Error()},
		"a block":                       {lease: lease(lock.NewPlaceholder("")), want: ErrHolderRuns.Error()},
		"the Lease opts out":            {lease: annotated, want: "opts out"},
		"the pod opts out":              {lease: lease("a" + suffix), around: Surroundings{OptedOut: true}, want: "opts out"},
		"a database":                    {lease: ownedBy(lease("a"), "postgresql.cnpg.io/v1", "Cluster"), want: "guard more"},
		"kube-vip":                      {lease: lease("a"), edit: func(pod *corev1.Pod) { pod.Spec.Containers[0].Image = "kube-vip:v1" }, want: "guard more"},
		"a split brain":                 {lease: lease("a"), around: Surroundings{Locks: lock.Decode(configMap("b"))}, want: "the election is"},
		"a multilock":                   {lease: lease("a"), around: Surroundings{Locks: lock.Decode(configMap("a"))}, want: "only a single"},
		"a coordinated Lease":           {lease: coordinated("a" + suffix), want: "only a single"},
		"kubert":                        {lease: renewedBy("kubert"), want: "not known to take"},
		"not written in Go":             {lease: renewedBy("OpenAPI-Generator"), want: "not known to take"},
		"an unknown elector":            {lease: uncounted, want: "not known to take"},
		"no sign of client-go":          {lease: lease("a"), want: "nothing shows"},
		"a field manager of no program": {lease: plainlyBy("unknown"), want: "nothing shows"},
		"the program's field manager":   {lease: plainlyBy("cart"), want: "<nil>"},
		"election flags":                {lease: lease("a"), edit: flagged, want: "<nil>"},
		"a known product":               {lease: lease("a"), edit: func(pod *corev1.Pod) { pod.Spec.Containers[0].Image = "cluster-autoscaler:v1" }, want: "<nil>"},
		"fabric8":                       {lease: plainlyBy("fabric8-kubernetes-client"), want: "<nil>"},
		"pkg/elect":                     {lease: offering, want: "pkg/elect"},
		"a static pod":                  {lease: lease("node-a" + suffix), edit: static, want: "<nil>"},
		"with a rival on that node":     {lease: lease("node-a" + suffix), edit: static, around: Surroundings{Pods: []*snapshot.Pod{read(replica("b", "1", static))}}, want: ErrHolderRuns.Error()},
	} {
		pod := replica("a", "1", alone, crashed)
		if test.edit != nil {
			test.edit(pod)
		}
		report := proof.Report{Pod: read(pod), Current: read(pod), Node: snapshotOf().Nodes["node-a"], Now: noon().Add(2 * time.Second)}
		if _, err := AutoRelease(lock.Decode(test.lease)[0], report, test.around); !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%s: got %v, want %q", name, err, test.want)
		}
	}
}

func TestAnAreaIsClearedSideBySideWithTheControlPlaneLast(t *testing.T) {
	scheduler, search := lease("a"), lease("b")
	scheduler.SetNamespace("kube-system")
	scheduler.SetName("kube-scheduler")
	search.SetName("search")
	other := lease("c")
	other.SetName("mail")
	answer := election.Ask(snapshotOf(scheduler, search, other, replica("c", "1"), replica("d", "1")), election.Question{})
	waves := must(Select(answer, Options{Avoid: Area{Nodes: []string{"node-a", "node-b", "node-c"}}})).Waves()
	if len(waves) != 2 || len(waves[0]) != 2 || waves[1][0][0].Election.Name != "kube-scheduler" {
		t.Errorf("got %v", waves)
	}
}
