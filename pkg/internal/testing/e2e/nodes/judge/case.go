package judge

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/e2e/nodes/truth"
)

// The files in a folder of evidence. The plugin reads the first two.
const (
	SnapshotFile  = "snapshot.yaml"
	RecordingFile = "recording.jsonl"
	caseFile      = "case.json"
	storyFile     = "story.txt"
)

// Answer is one run of the plugin, or one scrape of its exporter.
type Answer struct {
	Args []string `json:"args"`
	// It read the cluster at some time within this span.
	truth.Span
	Status int    `json:"status"`
	Stdout string `json:"stdout"`
	Stderr string `json:"stderr,omitempty"`
}

func (a Answer) String() string {
	return fmt.Sprintf("$ %s  (%s, status %d)\n%s%s", strings.Join(a.Args, " "), a.Span, a.Status, a.Stdout, a.Stderr)
}

// Case is a scene, and all that the plugin said about it.
type Case struct {
	Truth   *truth.Scene `json:"truth"`
	Answers []Answer     `json:"answers"`
}

// Save writes the case for [Load], and its story for people.
func (c Case) Save(dir string) error {
	content, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(dir, caseFile), content, 0o644),
		os.WriteFile(filepath.Join(dir, storyFile), []byte(c.story()), 0o644),
	)
}

// Load reads what [Case.Save] wrote.
func Load(dir string) (Case, error) {
	var c Case
	content, err := os.ReadFile(filepath.Join(dir, caseFile))
	if err != nil {
		return c, err
	}
	return c, json.Unmarshal(content, &c)
}

// story tells what happened and what was said, in the order of time. The answers
// with a false statement follow in full.
func (c Case) story() string {
	var lines, falseAnswers []string
	tell := func(span truth.Span, format string, args ...any) {
		lines = append(lines, span.String()+"  "+fmt.Sprintf(format, args...))
	}
	for _, fault := range c.Truth.Faults {
		tell(fault.Span, "FAULT %s %s", fault.Name, fault.Pod)
	}
	for _, run := range c.Truth.Runs {
		for _, entry := range run.Log {
			tell(entry.Span(), "%s: %s %s", run.Pod, entry.Kind, entry.Detail)
		}
		i := slices.IndexFunc(c.Truth.Pods, func(v truth.PodVersion) bool { return c.Truth.ShownEnded(run, v.Seen) })
		if i >= 0 {
			tell(truth.At(c.Truth.Pods[i].Seen), "API: the run of %s has ended", run.Pod)
		}
	}
	for _, tenure := range c.Truth.Tenures() {
		first, last := tenure[0], tenure[len(tenure)-1]
		tell(truth.Span{From: first.Seen, To: last.Seen}, "API: Lease written, holder %q, missing %t, asked %t", first.Holder, first.Missing, last.Asked)
	}
	for _, s := range c.Judge() {
		tell(s.Answer.Span, "    %s", s)
		if text := s.Answer.String(); s.Verdict == False && !slices.Contains(falseAnswers, text) {
			falseAnswers = append(falseAnswers, text)
		}
	}
	slices.SortStableFunc(lines, func(a, b string) int { return strings.Compare(a[:12], b[:12]) })
	return strings.Join(slices.Concat(lines, []string{""}, falseAnswers), "\n")
}
