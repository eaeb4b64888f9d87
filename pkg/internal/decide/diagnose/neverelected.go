package diagnose

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

func checkNeverElected(p *pass) {
	// told has the locks that a finding about a workload stands for.
	told := sets.New[snapshot.Key]()
	for _, v := range p.vacancies {
		if v.Election == nil && p.checkLockless(v) {
			told.Insert(v.Lock)
			for _, r := range p.runsOf(v) {
				told.Insert(r.Lock)
			}
		}
	}
	for _, key := range p.logged {
		if !told.Has(key) {
			p.checkAttempts(key, nil)
		}
	}
	for _, e := range p.elections {
		p.checkAttempts(e.Key, e)
	}
}

// checkLockless reports a workload whose lock does not exist, and returns whether it did.
func (p *pass) checkLockless(v *election.Vacancy) bool {
	runs, pods := p.runsOf(v), p.idlePods(v)
	message := fmt.Sprintf("Nobody leads: the pods run with the election switched on, but have not created %s.", lockName(v))
	switch i := slices.IndexFunc(runs, (*electorlog.Run).OnlyFailed); {
	case len(v.Pods) == 0:
		return false
	case i >= 0 && runs[i].Lock.Name != "":
		if p.workloadIndex.Election(runs[i].Lock) != nil {
			return false
		}
		pods, message = v.Pods, fmt.Sprintf("Nobody leads: the pods try to take %s, and every attempt fails.", Subject{Key: runs[i].Lock})
	case len(pods) == 0 || !v.Certain || !p.lockIsMissing(v, runs):
		return false
	}
	p.report(p.idleFinding(v, pods, message))
	return true
}

// lockIsMissing reports whether the lock would have been read if it existed.
func (p *pass) lockIsMissing(v *election.Vacancy, runs []*electorlog.Run) bool {
	if slices.ContainsFunc(runs, func(r *electorlog.Run) bool {
		return r.Lock != v.Lock && (r.Led || p.workloadIndex.Election(r.Lock) != nil)
	}) {
		return false // It elects through another lock than its flags suggest.
	}
	kinds, namespace := v.Kinds, v.Lock.Namespace
	if !v.KindsKnown && len(p.Question.Refs) == 0 {
		kinds = []lock.Kind{lock.Lease, lock.ConfigMap}
	}
	if v.Lock.Name == "" {
		namespace = "" // Its code may put it anywhere.
	}
	if slices.ContainsFunc(kinds, func(kind lock.Kind) bool { return !p.need(snapshot.ResourceOf(kind), namespace) }) {
		return false
	}
	if v.Lock.Name != "" && len(p.Question.Refs) > 0 {
		return true
	}
	if e := p.workloadIndex.PossibleLock(v); e != nil {
		p.leaveOpen("%s has its election switched on, and holds no lock unless that is %s", workloadSubject(v.Workload), e.Key)
		return false
	}
	return true
}

// checkAttempts reports a lock for which a log shows only failed attempts. e is nil if
// the lock was not read.
func (p *pass) checkAttempts(key snapshot.Key, e *election.Election) {
	runs := history.LastRuns(p.past.Runs(key))
	i := slices.IndexFunc(runs, func(r *electorlog.Run) bool { return r.OnlyFailed() && !p.overtaken(r, e) })
	if i < 0 {
		return
	}
	r, f := runs[i], Finding{Subject: Subject{Key: key}, Message: "This replica cannot lead: its log shows only failed attempts to take the lock."}
	if r.Pod.Name != "" {
		f.Message = fmt.Sprintf("Pod %s cannot lead: its log shows only failed attempts to take the lock.", r.Pod.Name)
	}
	if e != nil {
		f.Evidence = []string{lockLine(e.Primary())}
	}
	if e != nil && e.State == election.Held || slices.ContainsFunc(runs, func(other *electorlog.Run) bool {
		return other.Led && !other.Lost && other.Until.After(r.FirstFailure)
	}) {
		f.Severity, f.Message = Warning, f.Message+" Another replica leads."
	}
	p.setCauseOfRun(&f, r)
	p.report(f)
}

// overtaken reports whether the lock shows that the failures in a log have ended.
func (p *pass) overtaken(r *electorlog.Run, e *election.Election) bool {
	if e == nil || e.State != election.Held {
		return false
	}
	l := e.Primary()
	return l.Acquired().After(r.LastFailure) || r.Pod.Name != "" && r.Pod.Name == l.Who.PodKey.Name || !r.Cause.Lasting() && l.Now.Sub(r.LastFailure) > recently
}
