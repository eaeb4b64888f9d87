package plan

import (
	"regexp"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

func withPolicy(o Options, policy Policy) Options {
	o.Policies = map[snapshot.LockKey]Policy{snapshot.LockKeyOf(lock.Decode(lease("a"))[0]): policy}
	return o
}

func renewedBy(manager string) lock.Object {
	obj := lease("a" + suffix)
	obj.SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: manager, Time: &metav1.Time{Time: noon()}, FieldsV1: &metav1.FieldsV1{Raw: []byte(`{"f:renewTime":{}}`)}}})
	return obj
}

func TestFastIsNotUsedWhereAReleaseWouldDelayTheSuccessor(t *testing.T) {
	sole := replica("a", "1", func(pod *corev1.Pod) { pod.Spec.Containers = pod.Spec.Containers[1:] })
	for manager, want := range map[string]bool{"cart": true, "Kubernetes Java Client": false} {
		p := must(planFor("", withPolicy(Options{Fast: true}, Policy{InForce: true}), "", renewedBy(manager), sole))
		if p.EndsEarly != want || (len(p.Warnings) == 0) != want || len(p.Steer) == 0 {
			t.Errorf("%s: ends early %t, steer %v, warnings %q", manager, p.EndsEarly, p.Steer, p.Warnings)
		}
	}
}

func TestFastIsNotUsedWithASlowClock(t *testing.T) {
	sole := replica("a", "1", func(pod *corev1.Pod) { pod.Spec.Containers = pod.Spec.Containers[1:] })
	// Where the elector also wrote a label, its last write may have been an edit.
	for _, fields := range []string{`{"f:spec":{"f:renewTime":{}}}`, `{"f:metadata":{"f:labels":{}},"f:spec":{"f:renewTime":{}}}`} {
		obj := renewedBy("cart").(*coordinationv1.Lease)
		obj.ManagedFields[0].FieldsV1.Raw, obj.Spec.RenewTime.Time = []byte(fields), noon().Add(-10*time.Second)
		p := must(planFor("", withPolicy(Options{Fast: true}, Policy{InForce: true}), "", obj, sole))
		if p.EndsEarly || !strings.Contains(strings.Join(p.Warnings, ""), "clock is behind") {
			t.Errorf("%s: ends early %t, warnings %q", fields, p.EndsEarly, p.Warnings)
		}
	}
}

func TestSteeringWarnsIfAMultilockCannotBeRuledOut(t *testing.T) {
	for unreadable, want := range map[snapshot.Resource]bool{snapshot.ConfigMaps: true, snapshot.Endpoints: true, snapshot.Events: false} {
		for _, inForce := range []bool{true, false} {
			p := must(planFor("", withPolicy(Options{}, Policy{InForce: inForce}), unreadable, lease("a"+suffix)))
			if got := strings.Contains(strings.Join(p.Warnings, ""), "multilock"); got != (want && inForce) {
				t.Errorf("%s unreadable, policy in force %t: warnings %q", unreadable, inForce, p.Warnings)
			}
		}
	}
}

