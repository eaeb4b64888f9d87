//go:build nodes

package nodes

import (
	"context"
	"errors"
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
	"testing"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/e2e/nodes/judge"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/e2e/nodes/truth"
)

const plugin = "kubectl-leader"

// runProgram runs a program to its end, and measures when it did.
func runProgram(ctx context.Context, program string, args ...string) judge.Answer {
	var stdout, stderr strings.Builder
	// The test's own watches go first, since they time what the API showed.
	cmd := exec.CommandContext(ctx, "nice", slices.Concat([]string{"-n", "10", program}, args)...)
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
	if s.t.Context().Err() == nil { // Otherwise a test that gave up has cut it short.
		s.answers = append(s.answers, answer)
	}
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

// follower is a command that runs until it is stopped.
type follower struct {
	t      *testing.T
	cmd    *exec.Cmd
	output string // the path of a file
}

func (s *stage) follow(args ...string) *follower {
	s.t.Helper()
	file, err := os.Create(filepath.Join(s.dir, args[0]+".out"))
	check(s.t, err)
	f := &follower{t: s.t, cmd: exec.Command(plugin, slices.Concat(args, []string{"-n", s.namespace})...), output: file.Name()}
	f.cmd.Stdout, f.cmd.Stderr = file, file
	check(s.t, errors.Join(f.cmd.Start(), file.Close()))
	s.t.Cleanup(func() { f.stop() })
	return f
}

// await waits until the command has printed what the pattern matches, and returns that.
func (f *follower) await(pattern *regexp.Regexp) (match string) {
	f.t.Helper()
	eventually(f.t, func() error {
		output, err := os.ReadFile(f.output)
		match = string(pattern.Find(output))
		if err == nil && match == "" {
			return fmt.Errorf("no %q in:\n%s", pattern, output)
		}
		return err
	})
	return match
}

// stop interrupts the command, which must take that well, and returns all that it printed.
func (f *follower) stop() string {
	var err error
	if f.cmd.ProcessState == nil {
		err = errors.Join(f.cmd.Process.Signal(os.Interrupt), f.cmd.Wait())
	}
	output, readErr := os.ReadFile(f.output)
	if err := errors.Join(err, readErr); err != nil {
		f.t.Errorf("%s: %v\n%s", f.cmd, err, output)
	}
	return string(output)
}

// keepScraping runs the exporter, and scrapes it until stop is called.
func (s *stage) keepScraping() (stop func()) {
	s.t.Helper()
	exporter := s.follow("exporter", "--listen=127.0.0.1:0")
	address := exporter.await(regexp.MustCompile(`127\.0\.0\.1:\d+`))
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
	stop = func() { cancel(); running.Wait(); exporter.stop() }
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
// about the cluster, a snapshot of it, the recording, and those two together.
func (s *stage) startRecording() (askForThePast func()) {
	s.t.Helper()
	recording, snapshot := filepath.Join(s.dir, judge.RecordingFile), filepath.Join(s.dir, judge.SnapshotFile)
	watch := s.follow("watch", "--record", recording)
	watch.await(regexp.MustCompile(cart))
	return func() {
		s.t.Helper()
		s.ask("timeline", "-o", "json")
		saved := runProgram(s.t.Context(), plugin, "snapshot", "-n", s.namespace)
		if saved.Status != 0 {
			s.t.Fatal(saved)
		}
		check(s.t, os.WriteFile(snapshot, []byte(saved.Stdout), 0o644))
		printed := watch.stop()
		s.ask("timeline", "-o", "json", "-f", snapshot)
		s.ask("timeline", "-o", "json", "-f", recording)
		s.ask("timeline", "-o", "json", "-f", snapshot, "-f", recording)
		lines := runProgram(s.t.Context(), plugin, "timeline", "-o", "json", recording, "-n", s.namespace)
		lines.Stderr += printed // A recording does not have what the watch said that it waited for.
		s.keepAnswer(lines)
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
