package collect

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/diagnose"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/dump"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// rights reports whether a user may not read a scope.
type rights func(snapshot.Scope) bool

func users() map[string]rights {
	return map[string]rights{
		"an admin":           func(snapshot.Scope) bool { return false },
		"without nodes":      func(s snapshot.Scope) bool { return s.Resource == snapshot.Nodes },
		"without workloads":  func(s snapshot.Scope) bool { return s.Resource.GroupVersionKind().Group == "apps" },
		"with Leases alone":  func(s snapshot.Scope) bool { return s.Resource != snapshot.Leases },
		"in one namespace":   func(s snapshot.Scope) bool { return s.Namespace != "a" },
		"with few of a kind": func(s snapshot.Scope) bool { return s.Resource == snapshot.Pods && s.Namespace != "a" },
	}
}

func TestALiveAnswerIsThatOfASnapshotOfEverything(t *testing.T) {
	t.Parallel()
	for user, forbids := range users() {
		t.Run(user, func(t *testing.T) {
			t.Parallel()
			for seed := range uint64(25) {
				compare(t, fmt.Sprint("seed ", seed), generate(seed, 0), forbids)
			}
		})
	}
	t.Run("with many locks", func(t *testing.T) {
		t.Parallel()
		for seed := range uint64(6) {
			w := generate(seed, fewHolders)
			w.questions = w.questions[:1]
			compare(t, fmt.Sprint("seed ", seed), w, users()["an admin"])
		}
	})
}

// TestAFixtureGivesTheSameAnswerAsACluster serves each fixture, sample and case.
func TestAFixtureGivesTheSameAnswerAsACluster(t *testing.T) {
	t.Parallel()
	served := 0
	for _, pattern := range []string{"../../decide/diagnose/testdata/*/*.yaml", "../../../../testdata/cases/*.yaml", "../../../../testdata/samples/*/*.yaml"} {
		paths, _ := filepath.Glob(pattern) // The pattern is valid.
		for _, path := range paths {
			read, err := dump.Read(t.Context(), dump.Input{Paths: []string{path}})
			if err != nil || read.Snapshot.Now.IsZero() {
				continue
			}
			w := &world{now: read.Snapshot.Now, objects: map[snapshot.Resource][]snapshot.Object{}, questions: []election.Question{{}}}
			for _, obj := range read.Snapshot.Objects() {
				w.put(snapshot.ResourceOf(obj.GetObjectKind().GroupVersionKind().Kind), obj)
			}
			for _, pod := range read.Snapshot.Pods {
				if pod.Node != "" && read.Snapshot.Nodes[pod.Node] == nil {
					w.put(snapshot.Nodes, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: pod.Node}})
				}
			}
			// These fill the first page.
			for _, name := range []string{"one", "two"} {
				w.put(snapshot.Pods, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "0", Name: name}})
			}
			compare(t, path, w, users()["an admin"])
			served++
		}
	}
	if served < 200 {
		t.Errorf("only %d files were served", served)
	}
}

// compare asks each question at each depth, of a server whose pages have two items, and
// leaves out all the pods that it may.
func compare(t *testing.T, name string, w *world, forbids rights) {
	t.Helper()
	server := w.serve(t)
	server.PageSize, server.Forbids = 2, forbids
	everything := w.snapshot(forbids)
	for _, q := range w.questions {
		for _, q.Depth = range []election.Depth{election.DepthNames, election.DepthNodes, election.DepthDetails, election.DepthEverything} {
			q.Fallback = []string{"a"}
			s := newReader(server.Client, q)
			s.manyPods = 0
			live, err := s.readAll(t.Context())
			if err != nil {
				t.Fatalf("%s, %+v: %v", name, q, err)
			}
			if got, want := verdicts(live, q), verdicts(election.Ask(everything, q), q); !slices.Equal(got, want) {
				t.Errorf("%s, %+v:\nonly live: %s\nonly from everything: %s", name, q, without(got, want), without(want, got))
			}
			w.checkEvidence(t, name, live.Snapshot)
		}
	}
}

func without(lines, others []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) }), "\n  ")
}

// snapshot has all that the user may read.
func (w *world) snapshot(forbids rights) *snapshot.Snapshot {
	snap := snapshot.New()
	snap.Now, snap.Live = w.now, true
	for _, r := range snapshot.Resources() {
		for _, namespace := range []string{"", "a"} {
			if forbids(snapshot.Scope{Resource: r, Namespace: namespace}) {
				snap.Miss(r, namespace, snapshot.Reason{Kind: snapshot.Forbidden})
			} else {
				snap.Cover(r, namespace)
			}
		}
		for _, obj := range w.objects[r] {
			if !forbids(snapshot.Scope{Resource: r, Namespace: obj.GetNamespace()}) {
				snap.Add(obj, snapshot.Origin{At: w.now.Truncate(time.Second)})
			}
		}
	}
	return snap
}

// checkEvidence fails if a snapshot lacks a pod that its Evidence says it has.
func (w *world) checkEvidence(t *testing.T, name string, snap *snapshot.Snapshot) {
	t.Helper()
	for _, obj := range w.objects[snapshot.Pods] {
		key := snapshot.KeyOf(obj)
		deployment := snapshot.WorkloadRef{Kind: snapshot.KindDeployment, Namespace: key.Namespace, Name: obj.GetLabels()["app"]}
		if snap.Pods[key] == nil && (snap.Has(snapshot.ByName(snapshot.Pods, key)) || strings.HasPrefix(key.Name, deployment.Name+"-") && snap.Has(snapshot.PodsOf(deployment))) {
			t.Errorf("%s: pod %s is missing, although the Evidence says that it would be there", name, key)
		}
	}
}

// verdicts returns what a command of the question's depth shows.
func verdicts(a *election.Answer, q election.Question) (lines []string) {
	for _, e := range a.Elections {
		for _, l := range e.Locks {
			line := fmt.Sprint(e.Key, " ", e.State, ": ", l.Who.Match, " ", l.Who.PodKey, " ", l.Who.Ended())
			if q.Depth >= election.DepthNodes {
				line += fmt.Sprint(" ", l.Who.Condition, " ", l.Who.Workload, " on ", l.Who.Node, " in ", l.Who.Zone)
			}
			if q.Depth >= election.DepthDetails {
				standbys, _ := a.PodIndex.Standbys(e, l)
				for _, standby := range standbys {
					line += fmt.Sprint(", standby ", standby.Name(), " in ", standby.Zone)
				}
			}
			lines = append(lines, line)
		}
	}
	if q.Depth == election.DepthEverything {
		for _, f := range diagnose.Run(a, diagnose.Options{}).Findings {
			lines = append(lines, fmt.Sprint(f.Severity, " ", f.Code, " ", f.Subject))
		}
	}
	return lines
}
