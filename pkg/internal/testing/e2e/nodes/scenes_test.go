//go:build nodes

package nodes

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/e2e/nodes/judge"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/e2e/nodes/truth"
)

// The plugin may say that it does not know, but nothing false.
func TestScenes(t *testing.T) {
	p := planner{rand.New(rand.NewPCG(*seed, 0))}
	waves := p.plan(*sceneCount)
	if *play != "" {
		var err error
		waves, err = p.parse(*play)
		check(t, err)
	}
	var tally judge.Tally
	for i, w := range waves {
		for _, statements := range w.play(t, i*waveSize) {
			tally.Add(statements)
		}
	}
	t.Logf("With the seed %d:\n%s", *seed, &tally)
}

// play returns the statements of each scene that was played to its end.
func (w wave) play(t *testing.T, firstNumber int) [][]judge.Statement {
	cluster := sharedCluster(t)
	var ready, playing sync.WaitGroup
	ready.Add(len(w.scenes))
	shared := map[truth.FaultName]func() error{}
	for _, step := range w.steps {
		shared[step.name] = sync.OnceValue(func() error { return step.onCluster(t.Context(), cluster, step.lasts) })
	}
	start := sync.OnceValue(func() time.Time { ready.Wait(); return time.Now() })

	results := make([][]judge.Statement, len(w.scenes))
	for i, scene := range w.scenes {
		playing.Go(func() {
			isReady := sync.OnceFunc(ready.Done)
			defer isReady() // A scene that fails must not hold up the others.
			t.Run(fmt.Sprintf("%03d-%s", firstNumber+i+1, scene), func(t *testing.T) {
				results[i] = scene.play(t, func() time.Time { isReady(); return start() }, shared)
			})
		})
	}
	playing.Wait()
	return slices.DeleteFunc(results, func(statements []judge.Statement) bool { return statements == nil })
}

// play calls awaitStart once the stage is set. The functions in shared make a fault
// once for the whole wave, and return to each caller when it is over.
func (sc scene) play(t *testing.T, awaitStart func() time.Time, shared map[truth.FaultName]func() error) []judge.Statement {
	s := newStage(t, sc.workload)
	askForThePast, stopScraping := s.startRecording(), s.keepScraping()
	start := awaitStart()
	stopAsking := s.keepAsking(rand.New(rand.NewPCG(sc.seed, 0)))

	var steps sync.WaitGroup
	for _, step := range sc.steps {
		steps.Go(func() {
			time.Sleep(time.Until(start.Add(step.at)))
			if step.onCluster != nil {
				s.inflict(step.name, "", shared[step.name])
				return
			}
			s.inflictOnPod(step)
		})
	}
	steps.Wait()
	s.awaitCalm(2)
	stopAsking()
	stopScraping()
	for _, question := range questions() {
		s.ask(question...)
	}
	askForThePast()
	return s.judge()
}

// inflictOnPod aims at the last leader or, if that does not run just now, at another replica.
func (s *stage) inflictOnPod(step step) {
	err := poll(func() error {
		pods := []string{s.leader()}
		for _, pod := range s.truth().PodsAt(time.Now()) {
			pods = append(pods, pod.Name)
		}
		i := slices.IndexFunc(pods, runs)
		if i < 0 {
			return fmt.Errorf("none of %v runs", pods)
		}
		s.inflict(step.name, pods[i], func() error { return step.onPod(s, pods[i], step.lasts) })
		return nil
	})
	if err != nil {
		s.t.Errorf("cannot make the fault %s: %v", step.name, err)
	}
}
