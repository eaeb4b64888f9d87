package plan

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

func ownedBy(obj lock.Object, apiVersion, kind string) lock.Object {
	obj.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: apiVersion, Kind: kind, Name: "orders"}})
	return obj
}

func python(holder string) lock.Object {
	obj := &corev1.ConfigMap{ObjectMeta: meta("cart")}
	obj.Annotations = map[string]string{"control-plane.alpha.kubernetes.io/leader": `{"holderIdentity": "` + holder +
		`", "leaseDurationSeconds": "15", "acquireTime": "2026-03-10 11:00:00.000001", "renewTime": "2026-03-10 12:00:00.000001"}`}
	obj.ManagedFields = []metav1.ManagedFieldsEntry{{
		Manager: "OpenAPI-Generator", Operation: metav1.ManagedFieldsOperationUpdate, Time: ptr.To(metav1.NewTime(noon())),
		FieldsV1: &metav1.FieldsV1{Raw: []byte(`{"f:metadata":{"f:annotations":{"f:control-plane.alpha.kubernetes.io/leader":{}}}}`)},
	}}
	return obj
}

func event(reason, message string, ago time.Duration) snapshot.Object {
	return &corev1.Event{
		ObjectMeta: meta(message), InvolvedObject: corev1.ObjectReference{Kind: "Lease", Name: "cart"},
		Reason: reason, Message: message, FirstTimestamp: metav1.NewTime(noon().Add(-ago)),
	}
}

func image(name string) func(*corev1.Pod) {
	return func(pod *corev1.Pod) { pod.Spec.Containers[1].Image = name }
}

func onHostNetwork(pod *corev1.Pod) { pod.Spec.HostNetwork = true }

// restarted restarts a container of a replica: 0 is its sidecar, and 1 its elector.
func restarted(container int) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		status := &pod.Status.ContainerStatuses[container]
		status.RestartCount++
		status.State.Running.StartedAt = metav1.NewTime(noon())
	}
}

