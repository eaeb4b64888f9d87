package plan

import (
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
)

// Estimate is how long a plan usually takes. A part that does not apply is zero.
type Estimate struct {
	// NoWork is from the end of the old leader's work to the start of the successor's.
	NoWork time.Duration
	// Leaderless is from the old leader's last renewal instead. That is all that the
	// lock shows, and so what watch reports. If the plan EndsEarly, it is from the release.
	Leaderless time.Duration
	// Command is how long yield runs.
	Command time.Duration
	// DeadTarget is the most that NoWork can be if no pod that is steered to takes the
	// lock, even if yield is killed. It depends on the retry period: see ReviseDeadTarget.
	DeadTarget time.Duration
}

// timings returns the leader's renew deadline and retry period, and how long its
// standbys usually take to see both a write and its expiry. The lock stores none of
// them, so they come from its flags, or else are in client-go's usual proportion.
func (p *Plan) timings() (deadline, period, notice time.Duration) {
	duration := p.Lock.Length()
	if early := p.Lock.Product().RenewsBeforeExpiry; early > 0 {
		return 0, max(duration-early, 0), 0
	}
	deadline, period = duration*2/3, duration*2/15
	if pod := p.Leader().Pod; pod != nil {
		for _, f := range election.Elector(pod, p.Lock).Flags {
			switch d, err := time.ParseDuration(f.Value); {
			case err != nil || d <= 0 || d >= duration:
			case strings.HasSuffix(f.Name, "renew-deadline"):
				deadline = d
			case strings.HasSuffix(f.Name, "retry-period"):
				period = d
			}
		}
	}
	return deadline, period, period * 3 / 2
}

// RetryPeriod is the leader's, as far as it is known without watching it.
func (p *Plan) RetryPeriod() time.Duration {
	_, period, _ := p.timings()
	return period
}

// Estimate is zero where the time depends on how fast the leader's program stops.
func (p *Plan) Estimate() (e Estimate) {
	deadline, period, notice := p.timings()
	block, measuring := p.FenceLength(p.Lock.Length()), 3*period
	switch {
	case p.Method == Prefer:
		const round = 5 * time.Second // The API server looks at an election this often.
		e.Leaderless, measuring = p.Lock.Length()+round, 0
		e.NoWork, e.Command = e.Leaderless-deadline-period, e.Leaderless
	case p.Method != Fence:
		return e
	case p.Lock.Status == election.LockExpired:
		e.Command, measuring = block+notice, 0
	case p.HoldsSide():
		e.Command = measuring + block + 3*notice
	default:
		e = Estimate{NoWork: block - deadline + notice, Leaderless: period + block + notice, Command: measuring + block + notice}
		if deadline == 0 { // Such a successor does not renew at once.
			e.Command += period
		}
		if early := time.Second + period; p.EndsEarly { // The kubelet's report, and a poll.
			e.Leaderless, e.Command, e.NoWork = period, e.Command-e.NoWork+early, early
		}
	}
	if len(p.Steer) > 0 {
		e.DeadTarget = max(withSlack(longestVacancy(block, period)), p.measuredDeadTarget)
	}
	if p.NoWait {
		e.Command = measuring + time.Second
	}
	return e
}

// Times says, in a few lines, how long nobody leads and how long the command takes.
func (p *Plan) Times() (lines []string) {
	span := func(d time.Duration) string { return election.Span(max(d.Round(time.Second), time.Second)) }
	switch _, _, notice := p.timings(); {
	case p.Method == Ask:
		return []string{"a moment without a working leader", "this command takes as long as the leader needs to stop its work"}
	case p.Method == Evict && p.Lock.Expires():
		return []string{"about " + span(p.Lock.Length()+notice) + " without a working leader, once the pod has stopped", "this command takes the same time, plus the time that the pod needs to stop"}
	case p.Method == Evict:
		return []string{"usually under 30s without a working leader, once the pod has stopped", "this command takes the same time, plus the time that the pod needs to stop"}
	}
	e := p.Estimate()
	from := "the last renewal"
	if p.EndsEarly {
		from = "the end of the block"
	}
	if e.Leaderless > 0 {
		lines = []string{
			"about " + span(e.NoWork) + " without a working leader",
			`watch will show "no leader" for about ` + span(e.Leaderless) + ", because it counts from " + from,
		}
	}
	lines = append(lines, "this command takes about "+span(e.Command))
	if e.DeadTarget > 0 {
		lines = append(lines, "if no chosen pod takes the lock, any pod may, after up to "+span(e.DeadTarget)+" without a working leader"+
			" (for a retry period of "+election.FineSpan(p.RetryPeriod())+")")
	}
	return lines
}
