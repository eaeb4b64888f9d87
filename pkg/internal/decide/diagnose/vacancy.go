package diagnose

import (
	"fmt"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

const (
	// startupGrace is how long a pod may take to become ready.
	startupGrace = 2 * time.Minute
	// crashLoop is the number of restarts from which a new start gets no more time.
	crashLoop = 3
)

// takeover returns how long it may take to fill a vacancy: one lease duration for
// the lock to expire, another for a standby that has just started, and a margin.
func takeover(v *election.Vacancy) time.Duration {
	term := election.UsualTerm
	if v.Election != nil {
		if term = v.Election.Primary().Length(); v.Election.State == election.Released {
			term = min(max(term, election.UsualTerm), longestWait) // Most electors take a released lock at once.
		}
		if v.Primary().SteerNote() != "" {
			term *= 3 // A steer lasts for less than six lease durations.
		}
	}
	return 2*term + 10*time.Second
}

// vacantFor returns the time since the last write to an existing lock, if known.
func (p *pass) vacantFor(e *election.Election) (time.Duration, bool) {
	l := e.Primary()
	if age, known := l.Age(); known {
		return age, true
	}
	// Older electors erase the times as they release.
	if events := p.PodIndex.Events(e); len(events) > 0 && !l.Now.IsZero() && events[len(events)-1].Says != snapshot.BecameLeader {
		return l.Now.Sub(events[len(events)-1].Last), true
	}
	return 0, false
}

// overdue reports whether a takeover should have happened, as far as the lock
// shows. That must exist.
func (p *pass) overdue(v *election.Vacancy) bool {
	age, known := p.vacantFor(v.Election)
	return known && age > takeover(v)
}

func (p *pass) nowOf(v *election.Vacancy) time.Time {
	if v.Election == nil {
		return p.Snapshot.Now
	}
	return v.Election.Primary().Now
}

// idlePods returns the pods that have had the time to fill a vacancy.
func (p *pass) idlePods(v *election.Vacancy) []*snapshot.Pod {
	return slices.DeleteFunc(slices.Clone(v.Pods), func(pod *snapshot.Pod) bool {
		since := pod.Created
		status := election.ElectorStatus(pod, v.Primary())
		if status.Restarts < crashLoop {
			since = snapshot.Latest(since, status.Started, pod.ReadySince)
		}
		if pod.Unready && !since.IsZero() && status.Restarts < crashLoop {
			since = snapshot.Latest(pod.Created, status.Started).Add(startupGrace)
		}
		return p.Snapshot.Nodes[pod.Node].NotReady() || !since.IsZero() && p.nowOf(v).Sub(since) <= takeover(v)
	})
}

// vacancyEvidence says what the lock looks like, or that there is none.
func (p *pass) vacancyEvidence(v *election.Vacancy) []string {
	if v.Election != nil {
		return []string{lockLine(v.Election.Primary()), restoredLine(v.Election.Primary())}
	}
	expects := fmt.Sprintf("by its flags or defaults, %s uses %s", v.Workload, lockName(v))
	if !p.Snapshot.Covers(snapshot.ResourceOf(v.Kinds[0]), v.Lock.Namespace) {
		return []string{expects + "; whether that exists could not be read"}
	}
	return []string{expects + ", and no such lock exists"}
}

func lockName(v *election.Vacancy) string {
	if v.Lock.Name == "" {
		return "a lock in namespace " + v.Lock.Namespace
	}
	return "the lock " + v.Lock.String()
}

// restoredLine says that a record is older than its object, or returns "".
func restoredLine(l *election.Lock) string {
	const margin = time.Minute // Less could be a clock that is off.
	created := l.Object.GetCreationTimestamp().Time
	if l.Zoneless || l.RenewTime.IsZero() || created.Sub(l.RenewTime) <= margin {
		return ""
	}
	return fmt.Sprintf("its renew time, %s, is before the object was created, %s, so it was probably restored from a backup", moment(l.RenewTime), moment(created))
}
