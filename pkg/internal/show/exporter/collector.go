package exporter

import (
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/live"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/monitor"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// collector makes its metrics anew from a view for each scrape, so that none outlives what it
// is about. Their names and labels are a promise: dashboards depend on them.
type collector func() monitor.View

// Describe sends nothing, which leaves it to Collect to say what there is.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (view collector) Collect(out chan<- prometheus.Metric) {
	up := define(out, "up", gauge, "Whether the exporter can read from the API server. While it is 0, there are no metrics of elections.")
	unreadable := define(out, "unreadable", gauge, "A resource that the exporter cannot follow, in a namespace or, without one, across namespaces.", "resource", "namespace")

	v := view()
	up(one(v.Current))
	// A series that comes twice would fail the whole scrape.
	for _, g := range slices.CompactFunc(snapshot.Sorted(v.Gaps), func(a, b snapshot.Gap) bool { return a.Scope == b.Scope }) {
		unreadable(1, string(g.Resource), g.Namespace)
	}
	collectElections(out, v.Statuses)
}

// collectElections leaves out what is not known, rather than send a zero.
func collectElections(out chan<- prometheus.Metric, statuses []live.Status) {
	ofElection := func(name string, valueType prometheus.ValueType, help string, labels ...string) func(live.Status, float64, ...string) {
		send := define(out, "election_"+name, valueType, help, append([]string{"namespace", "lease"}, labels...)...)
		return func(s live.Status, value float64, labels ...string) {
			send(value, append([]string{s.Namespace, s.Name}, labels...)...)
		}
	}
	state := ofElection("state", gauge, "1 for the state of the election, and 0 for the others.", "state")
	holder := ofElection("holder_info", gauge, "The identity in each lock of the election that is held now.", "kind", "holder")
	ended := ofElection("holder_ended", gauge, "1 while the lock is still held, but its holder is known to have ended.", "condition")
	renewed := ofElection("renew_timestamp_seconds", gauge, "When the lock was last renewed, by the API server's clock where that is known.")
	lastLed := ofElection("leaderless_since_timestamp_seconds", gauge, "While there is no leader: when the lock was released, or else last renewed.")
	duration := ofElection("lease_duration_seconds", gauge, "How long the lock stays valid after a renewal.")
	transitions := ofElection("transitions", gauge, "The count of transitions that the electors keep in the lock.")
	handovers := ofElection("handovers_total", counter, "How often the exporter saw another identity lead than before.")
	leaderless := ofElection("leaderless_seconds_total", counter, "The time that the exporter saw pass without a leader: exact after a release, and otherwise counted from the last renewal.")

	states := slices.DeleteFunc(election.States(), func(s election.State) bool { return s == election.Heartbeat })
	for _, s := range statuses {
		for _, each := range states {
			state(s, one(s.State == each), string(each))
		}
		for _, l := range s.Live() {
			holder(s, 1, string(l.Kind), clip(l.Holder))
		}
		primary := s.Primary()
		if s.HolderEnded() {
			ended(s, 1, string(primary.Who.Condition))
		}
		if primary.Expires() && !primary.Renewed.IsZero() {
			renewed(s, timestamp(primary.Renewed))
		}
		if s.Vacant() && !s.LastLed.IsZero() {
			lastLed(s, timestamp(s.LastLed))
		}
		if primary.Expires() && primary.Length() > 0 {
			duration(s, primary.Length().Seconds())
		}
		if primary.Counted {
			transitions(s, float64(primary.Transitions))
		}
		handovers(s, float64(s.Handovers))
		leaderless(s, s.Leaderless.Seconds())
	}
}

const gauge, counter = prometheus.GaugeValue, prometheus.CounterValue

// define returns a function that sends a series of a metric. That escapes control characters
// in labels, and also text that is not UTF-8, which is all that could make it fail.
func define(out chan<- prometheus.Metric, name string, valueType prometheus.ValueType, help string, labels ...string) func(float64, ...string) {
	desc := prometheus.NewDesc("kubectl_leader_"+name, help, labels, nil)
	return func(value float64, labels ...string) {
		for i, label := range labels {
			labels[i] = render.Text(label)
		}
		out <- prometheus.MustNewConstMetric(desc, valueType, value, labels...)
	}
}

// maxHolder has room for the longest name of a node, and a UUID.
const maxHolder = 300

func clip(identity string) string {
	if len(identity) > maxHolder {
		return identity[:maxHolder] + "..."
	}
	return identity
}

func timestamp(t time.Time) float64 { return float64(t.UnixMilli()) / 1000 }

func one(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
