package plan

import (
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
)

// Estimate is how long a plan usually takes. A part that does not apply is zero.
type Estimate struct {
	// NoLeader is from the end of the old leader's work to the start of the successor's.
	NoLeader time.Duration
	// SinceRenewal is from the old leader's last renewal instead. That is all that the
	// lock shows, and so what watch reports. If the plan EndsEarly, it is from the release.
	SinceRenewal time.Duration
	// Command is how long yield runs.
	Command time.Duration
	// Longest is the most that NoLeader can be if no pod that is steered to takes the
	// lock, even if yield is killed. It assumes the plan's RetryPeriod.
	Longest time.Duration
}

// timings returns the leader's renew deadline and retry period, and how long its
// standbys usually take to see both a write and its expiry. The lock stores none of
// them, so they come from its flags, or else are in client-go's usual proportion.
func (p *Plan) timings() (deadline, period, notice time.Duration) {
	duration := p.Lock.Length()
	if early := p.Lock.Product().RenewsBeforeExpiry; early > 0 {
		return 0, max(duration-early, 0), 0
	}
	flagOr := func(setting product.Setting, usual time.Duration) time.Duration {
		if d := p.Lock.Elector().Timing(setting); d > 0 && d < duration {
			return d
		}
		return usual
	}
	deadline, period = flagOr(product.RenewDeadline, duration*2/3), flagOr(product.RetryPeriod, duration*2/15)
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
	case p.Releases:
		block, measuring = SteerRefresh(period), 0
		e = Estimate{NoLeader: p.afterRelease(), SinceRenewal: period/2 + p.afterRelease(), Command: time.Second + p.afterRelease()}
	case p.Method == Prefer:
		const round = 5 * time.Second // The API server looks at an election this often.
		e.SinceRenewal, measuring = p.Lock.Length()+round, 0
		e.NoLeader, e.Command = e.SinceRenewal-deadline-period, e.SinceRenewal
	case p.Method == Evict && p.Lock.Expires():
		return Estimate{NoLeader: p.Lock.Length() + notice}
	case p.Method != Fence:
		return e
	case p.Lock.Status == election.LockExpired:
		e.Command, measuring = block+notice, 0
	case p.HoldsSide():
		e.Command = measuring + block + 3*notice
	default:
		e = Estimate{NoLeader: block - deadline + notice, SinceRenewal: period + block + notice, Command: measuring + block + notice}
		if p.Lock.OffersHandover() { // It stops as soon as it sees the placeholder.
			e.NoLeader += deadline
		}
		if deadline == 0 { // Such a successor does not renew at once.
			e.Command += period
		}
		if early := time.Second + period; p.EndsEarly { // The kubelet's report, and a poll.
			e.SinceRenewal, e.Command, e.NoLeader = period, e.Command-e.NoLeader+early, early
		}
	}
	if len(p.Steer) > 0 {
		e.Longest = WithSlack(LongestVacancy(block, period))
	}
	if p.NoWait {
		e.Command = measuring + time.Second
	}
	return e
}

// Time says for how long nobody leads, or returns "" if the plan does not change that.
func (p *Plan) Time() string {
	const askTime = "no leader for as long as the leader needs to stop its work, usually a moment"
	_, _, notice := p.timings()
	switch e := p.Estimate(); {
	case p.Method == Ask && p.Force && p.To == "":
		return askTime + "; about " + roughly(p.FenceLength(p.Lock.Length())+notice) + " if no standby uses pkg/elect"
	case p.Method == Ask:
		return askTime
	case p.Method == Evict && p.Lock.Expires():
		return "no leader for about " + roughly(e.NoLeader) + ", once the pod has stopped"
	case p.Method == Evict:
		return "no leader for up to about 30s, once the pod has stopped"
	case e.SinceRenewal == 0:
		return ""
	case e.Longest > 0:
		return "no leader for about " + roughly(e.NoLeader) + " (at most " + roughly(e.Longest) + ")"
	default:
		return "no leader for about " + roughly(e.NoLeader)
	}
}

// afterRelease is from an exit to a successor: the kubelet's report, and a standby's poll.
func (p *Plan) afterRelease() time.Duration { return time.Second + p.RetryPeriod()/2 }

func roughly(d time.Duration) string { return election.Span(max(d.Round(time.Second), time.Second)) }
