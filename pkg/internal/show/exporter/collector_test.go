package exporter

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/live"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/monitor"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

func status(name, holder string) live.Status {
	now := time.Unix(1e9, 0)
	lease := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity: &holder, LeaseDurationSeconds: ptr.To(int32(15)), LeaseTransitions: ptr.To(int32(4)),
			AcquireTime: ptr.To(metav1.NewMicroTime(now)), RenewTime: ptr.To(metav1.NewMicroTime(now)),
		},
	}
	return live.Status{Election: election.Judge([]snapshot.Reading{{Locks: lock.Decode(lease), At: now}}, election.Unchecked)[0], LastLed: now}
}

// scrape returns each metric as "NAME TYPE LABEL…", and the values of all labels.
func scrape(t *testing.T, v monitor.View) (metrics, values []string) {
	t.Helper()
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(collector(func() monitor.View { return v }))
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	for _, family := range families {
		words := []string{family.GetName(), family.GetType().String()}
		for i, m := range family.GetMetric() {
			for _, label := range m.GetLabel() {
				if values = append(values, label.GetValue()); i == 0 {
					words = append(words, label.GetName())
				}
			}
		}
		metrics = append(metrics, strings.Join(words, " "))
	}
	return metrics, values
}

func everything() monitor.View {
	gap := snapshot.Gap{Scope: snapshot.Scope{Resource: snapshot.ConfigMaps}}
	return monitor.View{Current: true, Statuses: []live.Status{status("cart", "a"), status("search", "")}, Gaps: []snapshot.Gap{gap, gap}}
}

// Lines may be added here, but none changed or removed.
func TestMetricsKeepTheirNames(t *testing.T) {
	got, _ := scrape(t, everything())
	if diff := cmp.Diff([]string{
		"kubectl_leader_election_handovers_total COUNTER lease namespace",
		"kubectl_leader_election_holder_info GAUGE holder kind lease namespace",
		"kubectl_leader_election_leaderless_seconds_total COUNTER lease namespace",
		"kubectl_leader_election_leaderless_since_timestamp_seconds GAUGE lease namespace",
		"kubectl_leader_election_lease_duration_seconds GAUGE lease namespace",
		"kubectl_leader_election_renew_timestamp_seconds GAUGE lease namespace",
		"kubectl_leader_election_state GAUGE lease namespace state",
		"kubectl_leader_election_transitions GAUGE lease namespace",
		"kubectl_leader_unreadable GAUGE namespace resource",
		"kubectl_leader_up GAUGE",
	}, got); diff != "" {
		t.Error(diff)
	}
}

func TestNoIdentityBreaksAScrape(t *testing.T) {
	for _, identity := range []string{"a\xff\xfe", "a\"}\n\\\x00", "a\x1b[2J\r\u202e", "x" + strings.Repeat("é", 1<<19)} {
		_, values := scrape(t, monitor.View{Current: true, Statuses: []live.Status{status("cart", identity)}})
		i := slices.IndexFunc(values, func(value string) bool { return value[0] == identity[0] })
		if i < 0 || len(values[i]) > maxHolder+10 || strings.ContainsFunc(values[i], func(r rune) bool { return !strconv.IsPrint(r) }) {
			t.Errorf("%.20q is missing, too long or not printable in %.20q", identity, values)
		}
	}
}

func TestAlertsAndManualGoByWhatIsServed(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile("../../../../" + path)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	alerts, manual := read("plugins/prometheus/alerts.yaml"), read("docs/exporter.md")
	served, values := scrape(t, everything())
	for i := range served {
		if served[i], _, _ = strings.Cut(served[i], " "); !strings.Contains(manual, "`"+served[i]+"`") {
			t.Errorf("the manual lacks %s", served[i])
		}
	}
	used := regexp.MustCompile(`kubectl_leader_\w+`).FindAllString(alerts, -1)
	states := regexp.MustCompile(`state=~?"([^"]+)"`).FindAllStringSubmatch(alerts, -1)
	if len(used) == 0 || len(states) == 0 {
		t.Fatal("the alerts use no metric, or no state")
	}
	for _, name := range used {
		if !slices.Contains(served, name) {
			t.Errorf("an alert uses %s, which is not served", name)
		}
	}
	for _, match := range states {
		for state := range strings.SplitSeq(match[1], "|") {
			if !slices.Contains(values, state) {
				t.Errorf("an alert uses the state %s, which is not served", state)
			}
		}
	}
}
