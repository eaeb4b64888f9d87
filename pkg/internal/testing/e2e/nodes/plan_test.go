//go:build nodes

package nodes

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/e2e/nodes/truth"
)

// waveSize is how many scenes two cores can play side by side.
const waveSize = 16

// mostApart is the longest time between the two faults of a pair.
const mostApart = 10 * time.Second

func libraries() []string { return []string{"client-go", "controller-runtime", "elect"} }

// step is a fault at a time, counted from the start of its wave.
type step struct {
	fault
	at, lasts time.Duration
}

// scene is an election and what is done to it.
type scene struct {
	workload
	steps []step
	seed  uint64
}

func (s scene) String() string {
	var names []string
	for _, step := range s.steps {
		names = append(names, string(step.name))
	}
	return s.library + ":" + strings.Join(names, "+")
}

// wave is scenes that are played side by side. Its own steps hit the whole
// cluster, and so are among the steps of each scene.
type wave struct {
	steps  []step
	scenes []scene
}

// planner makes the same waves for the same seed.
type planner struct{ random *rand.Rand }

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// plan starts with each fault alone under each library, and adds pairs up to count.
// The first five waves have those. Later ones have pairs only.
func (p planner) plan(count int) []wave {
	onPod := slices.DeleteFunc(faults(), func(f fault) bool { return f.onPod == nil })
	onCluster := slices.DeleteFunc(faults(), func(f fault) bool { return f.onCluster == nil })

	var waves []wave
	var singles []scene
	for _, f := range onPod {
		for _, library := range libraries() {
			singles = append(singles, p.scene(library, p.step(f, 0)))
		}
	}
	for scenes := range slices.Chunk(singles, waveSize) {
		waves = append(waves, wave{scenes: scenes})
	}
	for _, f := range onCluster {
		w := wave{steps: []step{p.step(f, mostApart)}}
		for _, library := range libraries() {
			w.scenes = append(w.scenes, p.scene(library, w.steps...))
		}
		waves = append(waves, w)
	}
	for len(waves)*waveSize < count {
		var w wave
		if p.random.IntN(2) == 0 {
			w.steps = []step{p.step(pick(p.random, onCluster), mostApart)}
		}
		waves = append(waves, w)
	}

	// The pairs are dealt out to the waves that have room.
	for i, planned := 0, len(faults())*len(libraries()); planned < count; i++ {
		if w := &waves[i%len(waves)]; len(w.scenes) < waveSize {
			w.scenes = append(w.scenes, p.scene(pick(p.random, libraries()), p.pair(w.steps, onPod)...))
			planned++
		}
	}
	return waves
}

// pair returns two steps, of which one is the wave's if it has one.
func (p planner) pair(shared []step, onPod []fault) []step {
	if len(shared) > 0 {
		return []step{shared[0], p.step(pick(p.random, onPod), between(p.random, 0, 2*mostApart))}
	}
	two := p.random.Perm(len(onPod))
	return []step{p.step(onPod[two[0]], 0), p.step(onPod[two[1]], between(p.random, 0, mostApart))}
}

func (p planner) step(f fault, at time.Duration) step {
	return step{fault: f, at: at, lasts: between(p.random, f.shortest, f.longest)}
}

func (p planner) scene(library string, steps ...step) scene {
	s := scene{workload: workload{library: library}, steps: slices.Clone(steps), seed: p.random.Uint64()}
	slices.SortStableFunc(s.steps, func(a, b step) int { return int(a.at - b.at) })
	if library != "elect" && p.random.IntN(2) == 0 {
		s.flags = append(s.flags, "--release")
	}
	if library == "client-go" && p.random.IntN(2) == 0 {
		s.flags = append(s.flags, "--plain-identity")
	}
	return s
}

// parse makes a wave for each scene of -play.
func (p planner) parse(list string) ([]wave, error) {
	var waves []wave
	for text := range strings.SplitSeq(list, ",") {
		library, names, _ := strings.Cut(text, ":")
		if !slices.Contains(libraries(), library) {
			return nil, fmt.Errorf("the scene %q does not start with one of %v and a colon", text, libraries())
		}
		var w wave
		var steps []step
		var at time.Duration
		for name := range strings.SplitSeq(names, "+") {
			f, known := faultNamed(truth.FaultName(name))
			if !known {
				return nil, fmt.Errorf("the scene %q has an unknown fault %q: see CONTRIBUTING.md", text, name)
			}
			next := p.step(f, at)
			steps, at = append(steps, next), at+between(p.random, 0, mostApart)
			if next.onCluster != nil {
				w.steps = append(w.steps, next)
			}
		}
		w.scenes = []scene{p.scene(library, steps...)}
		waves = append(waves, w)
	}
	return waves, nil
}