func TestGuards(t *testing.T) {
	type objects = []snapshot.Object
	const accepted = `^ok: [^|]*$` // and without a warning
	force, nodeA := Options{Force: true}, Options{Force: true, Avoid: Area{Nodes: []string{"node-a"}}}
	database := ownedBy(lease("a"), "db.example.com/v1", "Database")
	yielded := event(snapshot.ReasonYield, EventMessage("admin", "b"+suffix, "a"+suffix, Fence), time.Hour)
	byNode := func(holder string) objects {
		return objects{lease(holder), replica("a", "1", onHostNetwork), replica("b", "1", onHostNetwork)}
	}
	unready := replica("b", "1", func(pod *corev1.Pod) { pod.Status.ContainerStatuses[1].Ready = false })
	withVolume := replica("a", "1", func(pod *corev1.Pod) {
		pod.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data-a"}}}}
	})

	for name, test := range map[string]struct {
		objects objects
		options Options
		// want matches "ok: ACTION|WARNING|...", "forcible: REASON" or "never: REASON".
		want string
	}{
		"CloudNativePG":             {objects{ownedBy(lease("a"), "postgresql.cnpg.io/v1", "Cluster")}, force, "^never: .*kubectl cnpg promote cart INSTANCE -n shop"},
		"a custom owner":            {objects{database}, Options{}, "^forcible: .*database.db.example.com/orders, so it may guard data"},
		"a custom owner, forced":    {objects{database}, force, "^ok: .*may guard data"},
		"a custom owner, by node":   {objects{database}, nodeA, "^never: .*may guard data"},
		"a custom owner in k8s.io":  {objects{ownedBy(lease("a"), "gateway.networking.k8s.io/v1", "Gateway")}, Options{}, "^forcible: "},
		"a Deployment as owner":     {objects{ownedBy(lease("a"), "apps/v1", "Deployment")}, Options{}, accepted},
		"a ClusterRole as owner":    {objects{ownedBy(lease("a"), "rbac.authorization.k8s.io/v1", "ClusterRole")}, Options{}, accepted},
		"a known product's owner":   {objects{database, replica("a", "1", image("ingress-nginx/controller:v1"))}, Options{}, accepted},
		"a library's owner":         {objects{ownedBy(python("a"), "db.example.com/v1", "Database")}, Options{}, "^forcible: .*may guard data"},
		"a volume":                  {objects{lease("a"), withVolume}, Options{}, "^ok: .*PersistentVolumeClaim data-a"},
		"kube-vip by image":         {objects{lease("a"), replica("a", "1", image("kube-vip/kube-vip:v1"))}, Options{}, "^forcible: .*kube-vip.*instead, stop kube-vip"},
		"kube-vip among other pods": {append(byNode("node-a"), replica("c", "1", onHostNetwork, image("kube-vip:v1"), func(pod *corev1.Pod) { pod.Spec.NodeName = "node-a" })), Options{}, "^forcible: .*kube-vip"},

		"Python":                 {objects{python("a")}, Options{}, "^ok: evict pod a"},
		"Python without a pod":   {objects{python(suffix[1:])}, Options{}, "^forcible: .*keeps working.*pod was not found"},
		"Python, --hold":         {objects{python("a")}, Options{Hold: time.Minute}, "^forcible: .*Leave out --to, --hold"},
		"Python, forced --hold":  {objects{python("a")}, Options{Hold: time.Minute, Force: true}, "^ok: .*two leaders"},
		"a former leader":        {objects{lease("a" + suffix), yielded}, Options{}, "^forcible: .*b led before.*kubectl delete pod/b"},
		"by its own Event":       {objects{lease("a"), event(snapshot.ReasonElection, "b became leader", 90*time.Minute)}, Options{}, "^forcible: .*b led before"},
		"that has restarted":     {objects{lease("a" + suffix), yielded, replica("b", "1", restarted(1))}, Options{}, accepted},
		"whose sidecar has":      {objects{lease("a" + suffix), yielded, replica("b", "1", restarted(0))}, Options{}, "^forcible: "},
		"beside another standby": {objects{lease("a" + suffix), yielded, replica("c", "1")}, Options{}, accepted},
		"that is known to go on": {objects{lease("a"), yielded, replica("a", "1", image("ingress-nginx/controller:v1"))}, Options{}, accepted},
		"as the target":          {objects{lease("a"), yielded, replica("c", "1")}, Options{To: "b"}, "^forcible: b led before"},

		"--to a node":                     {objects{lease("a")}, Options{To: "node-b"}, "^ok: .* b$"},
		"--to a node, named after nodes":  {byNode("node-a"), Options{To: "node/node-b"}, "^ok: .* node-b$"},
		"--to a node, with a random part": {byNode("node-a" + suffix), Options{To: "node-b", Force: true}, "^never: the identity of b cannot be known"},
		"--to NODE_UUID":                  {byNode("node-a" + suffix), Options{To: "node-b" + suffix}, "^ok: .* node-b" + suffix + "$"},
		"--to a node, without pods":       {objects{lease("cp-1" + suffix)}, Options{To: "cp-2", Force: true}, "^never: .*of the form NAME_UUID"},
		"--to half a UUID":                {objects{lease("a" + suffix)}, Options{To: "b" + suffix[:9], Force: true}, "^never: .*of the form NAME_UUID"},
		"--to a UUID that has no use":     {objects{lease("a")}, Options{To: "b" + suffix, Force: true}, "^never: .*of the form NAME,"},
		"--to a bare UUID":                {objects{lease(suffix[1:])}, Options{To: "0" + suffix[2:]}, "^ok: .*could not be checked"},
		"--to no standby":                 {objects{lease("a" + suffix)}, Options{To: "x" + suffix}, "^forcible: .*not a running standby"},
		"--to the leader's node":          {objects{lease("a")}, Options{To: "node-a", Force: true}, "^never: .*leader already"},
		"--to a pod that is not ready":    {objects{lease("a"), unready}, Options{To: "b"}, "^forcible: pod b is not ready"},

		"a replica that is pending": {objects{lease("a"), replica("b", "1", func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodPending })}, Options{}, "^forcible: .*other pods of statefulset/cart cannot"},
	} {
		var (
			got     string
			refusal *RefusalError
		)
		switch p, err := planFor("", test.options, "", test.objects...); {
		case !errors.As(err, &refusal):
			got = "ok: " + strings.Join(append([]string{p.Action()}, p.Warnings...), "|")
		case refusal.Forcible:
			got = "forcible: " + refusal.Reason
		default:
			got = "never: " + refusal.Reason
		}
		if !regexp.MustCompile(test.want).MatchString(got) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

// The rule about custom owners must leave the locks of ordinary controllers alone.
func TestOnlyTheSamplesThatGuardMoreAreRefusedForIt(t *testing.T) {
	var guarded []string
	files := must(filepath.Glob("../../../../testdata/samples/written/*.yaml"))
	for _, file := range files {
		decoded, _, err := scheme.Codecs.UniversalDeserializer().Decode(must(os.ReadFile(file)), nil, nil)
		if err != nil {
			t.Fatalf("%s: %v", file, err)
		}
		s := snapshotOf(decoded.(snapshot.Object))
		if all := election.Ask(s, election.Question{}).All; len(all) > 0 && all[0].State != election.Heartbeat && draft(all[0], election.NewPodIndex(s), "", Options{}).guardsMore() {
			guarded = append(guarded, strings.TrimSuffix(filepath.Base(file), ".yaml"))
		}
	}
	if want := []string{"cilium-l2", "flink", "k3s", "kube-vip", "patroni-configmap", "patroni-endpoints", "pekko-native-lease"}; !slices.Equal(guarded, want) {
		t.Errorf("of %d samples, got %v, want %v", len(files), guarded, want)
	}
}

func TestANodeKeepsTheLeaderOfAGuardedLock(t *testing.T) {
	database, search := ownedBy(lease("a"), "db.example.com/v1", "Database"), lease("b")
	database.SetName("orders")
	search.SetName("search")
	answer := election.Ask(snapshotOf(lease("a"), database, search, replica("c", "1")), election.Question{})
	s := must(Select(answer, Options{Force: true, Avoid: Area{Nodes: []string{"node-a", "node-b"}}}))
	if len(s.Batches) != 1 || s.Batches[0][0].Election.Name != "search" || len(s.Refused) != 2 || !strings.Contains(s.Refused[1].Err.Error(), "a also holds shop/orders") {
		t.Errorf("batches %v, refused %v", s.Batches, s.Refused)
	}
}

func TestOldLeader(t *testing.T) {
	p := must(planFor("", Options{}, "", lease("a")))
	for name, test := range map[string]struct {
		edit func(*corev1.Pod)
		want OldLeaderState
	}{
		"unchanged":             {func(*corev1.Pod) {}, OldLeaderRunning},
		"its sidecar restarted": {restarted(0), OldLeaderRunning},
		"restarted":             {restarted(1), OldLeaderRestarted},
		"in back-off":           {func(pod *corev1.Pod) { pod.Status.ContainerStatuses[1].State.Running = nil }, OldLeaderExited},
		"replaced":              {func(pod *corev1.Pod) { pod.UID = "new" }, OldLeaderGone},
		"without a status":      {func(pod *corev1.Pod) { pod.Status.ContainerStatuses = nil }, OldLeaderUnknown},
	} {
		got := p.OldLeader(p.Leader().Pod, snapshotOf(replica("a", "1", test.edit)).Pods[p.Leader().PodKey])
		if got.State != test.want || (got.Check != "") != (test.want == OldLeaderRunning) {
			t.Errorf("%s: got %+v, want %s", name, got, test.want)
		}
	}
}

func TestEstimate(t *testing.T) {
	tight := replica("a", "1", func(pod *corev1.Pod) {
		pod.Spec.Containers[1].Args = []string{"--leader-elect-renew-deadline=14s", "--leader-elect-retry-period=4s"}
	})
	const s = time.Second
	for name, test := range map[string]struct {
		leader  *corev1.Pod
		options Options
		want    Estimate
	}{
		"usual timings":     {replica("a", "1"), Options{}, Estimate{9 * s, 21 * s, 25 * s, 0}},
		"timings, by flags": {tight, Options{}, Estimate{8 * s, 26 * s, 34 * s, 0}},
		"a hold":            {replica("a", "1"), Options{Hold: time.Minute}, Estimate{53 * s, 65 * s, 69 * s, 0}},
		"not waiting":       {replica("a", "1"), Options{NoWait: true}, Estimate{9 * s, 21 * s, 7 * s, 0}},
	} {
		if got := must(planFor("", test.options, "", lease("a"), test.leader)).Estimate(); got != test.want {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
