package diagnose

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/failover"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

// pass is what a rule sees, and where it reports. Each rule gets a copy.
type pass struct {
	*election.Answer
	Options
	workloadIndex *election.WorkloadIndex
	// elections has those that were asked about, without heartbeats.
	elections []*election.Election
	workloads []snapshot.WorkloadRef
	vacancies []*election.Vacancy
	past      *history.Past
	// logged has the locks that were asked about, and of which only logs tell.
	logged []snapshot.Key
	// stories are those of elections that may show a loss, and then of logged.
	stories []*history.Story

	// onlyTemplates is set in an audit of workloads of which nothing is known to run.
	onlyTemplates bool
	open          *openQuestions

	rule     Rule
	findings []Finding
	doubts   []*election.Lock
}

func newPass(answer *election.Answer, options Options) *pass {
	p := &pass{Answer: answer, Options: options, workloadIndex: answer.Workloads(), past: history.NewPast(answer)}
	p.open = &openQuestions{byCause: map[snapshot.Gap]*Unchecked{}}
	p.elections = slices.DeleteFunc(slices.Clone(answer.Elections), func(e *election.Election) bool { return e.State == election.Heartbeat })
	p.workloads = p.workloadIndex.WorkloadsOf(p.Question.Refs, p.Question.Namespace)
	// A lock that looks expired only by its holder's clock is not vacant.
	p.vacancies = slices.DeleteFunc(slices.Clone(answer.Vacancies()), func(v *election.Vacancy) bool {
		return v.Election != nil && v.Election.Primary().Source == election.SourceHolder && p.watch(v.Election.Primary()).renewed
	})
	p.logged = slices.DeleteFunc(slices.Clone(p.past.LoggedLocks()), func(key snapshot.Key) bool {
		return p.workloadIndex.Election(key) != nil || !p.asksAbout(key)
	})
	if options.Audit != nil { // Its rules need no stories.
		p.onlyTemplates = failover.OnlyTemplates(answer.Snapshot)
		return p
	}
	for _, e := range p.elections {
		if p.past.MayShowLoss(e) {
			p.stories = append(p.stories, p.past.Story(e))
		}
	}
	p.stories = append(p.stories, p.past.Lockless(func(key snapshot.Key) bool { return slices.Contains(p.logged, key) })...)
	return p
}

// asksAbout reports whether the question covers a lock that a log names: by its name, or
// by the pod that wrote the log.
func (p *pass) asksAbout(key snapshot.Key) bool {
	q := p.Question
	inScope := q.Namespace == "" || key.Namespace == "" || key.Namespace == q.Namespace
	named := slices.ContainsFunc(q.Refs, func(ref election.Ref) bool { return ref.WorkloadKind == "" && ref.Name == key.Name })
	if named || len(q.Refs) == 0 && inScope {
		return inScope
	}
	return slices.ContainsFunc(p.past.Runs(key), func(r *electorlog.Run) bool {
		pod := p.past.PodOf(key, r)
		if pod == nil {
			return false
		}
		w, _ := p.PodIndex.WorkloadOf(pod)
		return slices.Contains(p.workloads, w)
	})
}

// lastRuns returns the last run of each replica that logged about a lock.
func (p *pass) lastRuns(key snapshot.Key) []*electorlog.Run {
	return electorlog.LastRuns(p.past.Runs(key))
}

func (p *pass) electionOf(l *election.Lock) *election.Election {
	return p.workloadIndex.Election(election.KeyOf(l.Lock))
}

// report adds a finding of the current rule, by default at the rule's severity.
func (p *pass) report(f Finding) {
	f.Code, f.includes, f.Severity = p.rule.Code, p.rule.includes, cmp.Or(f.Severity, p.rule.Severity)
	f.Evidence = slices.DeleteFunc(f.Evidence, func(text string) bool { return text == "" })
	p.findings = append(p.findings, f)
}

// doubt asks for l to be watched, if that is possible, has not been done, and the rule is not ignored.
func (p *pass) doubt(l *election.Lock) {
	if p.Snapshot.Live && p.Earlier == nil && !p.ignores(p.rule.Code) {
		p.doubts = append(p.doubts, l)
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

// onePerWorkload returns the elections that have a leader whose lock passes keep, and
// of those of one workload only the first.
func (p *pass) onePerWorkload(keep func(*election.Lock) bool) (elections []*election.Election) {
	seen := sets.New(snapshot.WorkloadRef{})
	for e, l := range p.leaders {
		if !seen.Has(l.Who.Workload) && keep(l) {
			seen.Insert(l.Who.Workload)
			elections = append(elections, e)
		}
	}
	return elections
}

func subjectOf(e *election.Election) Subject { return Subject{Key: e.Key} }

func workloadSubject(w snapshot.WorkloadRef) Subject {
	return Subject{Key: snapshot.Key{Namespace: w.Namespace, Name: w.Name}, WorkloadKind: w.Kind}
}

// NewSubject returns that of the findings about e or, if that is nil, about w.
func NewSubject(e *election.Election, w snapshot.WorkloadRef) Subject {
	if e == nil {
		return workloadSubject(w)
	}
	return subjectOf(e)
}

func vacancySubject(v *election.Vacancy) Subject { return NewSubject(v.Election, v.Workload) }
