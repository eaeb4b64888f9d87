package diagnose

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

const neverElected Code = "never-elected"

var neverElectedRule = Rule{
	Code: neverElected, Severity: Error, check: checkNeverElected,
	Summary: "A workload has its election switched on and no lock, or its log shows only failed attempts from its start",
}

func checkNeverElected(p *pass) {
	// told has the locks that a finding about a workload stands for.
	told := sets.New[snapshot.Key]()
	for _, v := range p.vacancies {
		if v.Election == nil && !p.hadLeader(v) && p.checkLockless(v) {
			told.Insert(v.Lock)
			for _, r := range p.runsOf(v) {
				told.Insert(r.Lock)
			}
		}
	}
	for _, key := range p.logged {
		if r := p.neverElectedRun(key); r != nil && !told.Has(key) {
			p.report(p.attemptsFinding(key, r))
		}
	}
}

// hadLeader reports whether a log shows that the lock which a workload lacks was once held.
func (p *pass) hadLeader(v *election.Vacancy) bool {
	return v.Lock.Name != "" && slices.ContainsFunc(p.past.Runs(v.Lock), func(r *electorlog.Run) bool { return r.Led })
}

// checkLockless reports a workload whose lock does not exist, and returns whether it did.
func (p *pass) checkLockless(v *election.Vacancy) bool {
	runs, pods := p.runsOf(v), p.idlePods(v)
	message := fmt.Sprintf("Nobody leads: the pods run with the election switched on, but have not created %s.", lockName(v))
	// The lock does not exist, so the start of the log need not be there.
	i := slices.IndexFunc(runs, func(r *electorlog.Run) bool { return r.OnlyFailed() || r.Failing() && !r.Led && r.Cause.Lasting() })
	switch {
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

// neverElectedRun returns a run that shows only failed attempts from its start, for a lock
// that was not read and of which no log shows a leader. Otherwise it returns nil.
func (p *pass) neverElectedRun(key snapshot.Key) *electorlog.Run {
	if slices.ContainsFunc(p.past.Runs(key), func(r *electorlog.Run) bool { return key.Name != "" && (r.Led || r.Holder != "") }) {
		return nil
	}
	for _, r := range p.failingRuns(key, nil) {
		if r.OnlyFailed() && !serverWasStarting(r) {
			return r
		}
	}
	return nil
}

func (p *pass) attemptsFinding(key snapshot.Key, r *electorlog.Run) Finding {
	f := Finding{Subject: Subject{Key: key}, Message: replicaName(r) + " cannot lead: its log shows only failed attempts to take the lock."}
	if r.Cause == electorlog.InvalidConfig {
		f.Message = replicaName(r) + " cannot lead: the settings of its election are not valid."
	}
	p.setCauseOfRun(&f, r)
	return f
}
