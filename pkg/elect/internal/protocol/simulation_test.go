package protocol

import (
	"flag"
	"slices"
	"strings"
	"testing"
	"time"
)

var histories = flag.Uint64("histories", 1000, "number of histories to simulate")

// bug is a defect to plant. The zero value is none.
type bug struct {
	// mutate corrupts the machine before each step.
	mutate      func(m *Machine, now time.Time)
	blindWrites bool
}

// simulate runs the history of one seed: three replicas under faults, then a time
// in which one of them has to lead, although up to two may stay slow.
func simulate(seed uint64, planted bug) (tally, error) {
	w := newWorld(seed)
	w.bug, w.faultsEnd, w.restartsFast = planted, 12*time.Second, w.IntN(2) == 0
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
	if w.IntN(8) == 0 {
		w.admit = dropAnnotations
	}
	for range 2 + w.IntN(8) {
		w.after(w.upTo(w.faultsEnd), func() { w.disturb(!clientGo) })
	}
	for _, i := range w.Perm(3)[:max(0, w.IntN(5)-2)] {
		w.after(w.upTo(w.faultsEnd), func() { w.slow[string(rune('a'+i))] = w.randomSlowness() })
	}

	w.runFor(w.faultsEnd)
	w.awaitLeader(time.Duration(6+4*len(w.slow)) * w.timings.LeaseDuration)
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
		sum = sum.plus(got)
	}
	t.Logf("%d histories: %+v", *histories, sum)
	if least := int(*histories / 20); min(sum.handovers, sum.losses, sum.overruns, sum.clientGoTerms, sum.stepsAside, sum.deadReleased) < least {
		t.Errorf("some kind of event happened fewer than %d times", least)
	}
}

// Each of these rare histories once ended with two leaders or none.
func TestRareHistories(t *testing.T) {
	t.Parallel()
	for _, seed := range []uint64{2656, 3008, 5459, 7546, 16355, 17945, 18881, 21650, 22182, 22638, 34512} {
		if _, err := simulate(seed, bug{}); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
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
		"a dead predecessor's name is enough": {freeIf(func(m *Machine, p *objectState) bool {
			return slices.Contains(m.config.Predecessors, p.Holder)
		}), "two leaders"},
		"the label is not written": {bug{mutate: func(m *Machine, _ time.Time) {
			for _, p := range m.objects {
				if p.Object != nil {
					delete(p.Object.GetLabels(), heldLabel)
				}
			}
		}}, "two leaders"},
		"a slow replica never steps aside": {eachObject(func(_ *Machine, p *objectState, _ time.Time) {
			p.claimedAt = time.Time{}
		}), "nobody leads"},
		"an edit's duration is remembered": {eachObject(func(_ *Machine, p *objectState, _ time.Time) {
			p.holderDuration = max(p.holderDuration, p.Duration)
		}), "nobody leads"},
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
