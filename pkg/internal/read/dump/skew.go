package dump

import (
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Renew times are on their writers' clocks, but resource versions give the true
// order of the writes. Where the two disagree, the clock that most writers share
// is taken to be right.

const (
	// rounding is the error of times that count whole seconds.
	rounding = 2 * time.Second
	// groupGap is the longest pause between the writes of one group.
	groupGap = 5 * time.Second
	// minSkew and maxSkew bound what is put down to a wrong clock.
	minSkew, maxSkew = 10 * time.Second, 24 * time.Hour
	// quorum is how many writers have to agree, where the order does not decide.
	quorum = 3
)

// inferStamps tells from the files whether the API server is 1.25 or later.
func inferStamps(snap *snapshot.Snapshot) snapshot.Stamps {
	for _, node := range snap.Nodes {
		if snapshot.StampsOf(node.Version) == snapshot.StampsMove { // No kubelet is newer than its server.
			return snapshot.StampsMove
		}
	}
	votes := 0
	for _, reading := range snap.Locks {
		l := reading.Locks[0]
		if l.Stamp.IsZero() || l.Zoneless || lock.IsPlaceholder(l.Holder) {
			continue
		}
		inTerm := l.Stamp.Sub(snapshot.Latest(l.AcquireTime, l.Object.GetCreationTimestamp().Time)) > rounding
		switch ahead := l.RenewTime.Sub(l.Stamp); {
		case inTerm && ahead.Abs() <= rounding:
			votes++
		case !inTerm && ahead > minSkew:
			votes--
		}
	}
	if votes > 0 {
		return snapshot.StampsMove
	}
	return snapshot.StampsUnknown
}

// group is writes that are close in time, oldest first.
type group struct {
	writes []*write
	// versions are those of its renewals, in order.
	versions []int64
	byServer bool
}

func groupsOf(writes []*write) (groups []*group) {
	slices.SortFunc(writes, func(a, b *write) int { return a.at.Compare(b.at) })
	for i, w := range writes {
		if i == 0 || w.at.Sub(writes[i-1].at) > groupGap {
			groups = append(groups, &group{})
		}
		g := groups[len(groups)-1]
		g.writes, g.byServer = append(g.writes, w), g.byServer || w.byServer
		if w.renewal {
			g.versions = append(g.versions, w.version)
		}
	}
	for _, g := range groups {
		slices.Sort(g.versions)
	}
	return groups
}

func (g *group) first() time.Time { return g.writes[0].at }
func (g *group) last() time.Time  { return g.writes[len(g.writes)-1].at }

// rate returns the cluster's writes per second, and the highest version that it
// rests on. One version is left out, as that object may have been edited since.
func (g *group) rate() (perSecond float64, top int64) {
	span := g.last().Sub(g.first())
	if len(g.versions) < quorum || span < time.Second {
		return 0, g.versions[len(g.versions)/2]
	}
	top = g.versions[len(g.versions)-2]
	return float64(top-g.versions[0]) / span.Seconds(), top
}

// timeOf estimates when a version was written, not after the group's end.
func (g *group) timeOf(version int64) time.Time {
	perSecond, top := g.rate()
	if perSecond == 0 || version == 0 || version >= top {
		return g.last()
	}
	return g.last().Add(-time.Duration(min(float64(top-version)/perSecond, maxSkew.Seconds()) * float64(time.Second)))
}

// showsFast reports whether w, which is dated after g, was written no later.
func (g *group) showsFast(w *write) bool {
	// A cluster's rate of writes varies, but hardly by this factor.
	const slowdown = 10
	if w.version == 0 || g.versions[0] == 0 {
		return false
	}
	perSecond, top := g.rate()
	return float64(w.version-top) < perSecond*w.at.Sub(g.last()).Seconds()/slowdown
}

// findSkew marks the writes whose clocks are wrong. Only those of one batch can
// be compared without versions, or found to be behind.
func findSkew(writes []*write, oneBatch bool) {
	groups := groupsOf(slices.DeleteFunc(writes, func(w *write) bool { return w.at.IsZero() || w.skew != 0 }))
	var most *group
	for _, g := range groups {
		if len(g.versions) > 0 && (most == nil || len(g.versions) >= len(most.versions)) {
			most = g
		}
	}
	for i, g := range groups {
		switch {
		case most == nil || g == most || g.byServer:
		case g.first().After(most.last()) && g.first().Sub(most.last()) <= maxSkew:
			alone := oneBatch && len(g.writes) == 1 && g.writes[0].version == 0 && i == len(groups)-1 && groups[i-1] == most &&
				len(most.versions) >= quorum && g.first().Sub(most.last()) > minSkew
			for _, w := range g.writes {
				if alone || most.showsFast(w) {
					w.skew = w.at.Sub(most.timeOf(w.version))
				}
			}
		case oneBatch && most.versions[0] > 0 && most.first().Sub(g.last()) > minSkew && most.first().Sub(g.last()) <= maxSkew:
			g.markBehind(most)
		}
	}
}

// markBehind marks the renewals of g that were written during the later group.
// One may have been edited, but several with the same lag share a slow clock.
func (g *group) markBehind(most *group) {
	behind := slices.DeleteFunc(slices.Clone(g.writes), func(w *write) bool { return !w.renewal || w.version < most.versions[0] })
	for _, w := range behind {
		if len(behind) > 1 {
			w.skew = w.at.Sub(most.timeOf(w.version))
		} else {
			w.writtenLater = true
		}
	}
}
