package dump

import (
	"cmp"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

const (
	// together is how close renewals are if they show the same moment. Kubelets
	// renew every 10 seconds.
	together = 15 * time.Second
	// slowRequest is how much older than its write a renew time may be.
	slowRequest = 5 * time.Second
	// day is more than a wrong clock or a slow collection explains.
	day = 24 * time.Hour
)

// write is the last write to an object.
type write struct {
	// at is by the writer's clock, unless byServer is set. stamp is the time in
	// managedFields.
	at, stamp time.Time
	byServer  bool
	// version is the resourceVersion; 0 if not known.
	version int64

	// batch is the one that has the renewal.
	batch *batch
	// writer is the same for renewals that would stop together. It is empty if
	// nobody holds the lock.
	writer string
	// term is how long the renewal lasts, and at least together.
	term time.Duration

	// proves is the time that had come when it was written: at, unless another clock
	// disagrees.
	proves time.Time
	// follows is the latest time of the renewals that were written before it.
	follows time.Time
}

func (b *batch) renewalOf(l lock.Lock) *write {
	known := product.Of(l)
	w := &write{
		batch: b, at: l.RenewTime, stamp: l.Stamp, version: parseVersion(l.Object.GetResourceVersion()),
		writer: election.Host(l.Holder), term: max(cmp.Or(l.Duration, known.DefaultDuration), together) + election.Truncation,
	}
	if l.Holder != "" && (l.Format == lock.FormatHeartbeat || known.ControlPlane) { // These share their host with other processes.
		w.writer = string(l.Format) + " " + l.Holder
	}
	if l.Zoneless || !l.Stamp.IsZero() && l.RenewTime.Sub(l.Stamp) <= election.Truncation {
		w.at, w.byServer = l.Stamp, true
	}
	return w
}

func byTime(a, b *write) int    { return a.at.Compare(b.at) }
func byVersion(a, b *write) int { return cmp.Compare(a.version, b.version) }

// accompanied returns the renewals that have another writer's within their term.
func accompanied(renewals []*write) map[*write]bool {
	held := slices.DeleteFunc(slices.Clone(renewals), func(w *write) bool { return w.writer == "" })
	slices.SortFunc(held, byTime)
	found := map[*write]bool{}
	for range 2 { // Forwards, then backwards.
		var other *write
		for i, w := range held {
			if i > 0 && held[i-1].writer != w.writer {
				other = held[i-1]
			}
			if other != nil && w.at.Sub(other.at).Abs() <= w.term {
				found[w] = true
			}
		}
		slices.Reverse(held)
	}
	return found
}

// compareClocks sets what each write proves. Times are on their writers' clocks,
// but resource versions give the true order. Where a later renewal has an earlier
// time, only the slower clock is proof.
func compareClocks(renewals, others []*write, inCompany map[*write]bool) {
	all := slices.Concat(others, renewals)
	var newest time.Time
	for _, w := range all {
		w.proves, newest = w.at, snapshot.Latest(newest, w.at)
	}
	ordered := slices.DeleteFunc(slices.Clone(all), func(w *write) bool { return w.version == 0 })
	slices.SortStableFunc(ordered, func(a, b *write) int { return cmp.Or(byVersion(a, b), byTime(a, b)) })

	var ahead []*write
	slowest := newest
	for _, w := range slices.Backward(ordered) {
		if !w.byServer && w.at.Sub(slowest) > slowRequest {
			w.proves = slowest
			if w.writer != "" {
				ahead = append(ahead, w)
			}
		}
		// A lock that is alone and days old was edited, not renewed.
		if w.writer != "" && (inCompany[w] || newest.Sub(w.at) <= day) {
			slowest = snapshot.Earliest(slowest, w.at)
		}
	}
	var latest time.Time
	for _, w := range ordered {
		if w.follows = latest; w.writer != "" {
			latest = snapshot.Latest(latest, w.at)
		}
	}

	// The last writes by a clock have no later ones to contradict them.
	slices.SortFunc(ahead, byTime)
	for _, w := range all {
		i, _ := slices.BinarySearchFunc(ahead, w.at.Add(-together), func(a *write, t time.Time) int { return a.at.Compare(t) })
		if !w.byServer && w.proves.Equal(w.at) && i < len(ahead) && ahead[i].at.Sub(w.at) <= together {
			w.proves = w.at.Add(ahead[i].proves.Sub(ahead[i].at))
		}
	}
}
