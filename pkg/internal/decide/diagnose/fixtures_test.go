package diagnose_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/audit"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/diagnose"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/failover"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/dump"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// fixture is a file of testdata, whose README explains the comments.
type fixture struct {
	name string
	text string
}

func load(t *testing.T, name string) fixture {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name+".yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return fixture{name, string(text)}
}

func loadAll(t *testing.T) (fixtures []fixture) {
	t.Helper()
	paths, err := filepath.Glob("testdata/*/*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no fixtures: %v", err)
	}
	for _, path := range paths {
		fixtures = append(fixtures, load(t, strings.TrimSuffix(strings.TrimPrefix(filepath.ToSlash(path), "testdata/"), ".yaml")))
	}
	return fixtures
}

func (f fixture) comments(key string) (values []string) {
	for line := range strings.Lines(f.text) {
		if value, ok := strings.CutPrefix(line, "# "+key+": "); ok {
			values = append(values, strings.TrimSpace(value))
		}
	}
	return values
}

func (f fixture) question(t *testing.T) (q election.Question) {
	t.Helper()
	for _, name := range f.comments("names") {
		ref, err := election.ParseRef(name)
		if err != nil {
			t.Fatal(err)
		}
		q.Refs = append(q.Refs, ref)
	}
	return q
}

// read judges a dump some time after noon, the time of all fixtures.
func read(t *testing.T, text string, after time.Duration) *snapshot.Snapshot {
	t.Helper()
	noon := time.Date(2026, time.March, 10, 12, 0, 0, 0, time.UTC)
	dump, err := dump.Read(t.Context(), dump.Input{Paths: []string{"-"}, Stdin: strings.NewReader(text), At: noon.Add(after)})
	if err != nil {
		t.Fatal(err)
	}
	return dump.Snapshot
}

func run(snap *snapshot.Snapshot, q election.Question) diagnose.Result {
	return diagnose.Run(election.Ask(snap, q), diagnose.Options{})
}

func headlines(result diagnose.Result) (lines []string) {
	for _, f := range result.Findings {
		lines = append(lines, strings.TrimSpace(fmt.Sprint(f.Severity, " ", f.Code, " ", f.Subject, " ", string(f.Cause))))
	}
	return lines
}

func TestFixtures(t *testing.T) {
	t.Parallel()
	for _, f := range loadAll(t) {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			result, audited := run(read(t, f.text, 0), f.question(t)), strings.HasPrefix(f.name, "audit/")
			if audited {
				result = audit.Run(election.Ask(read(t, f.text, 0), f.question(t)), failover.Seen{}, diagnose.Options{}, time.Minute).Result
			}
			if got, want := headlines(result), f.comments("want"); !slices.Equal(got, want) || len(result.Missing) > 0 {
				t.Fatalf("got %q, want %q: %+v", got, want, result)
			}
			for _, finding := range result.Findings {
				if finding.Message == "" || len(finding.Evidence) == 0 || finding.Advice == "" || len(finding.Commands) == 0 && !audited {
					t.Errorf("incomplete: %+v", finding)
				}
				if strings.HasPrefix(f.name, "healthy/") && finding.Severity > diagnose.Info {
					t.Errorf("false alarm: %+v", finding)
				}
			}
			for _, text := range f.comments("says") {
				if all := fmt.Sprint(result.Findings); !strings.Contains(all, text) {
					t.Errorf("%q is not in %s", text, all)
				}
			}
			for _, code := range f.comments("unchecked") {
				if !slices.ContainsFunc(result.Unchecked, func(u diagnose.Unchecked) bool { return slices.Contains(u.Codes, diagnose.Code(code)) }) {
					t.Errorf("%s is not among %+v", code, result.Unchecked)
				}
			}
		})
	}
}

func TestSavedSnapshotGivesSameFindings(t *testing.T) {
	t.Parallel()
	logLine := regexp.MustCompile(`\w\.go:\d+`)
	for _, f := range loadAll(t) {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			snap := read(t, f.text, 0)
			items, err := dump.Items(snap, sets.KeySet(snap.Locks), nil)
			if err != nil {
				t.Fatal(err)
			}
			var saved bytes.Buffer
			if err := json.NewEncoder(&saved).Encode(report.NewList(nil, items)); err != nil {
				t.Fatal(err)
			}
			got, want := run(read(t, saved.String(), 0), f.question(t)).Findings, run(snap, f.question(t)).Findings
			if logLine.MatchString(f.text) { // The lines are not saved.
				for i := range min(len(got), len(want)) {
					got[i].Evidence = want[i].Evidence
				}
			}
			if !reflect.DeepEqual(got, want) || logLine.MatchString(saved.String()) {
				t.Errorf("got %+v\nwant %+v", got, want)
			}
		})
	}
}

func TestEachRuleFiresAndHasNearMiss(t *testing.T) {
	t.Parallel()
	fires, quiet := sets.New[string](), sets.New[string]()
	for _, f := range loadAll(t) {
		for _, want := range f.comments("want") {
			fires.Insert(strings.Fields(want)[1])
		}
		quiet.Insert(f.comments("quiet")...)
	}
	for _, rule := range diagnose.Rules() {
		if code := string(rule.Code); !fires.Has(code) || !quiet.Has(code) {
			t.Errorf("%s needs a fixture where it fires (%t), and one where it stays quiet (%t)", code, fires.Has(code), quiet.Has(code))
		}
	}
}

func TestDocsFollowRules(t *testing.T) {
	t.Parallel()
	checkSections(t, "docs/findings.md", func(rule diagnose.Rule) []string {
		return []string{"**Severity:** " + rule.Severity.String(), "**Cause:**", "**Cure:**"}
	})
	checkSections(t, "docs/design/findings.md", func(diagnose.Rule) []string {
		return []string{"**Evidence:**", "**Threshold:**"}
	})
}

// checkSections fails unless a page has a section with these parts for each rule, and for no other code.
func checkSections(t *testing.T, page string, parts func(diagnose.Rule) []string) {
	t.Helper()
	text, err := os.ReadFile("../../../../" + page)
	if err != nil {
		t.Fatal(err)
	}
	sections := map[string]string{}
	for _, section := range strings.Split(string(text), "\n## ")[1:] {
		if heading, body, _ := strings.Cut(section, "\n"); regexp.MustCompile(`^[a-z-]+$`).MatchString(heading) {
			sections[heading] = body
		}
	}
	for _, rule := range diagnose.Rules() {
		body := sections[string(rule.Code)]
		delete(sections, string(rule.Code))
		for _, part := range parts(rule) {
			if !strings.Contains(body, part) {
				t.Errorf("%s: the section on %s lacks %q", page, rule.Code, part)
			}
		}
	}
	for heading := range sections {
		t.Errorf("%s: there is no rule %s", page, heading)
	}
}
