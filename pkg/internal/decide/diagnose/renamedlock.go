package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

const renamedLock Code = "renamed-lock"

var renamedLockRule = Rule{
	Code: renamedLock, Severity: Error, check: checkRenamedLock,
	Summary: "Two revisions of one workload both lead, each with a different lock",
}

func checkRenamedLock(p *pass) {
	for _, e := range p.onePerWorkload(func(l *election.Lock) bool { return l.Who.Revision != "" && isOnlyLeader(l) }) {
		w := e.Primary().Who.Workload
		revisions := p.revisionsOf(w)
		if len(revisions) < 2 || !p.needAllLocks(w.Namespace) {
			continue
		}
		if older, newer := p.renaming(w, revisions); newer != nil {
			f := p.renamed(w, older, newer)
			if !slices.Contains(p.elections, p.workloadIndex.Election(f.Subject.Key)) {
				f.Subject.Key = election.KeyOf(older.Lock)
			}
			p.report(f)
		}
	}
}

// isOnlyLeader reports whether l is meant to have the only leader of its workload,
// and is not one of a bucket, a revision or a pod.
func isOnlyLeader(l *election.Lock) bool {
	return l.Who.Pod != nil && !l.Who.Pod.Finished() && !l.Product().Sharded &&
		!strings.Contains(l.Name(), l.Who.Revision) && !strings.Contains(l.Name(), l.Who.Pod.Name)
}

// renaming returns the locks before and after a change of name, or nil.
func (p *pass) renaming(w snapshot.WorkloadRef, revisions map[string]revision) (older, newer *election.Lock) {
	held := slices.DeleteFunc(slices.Clone(p.workloadIndex.HeldBy(w)), func(l *election.Lock) bool {
		return !isOnlyLeader(l) || p.electionOf(l).State != election.Held
	})
	for _, newer := range held {
		r := revisions[newer.Who.Revision]
		fresh := createdSince(newer, r)
		// A revision that has taken over an older lock has added the new one to it.
		if fresh && slices.ContainsFunc(held, func(l *election.Lock) bool { return l.Who.Revision == newer.Who.Revision && !createdSince(l, r) }) {
			continue
		}
		for _, older := range held {
			if older.Who.Revision == newer.Who.Revision || revisions[older.Who.Revision].began.After(r.began) {
				continue
			}
			apart, stated := flagsDiffer(older, newer)
			if (apart || !stated && fresh && !createdSince(older, r) && !p.ledBy(older, newer.Who.Revision)) && p.bothLead(older, newer) {
				return older, newer
			}
		}
	}
	return nil, nil
}

// createdSince reports whether l did not exist before the rollout of r.
func createdSince(l *election.Lock, r revision) bool {
	made := l.Object.GetCreationTimestamp().Time
	if made.IsZero() && l.Transitions == 0 {
		made = l.Acquired()
	}
	return !made.IsZero() && !r.began.IsZero() && !made.Before(r.began)
}

// flagsDiffer reports whether flags give each holder its own lock and not the
// other's, and whether flags say anything about it.
func flagsDiffer(a, b *election.Lock) (apart, stated bool) {
	uses := func(holder, l *election.Lock) bool { return election.NamesLock(holder.Who.Pod, l.Key().Key) }
	if uses(a, b) || uses(b, a) {
		return false, true
	}
	apart = uses(a, a) && uses(b, b)
	return apart, apart
}

// ledBy reports whether Events show that a revision has held l.
func (p *pass) ledBy(l *election.Lock, revision string) bool {
	return slices.ContainsFunc(p.PodIndex.FormerLeaders(p.electionOf(l)), func(f election.FormerLeader) bool { return f.Revision == revision })
}

// bothLead reports whether the older lock has been renewed since the newer was taken.
func (p *pass) bothLead(older, newer *election.Lock) bool {
	return !older.Expires() || !older.Renewed.Before(newer.Acquired()) && !p.watch(older).stalled
}

func (p *pass) renamed(w snapshot.WorkloadRef, older, newer *election.Lock) Finding {
	f := Finding{
		Subject: Subject{Key: election.KeyOf(newer.Lock)},
		Message: fmt.Sprintf("Two revisions of %s lead at once: the old one through %s, and the new one through %s.", w, older.Key(), newer.Key()),
		Advice: "Neither sees the other's lock. Finish or undo the rollout, so that only one revision runs. " +
			"Next time, stop the old pods before you rename a lock. To see the rollout:",
		Commands: p.onWorkload(w, "rollout", "status"),
	}
	for _, l := range []*election.Lock{older, newer} {
		f.Evidence = append(f.Evidence, lockLine(l), podLine(l.Who.Pod, l)+", revision "+l.Who.Revision)
	}
	if made := newer.Object.GetCreationTimestamp(); !made.IsZero() {
		f.Evidence = append(f.Evidence, fmt.Sprintf("%s was created %s", newer.Key(), ago(newer.Now, made.Time)))
	}
	if apart, _ := flagsDiffer(older, newer); !apart {
		f.Evidence = append(f.Evidence, "no flag names the locks: if the new revision uses both locks, nothing is wrong")
	}
	return f
}
