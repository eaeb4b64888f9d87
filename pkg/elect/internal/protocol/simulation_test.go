package protocol

import (
	"flag"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

var histories = flag.Uint64("histories", 2000, "number of histories to simulate")

// bug is a defect to plant. The zero value is none.
type bug struct {
	// mutate corrupts the machine before each step.
	mutate      func(m *Machine, now time.Time)
	blindWrites bool
}

// simulate runs the history of one seed: three replicas under faults, then a time
// without faults in which one of them has to lead.
func simulate(seed uint64, planted bug) (tally, error) {
	w := &world{Rand: rand.New(rand.NewPCG(seed, 0)), bug: planted, faultsEnd: 12 * time.Second, requested: map[string]time.Duration{}}
	w.timings = []Timings{
		{LeaseDuration: 3 * time.Second, RenewDeadline: 1800 * time.Millisecond, RetryPeriod: 700 * time.Millisecond, DrainTimeout: 3 * time.Second},
		{LeaseDuration: 4 * time.Second, RenewDeadline: 2 * time.Second, RetryPeriod: time.Second, DrainTimeout: time.Second},
	}[w.IntN(2)]
	if err := w.timings.Validate(); err != nil {
		return tally{}, err
	}

	lease, legacy, dual := []slot{leaseSlot}, []slot{configMapSlot}, []slot{configMapSlot, leaseSlot}
	fleet := [][3][]slot{
		{lease, lease, lease}, {lease, lease, lease}, {lease, dual, dual}, {lease, lease, dual},
		{dual, dual, dual}, {legacy, legacy, dual}, {legacy, dual, dual},
	}[w.IntN(7)]
	for i, slots := range fleet {
		w.after(w.upTo(50*time.Millisecond), func() { w.startNode(string(rune('a'+i)), slots) })
	}
	clientGo := fleet[0][len(fleet[0])-1] == leaseSlot && w.IntN(3) == 0
	if clientGo {
		w.runClientGo()
	}
	for range 2 + w.IntN(8) {
		w.after(w.upTo(w.faultsEnd), func() { w.disturb(!clientGo) })
	}

	w.runUntil(w.faultsEnd, func() bool { return false })
	led := func() bool {
		for _, n := range w.nodes {
			if n.working && !n.stopping && n.machine.term.ValidUntil.Sub(n.now()) > w.timings.RenewDeadline-(w.now-w.faultsEnd) {
				return true // In a term that was renewed after the last fault.
			}
		}
		return false
	}
	if w.runUntil(w.faultsEnd+6*w.timings.LeaseDuration, led); !led() {
		w.fail("nobody leads, long after the last fault")
	}
	return w.tally, w.violation
}

func TestTermsNeverOverlapAndSomeoneLeadsAgain(t *testing.T) {
	t.Parallel()
	var sum tally
	for seed := range *histories {
		got, err := simulate(seed, bug{})
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		sum = tally{sum.terms + got.terms, sum.handovers + got.handovers, sum.losses + got.losses, sum.overruns + got.overruns, sum.clientGoTerms + got.clientGoTerms}
	}
	t.Logf("%d histories: %+v", *histories, sum)
	if least := int(*histories / 20); min(sum.handovers, sum.losses, sum.overruns, sum.clientGoTerms) < least {
		t.Errorf("some kind of event happened fewer than %d times", least)
	}
}

func TestSimulationCatchesPlantedBugs(t *testing.T) {
	t.Parallel()
	eachObject := func(corrupt func(m *Machine, p *objectState, now time.Time)) bug {
		return bug{mutate: func(m *Machine, now time.Time) {
			for _, p := range m.objects {
				corrupt(m, p, now)
			}
		}}
	}
	freeIf := func(trusted func(m *Machine, p *objectState) bool) bug {
		return eachObject(func(m *Machine, p *objectState, now time.Time) {
			if trusted(m, p) {
				p.freeAt = now
			}
		})
	}
	for name, tc := range map[string]struct {
		bug  bug
		want string
	}{
		"writes are not compare-and-swap":   {bug{blindWrites: true}, "two leaders"},
		"a deleted lock is taken at once":   {freeIf(func(_ *Machine, p *objectState) bool { return p.Status == Absent }), "two leaders"},
		"a blanked lock is taken at once":   {freeIf(func(_ *Machine, p *objectState) bool { return p.Status == Blanked }), "two leaders"},
		"being named counts as being given": {freeIf(func(m *Machine, p *objectState) bool { return p.Holder == m.config.Identity }), "two leaders"},
		"the lock is given up before the work returns": {bug{mutate: func(m *Machine, now time.Time) {
			if m.phase == Draining {
				m.Stopped(now)
			}
		}}, "two leaders"},
		"client-go's whole seconds are forgotten": {bug{mutate: func(m *Machine, _ time.Time) {
			m.term.SafeUntil = m.term.ValidUntil.Add(m.config.LeaseDuration - m.config.RenewDeadline)
		}}, "two leaders"},
		"a conflict is not followed by a read": {eachObject(func(_ *Machine, p *objectState, _ time.Time) {
			p.stale, p.probeAt = p.Status == 0, time.Time{}
		}), "nobody leads"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for seed := range uint64(2000) {
				if _, err := simulate(seed, tc.bug); err != nil && strings.Contains(err.Error(), tc.want) {
					t.Logf("seed %d: %v", seed, err)
					return
				}
			}
			t.Errorf("no history ended in %q", tc.want)
		})
	}
}
