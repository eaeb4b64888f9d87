//go:build nodes

package nodes

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/e2e/nodes/judge"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/e2e/nodes/truth"
)

const plugin = "kubectl-leader"

// runProgram runs a program to its end, and measures when it did.
func runProgram(ctx context.Context, program string, args ...string) judge.Answer {
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	began := time.Now()
	if err := cmd.Run(); cmd.ProcessState == nil {
		stderr.WriteString(err.Error())
	}
	return judge.Answer{
		Args: args, Span: truth.Span{From: began, To: time.Now()},
		Status: cmd.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String(),
	}
}

// ask runs the plugin in the stage's namespace, and keeps its answer for the judge.
func (s *stage) ask(args ...string) judge.Answer {
	return s.keepAnswer(runProgram(s.t.Context(), plugin, slices.Concat(args, []string{"-n", s.namespace})...))
}

func (s *stage) keepAnswer(answer judge.Answer) judge.Answer {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answers = append(s.answers, answer)
	return answer
}

func questions() [][]string {
	return [][]string{
		{"ls", "-o", "json"},
		{"who", cart},
		{"wait", cart, "--for=leader", "--timeout=3s"},
		{"doctor", "-o", "json"},
		{"describe", cart},
	}
}

// keepAsking asks each question until stop is called: at random times, and often
// just after the API has shown something new. At most two wait for an answer, so that a
// busy machine is asked less, and is not brought down.
func (s *stage) keepAsking(random *rand.Rand) (stop func()) {
	ctx, cancel := context.WithCancel(s.t.Context())
	var running sync.WaitGroup
	turns := make(chan []string)
	for range 2 {
		running.Go(func() {
			for question := range turns {
				s.ask(question...)
			}
		})
	}
	running.Go(func() {
		defer close(turns)
		for ctx.Err() == nil {
			turns <- pick(random, questions())
			select {
			case <-time.After(between(random, 0, 3*time.Second)):
			case <-s.changed:
			case <-ctx.Done():
			}
		}
	})
	stop = func() { cancel(); running.Wait() }
	s.t.Cleanup(stop)
	return stop
}

func between(random *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(random.Int64N(int64(most-least)+1))
}

// follow starts a command that runs until stop is called, and waits until it has
// printed what the pattern matches.
func (s *stage) follow(ready *regexp.Regexp, args ...string) (match string, stop func()) {
	s.t.Helper()
	log, err := os.Create(filepath.Join(s.dir, args[0]+".out"))
	check(s.t, err)
	cmd := exec.Command(plugin, slices.Concat(args, []string{"-n", s.namespace})...)
	cmd.Stdout, cmd.Stderr = log, log
	check(s.t, cmd.Start())
	check(s.t, log.Close())
	stop = sync.OnceFunc(func() {
		_ = cmd.Process.Signal(os.Interrupt) // If it has exited, its answers are missed, and that is an error.
		_ = cmd.Wait()
	})
	s.t.Cleanup(stop)
	eventually(s.t, func() error {
		output, err := os.ReadFile(log.Name())
		match = string(ready.Find(output))
		if err == nil && match == "" {
			return fmt.Errorf("%s has only printed %q", args[0], output)
		}
		return err
	})
	return match, stop
}

// keepScraping runs the exporter, and scrapes it until stop is called.
func (s *stage) keepScraping() (stop func()) {
	s.t.Helper()
	address, stopExporter := s.follow(regexp.MustCompile(`127\.0\.0\.1:\d+`), "exporter", "--listen=127.0.0.1:0")
	ctx, cancel := context.WithCancel(s.t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(2 * time.Second) {
			answer, err := scrape(address)
			if err != nil {
				s.t.Errorf("scrape the exporter: %v", err)
				return
			}
			s.keepAnswer(answer)
		}
	})
	stop = func() { cancel(); running.Wait(); stopExporter() }
	s.t.Cleanup(stop)
	return stop
}

func scrape(address string) (judge.Answer, error) {
	began := time.Now()
	response, err := http.Get("http://" + address + "/metrics")
	if err != nil {
		return judge.Answer{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	ours := regexp.MustCompile(`(?m)^kubectl_leader_.*\n`).FindAllString(string(body), -1)
	return judge.Answer{Args: []string{"exporter"}, Span: truth.Span{From: began, To: time.Now()}, Stdout: strings.Join(ours, "")}, err
}

// startRecording starts watch --record. askForThePast ends it, and asks timeline
// about the cluster, a snapshot of it, and the recording.
func (s *stage) startRecording() (askForThePast func()) {
	s.t.Helper()
	recording, snapshot := filepath.Join(s.dir, judge.RecordingFile), filepath.Join(s.dir, judge.SnapshotFile)
	_, stop := s.follow(regexp.MustCompile(cart), "watch", "--record", recording)
	return func() {
		s.t.Helper()
		s.ask("timeline", "-o", "json")
		saved := runProgram(s.t.Context(), plugin, "snapshot", "-n", s.namespace)
		if saved.Status != 0 {
			s.t.Fatal(saved)
		}
		check(s.t, os.WriteFile(snapshot, []byte(saved.Stdout), 0o644))
		stop()
		s.ask("timeline", "-o", "json", "-f", snapshot)
		s.ask("timeline", "-o", "json", recording)
	}
}

// judge fails the test for each false statement so far.
func (s *stage) judge() []judge.Statement {
	s.t.Helper()
	time.Sleep(5 * truth.Tick) // so that the work logs go past the last answer
	scene := s.truth()
	s.mu.Lock()
	answers := s.answers
	s.mu.Unlock()
	statements := judge.Case{Truth: scene, Answers: answers}.Judge()
	if report := judge.Falsehoods(statements); report != "" {
		s.t.Error(report)
	}
	return statements
}
