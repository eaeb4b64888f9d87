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

// collector makes its metrics anew for each scrape, so that none outlives what it
// is about. Their names and labels are a promise: dashboards depend on them.
type collector struct {
	view func() monitor.View
	all  []*prometheus.Desc

	up, unreadable                          metric
	state, holder, ended                    metric
	renewed, lastLed, duration, transitions metric
	handovers, leaderless                   metric
}

type metric struct {
	desc      *prometheus.Desc
	valueType prometheus.ValueType
}

func newCollector(view func() monitor.View) *collector {
	c := &collector{view: view}
	define := func(name string, valueType prometheus.ValueType, help string, labels ...string) metric {
		desc := prometheus.NewDesc("kubectl_leader_"+name, help, labels, nil)
		c.all = append(c.all, desc)
		return metric{desc, valueType}
	}
	ofElection := func(name string, valueType prometheus.ValueType, help string, labels ...string) metric {
		return define("election_"+name, valueType, help, append([]string{"namespace", "lease"}, labels...)...)
	}
	const gauge, counter = prometheus.GaugeValue, prometheus.CounterValue

	c.up = define("up", gauge, "Whether the exporter can read from the API server. While it is 0, there are no metrics of elections.")
	c.unreadable = define("unreadable", gauge, "A resource that the exporter cannot follow, in a namespace or, without one, across namespaces.", "resource", "namespace")
	c.state = ofElection("state", gauge, "1 for the state of the election, and 0 for the others.", "state")
	c.holder = ofElection("holder_info", gauge, "The identity in each lock of the election that is held now.", "kind", "holder")
	c.ended = ofElection("holder_ended", gauge, "1 while the lock is still held, but its holder is known to have ended.", "condition")
	c.renewed = ofElection("renew_timestamp_seconds", gauge, "When the lock was last renewed, by the API server's clock where that is known.")
	c.lastLed = ofElection("leaderless_since_timestamp_seconds", gauge, "While there is no leader: when the lock was released, or else last renewed.")
	c.duration = ofElection("lease_duration_seconds", gauge, "How long the lock stays valid after a renewal.")
	c.transitions = ofElection("transitions", gauge, "The count of transitions that the electors keep in the lock.")
	c.handovers = ofElection("handovers_total", counter, "How often the exporter saw another identity lead than before.")
	c.leaderless = ofElection("leaderless_seconds_total", counter, "The time that the exporter saw pass without a leader: exact after a release, and otherwise counted from the last renewal.")
	return c
}

func (c *collector) Describe(descs chan<- *prometheus.Desc) {
	for _, desc := range c.all {
		descs <- desc
	}
}

func (c *collector) Collect(out chan<- prometheus.Metric) {
	v := c.view()
	c.up.send(out, one(v.Current))
	// A series that comes twice would fail the whole scrape.
	sent := map[snapshot.Scope]bool{}
	for _, g := range v.Gaps {
		if !sent[g.Scope] {
			sent[g.Scope] = true
			c.unreadable.send(out, 1, string(g.Resource), g.Namespace)
		}
	}
	for _, s := range v.Statuses {
		c.collectElection(out, s)
	}
}

// collectElection leaves out what is not known, rather than send a zero.
func (c *collector) collectElection(out chan<- prometheus.Metric, s live.Status) {
	send := func(m metric, value float64, labels ...string) {
		m.send(out, value, append([]string{s.Namespace, s.Name}, labels...)...)
	}
	for _, state := range slices.DeleteFunc(election.States(), func(s election.State) bool { return s == election.Heartbeat }) {
		send(c.state, one(s.State == state), string(state))
	}
	for _, l := range s.Live() {
		send(c.holder, 1, string(l.Kind), clip(l.Holder))
	}
	primary := s.Primary()
	if s.HolderEnded() {
		send(c.ended, 1, string(primary.Who.Condition))
	}
	if primary.Expires() && !primary.Renewed.IsZero() {
		send(c.renewed, timestamp(primary.Renewed))
	}
	if s.Vacant() && !s.LastLed.IsZero() {
		send(c.lastLed, timestamp(s.LastLed))
	}
	if primary.Expires() && primary.Length() > 0 {
		send(c.duration, primary.Length().Seconds())
	}
	if primary.Counted {
		send(c.transitions, float64(primary.Transitions))
	}
	send(c.handovers, float64(s.Handovers))
	send(c.leaderless, s.Leaderless.Seconds())
}

// send escapes control characters in labels, and also text that is not UTF-8, which
// is all that could make it fail.
func (m metric) send(out chan<- prometheus.Metric, value float64, labels ...string) {
	for i, label := range labels {
		labels[i] = render.Text(label)
	}
	out <- prometheus.MustNewConstMetric(m.desc, m.valueType, value, labels...)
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