func TestWhoIsSteeredTo(t *testing.T) {
	type objects = []snapshot.Object
	onNode := func(name, node string) *corev1.Pod {
		return replica(name, "1", onHostNetwork, func(pod *corev1.Pod) { pod.Spec.NodeName = node })
	}
	unready := func(pod *corev1.Pod) { pod.Status.ContainerStatuses[1].Ready = false }
	linkerd := renewedBy("kubert")
	many := objects{lease("a" + suffix)}
	for _, name := range strings.Split("cdefghijklmn", "") {
		many = append(many, replica(name, "1"))
	}
	stock, toB := objects{lease("a" + suffix), replica("c", "1")}, Options{To: "b"}

	for name, test := range map[string]struct {
		objects objects
		options Options
		// want matches "steer NAMES;target IDENTITY", or the refusal.
		want string
	}{
		"a pod":                    {stock, toB, "^steer b;target $"},
		"the pod on a node":        {stock, Options{To: "node-c"}, "^steer c;"},
		"away from the leader":     {stock, Options{}, "^steer b,c;"},
		"out of an area":           {stock, Options{Avoid: Area{Nodes: []string{"node-a", "node-b"}}}, "^steer c;"},
		"the ready ones first":     {append(stock, replica("b", "1", unready)), Options{}, "^steer c,b;"},
		"no ready one":             {objects{lease("a" + suffix), replica("b", "1", unready)}, Options{}, "^steer ;"},
		"very many":                {many, Options{}, "^steer b,c,d,e,f,g,h,i,j,k;"},
		"not waiting":              {stock, Options{NoWait: true}, "^steer ;"},
		"a known identity":         {objects{lease("a")}, toB, "^steer ;target b$"},
		"a known identity, fast":   {objects{lease("a")}, Options{To: "b", Fast: true}, "^steer b;target $"},
		"a fixed suffix":           {objects{lease("a-external-cert-manager-controller")}, Options{}, "^steer b-external-cert-manager-controller;"},
		"a full identity, fast":    {stock, Options{To: "b" + suffix, Fast: true}, "needs the name of a pod or node"},
		"named after nodes":        {objects{lease("cp-1" + suffix), onNode("a", "cp-1"), onNode("b", "cp-2")}, toB, "^steer cp-2;"},
		"two on the target node":   {objects{lease("cp-1" + suffix), onNode("a", "cp-1"), onNode("b", "cp-2"), onNode("c", "cp-2")}, toB, "cannot tell this pod from c"},
		"a UUID after a dash":      {objects{lease("a-" + suffix[1:])}, toB, "of the form NAME or NAME_ID"},
		"an elector that gives up": {objects{linkerd}, toB, "with kubert they may then stop"},
		"and plain yield on it":    {objects{linkerd}, Options{}, "^steer ;"},
		"a ConfigMap":              {objects{configMap("a" + suffix)}, toB, "single Lease"},
		"a multilock":              {append(stock, configMap("a"+suffix)), Options{}, "^steer ;"},
		"a coordinated Lease":      {objects{coordinated("a" + suffix), candidate("b" + suffix)}, Options{}, "^steer ;"},
	} {
		var got string
		if p, err := planFor("", withPolicy(test.options, Policy{InForce: true}), "", test.objects...); err != nil {
			got = err.Error()
		} else {
			got = "steer " + strings.Join(p.Steer, ",") + ";target " + p.Target
		}
		if !regexp.MustCompile(test.want).MatchString(got) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestThePolicyIsProbedOnlyWhereItWouldBeUsed(t *testing.T) {
	for name, test := range map[string]struct {
		lock    lock.Object
		options Options
		want    int
	}{
		"a Lease":          {lease("a" + suffix), Options{}, 1},
		"a ConfigMap":      {configMap("a" + suffix), Options{}, 0},
		"a known identity": {lease("a"), Options{To: "b"}, 0},
		"a refusal":        {ownedBy(lease("a"), "db.example.com/v1", "Database"), Options{}, 0},
		"a database":       {ownedBy(lease("a"), "postgresql.cnpg.io/v1", "Cluster"), Options{}, 0},
	} {
		q := election.Question{Namespace: "shop", Refs: []election.Ref{{Name: "cart"}}}
		if got := WouldSteer(election.Ask(snapshotOf(test.lock), q), test.options); len(got) != test.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestSteeredEstimate(t *testing.T) {
	const s = time.Second
	sole := replica("a", "1", func(pod *corev1.Pod) { pod.Spec.Containers = pod.Spec.Containers[1:] })
	for fast, want := range map[bool]Estimate{false: {9 * s, 21 * s, 25 * s, 35 * s}, true: {3 * s, 2 * s, 19 * s, 35 * s}} {
		if got := must(planFor("", withPolicy(Options{Fast: fast}, Policy{InForce: true}), "", lease("a"+suffix), sole)).Estimate(); got != want {
			t.Errorf("fast %t: got %v, want %v", fast, got, want)
		}
	}
}
