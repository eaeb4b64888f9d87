package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/survey"
)

// The reasons why a resource was not read, where that was no failure.
const (
	// NotRead says that the survey did not go deep enough.
	NotRead = "not read"
	// NotDumped says that the kind does not occur in the files.
	NotDumped = "not in the files"
)

// pass is what a rule sees, and where it reports.
type pass struct {
	*survey.Answer
	Options
	roster *election.Roster
	// elections has those that were asked about, without heartbeats.
	elections []*election.Election
	workloads []snapshot.WorkloadRef
	vacancies []*election.Vacancy
	// before is the roster of Earlier, or nil.
	before *election.Roster

	rule      Rule
	findings  []Finding
	unchecked []*Unchecked
	open      map[openQuestion]*Unchecked
	doubts    []doubt
}

type openQuestion struct {
	snapshot.Scope
	reason string
}

type doubt struct {
	code Code
	lock *election.Lock
}

func newPass(answer *survey.Answer, options Options) *pass {
	p := &pass{Answer: answer, Options: options, roster: answer.Roster(), open: map[openQuestion]*Unchecked{}}
	if options.Earlier != nil {
		p.before = options.Earlier.Roster()
	}
	p.elections = slices.DeleteFunc(slices.Clone(answer.Elections), func(e *election.Election) bool { return e.State == election.Heartbeat })
	refs := options.Question.Refs
	p.workloads = p.roster.WorkloadsOf(refs, options.Question.Namespace)
	// A lock that looks expired only by its holder's clock is not vacant.
	p.vacancies = slices.DeleteFunc(p.roster.Vacancies(p.elections, p.workloads, len(refs) > 0), func(v *election.Vacancy) bool {
		return v.Election != nil && v.Election.Primary().Source == election.SourceHolder && p.watch(v.Election.Primary()).renewed
	})
	return p
}

// report adds a finding of the current rule, by default at the rule's severity.
func (p *pass) report(f Finding) {
	f.Code, f.Severity = p.rule.Code, cmp.Or(f.Severity, p.rule.Severity)
	f.Evidence = slices.DeleteFunc(f.Evidence, func(text string) bool { return text == "" })
	p.findings = append(p.findings, f)
}

// doubt asks for l to be watched, if that is possible and has not been done.
func (p *pass) doubt(l *election.Lock) {
	if p.live() && p.Earlier == nil {
		p.doubts = append(p.doubts, doubt{p.rule.Code, l})
	}
}

func (p *pass) live() bool {
	return p.Snapshot.Clock == snapshot.ServerClock || p.Snapshot.Clock == snapshot.LocalClock
}

// need reports whether r was read in namespace, and notes it if not.
func (p *pass) need(r snapshot.Resource, namespace string) bool {
	if p.Snapshot.Covers(r, namespace) {
		return true
	}
	p.lack(r, namespace)
	return false
}

// lack notes that the current rule went without r.
func (p *pass) lack(r snapshot.Resource, namespace string) {
	question := openQuestion{snapshot.Scope{Resource: r}, NotDumped}
	if gap, failed := p.gap(r, namespace); failed {
		question = openQuestion{gap.Scope, gap.Reason}
	} else if p.live() || p.Snapshot.Clock == snapshot.SnapshotClock {
		question.reason = NotRead
	}
	p.note(question)
}

func (p *pass) gap(r snapshot.Resource, namespace string) (gap snapshot.Gap, found bool) {
	for _, g := range p.Snapshot.Gaps {
		if g.Resource == r && (g.Namespace == namespace || g.Namespace == "" && !found) {
			gap, found = g, true
		}
	}
	return gap, found
}

// needHolder reports whether the holder of l could be looked for among pods.
func (p *pass) needHolder(l *election.Lock) bool {
	if l.Who.Pod != nil && !l.Who.Pod.Brief {
		return true
	}
	return p.need(snapshot.Pods, l.Key().Namespace) && l.Who.Pod == nil
}

// needNode notes it if the health of a pod's node is not known.
func (p *pass) needNode(pod *snapshot.Pod) {
	if node := p.Snapshot.Nodes[pod.Node]; pod.Node != "" && (node == nil || node.Ready == "") {
		// A cluster is asked for just the nodes that matter, so there only a gap counts.
		if _, failed := p.gap(snapshot.Nodes, ""); failed || !p.live() && !p.Snapshot.Covers(snapshot.Nodes, "") {
			p.lack(snapshot.Nodes, "")
		}
	}
}

// needAllLocks reports whether a workload's other locks in namespace would be known.
func (p *pass) needAllLocks(namespace string) bool {
	// Files without Leases may well be of a cluster whose electors have none.
	if p.HasAllLocks(namespace) || !p.live() {
		return true
	}
	p.lack(snapshot.Leases, namespace)
	return false
}

// leaveOpen notes, in a sentence, why the current rule can say nothing of subject.
func (p *pass) leaveOpen(subject Subject, format string, args ...any) {
	p.note(openQuestion{snapshot.Scope{Namespace: subject.Namespace}, subject.String() + ": " + fmt.Sprintf(format, args...)})
}

func (p *pass) note(question openQuestion) {
	u := p.open[question]
	if u == nil {
		u = &Unchecked{Resource: question.Resource, Namespace: question.Namespace, Reason: question.reason}
		p.open[question], p.unchecked = u, append(p.unchecked, u)
	}
	if !slices.Contains(u.Codes, p.rule.Code) {
		u.Codes = append(u.Codes, p.rule.Code)
	}
}

// leaders yields the elections that have one leader, with its lock, if that could
// be looked for among pods.
func (p *pass) leaders(yield func(*election.Election, *election.Lock) bool) {
	for _, e := range p.elections {
		if e.State == election.Held && p.needHolder(e.Primary()) && !yield(e, e.Primary()) {
			return
		}
	}
}

func subjectOf(e *election.Election) Subject { return Subject{Key: e.Key} }

func workloadSubject(w snapshot.WorkloadRef) Subject {
	return Subject{Key: snapshot.Key{Namespace: w.Namespace, Name: w.Name}, WorkloadKind: w.Kind}
}

func vacancySubject(v *election.Vacancy) Subject {
	if v.Election == nil {
		return workloadSubject(v.Workload)
	}
	return subjectOf(v.Election)
}
