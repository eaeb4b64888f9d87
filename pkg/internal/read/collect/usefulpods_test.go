package collect

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/diagnose"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/dump"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/fakeapi"
)

// TestLeavingPodsOutChangesNoAnswer serves each fixture, sample and case as a cluster.
func TestLeavingPodsOutChangesNoAnswer(t *testing.T) {
	t.Parallel()
	var paths []string
	for _, pattern := range []string{"../../decide/diagnose/testdata/*/*.yaml", "../../../../testdata/cases/*.yaml", "../../../../testdata/samples/*/*.yaml"} {
		found, _ := filepath.Glob(pattern) // The pattern is valid.
		paths = append(paths, found...)
	}
	filtered, byRevision := 0, 0
	for _, path := range paths {
		read, err := dump.Read(t.Context(), dump.Input{Paths: []string{path}})
		if err != nil || read.Snapshot.Now.IsZero() {
			continue
		}
		server := fakeapi.Start(t)
		server.Date = read.Snapshot.Now
		for _, obj := range read.Snapshot.Objects() {
			server.Put(snapshot.ResourceOf(obj.GetObjectKind().GroupVersionKind().Kind), obj)
		}
		for _, pod := range read.Snapshot.Pods {
			if pod.Node != "" && read.Snapshot.Nodes[pod.Node] == nil {
				server.Put(snapshot.Nodes, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: pod.Node}})
			}
		}
		server.PutPod("unrelated", "pod")

		for _, depth := range []election.Depth{election.DepthDetails, election.DepthEverything} {
			var answers [2]string
			for i, keep := range []int{manyPods, 0} {
				s := newReader(server.Client, election.Question{Depth: depth})
				s.manyPods = keep
				answer, err := s.read(t.Context())
				if err != nil {
					t.Fatalf("%s: %v", path, err)
				}
				if answers[i] = describe(t, answer, depth); s.usefulFor != nil {
					filtered++
				}
			}
			if answers[0] != answers[1] {
				t.Errorf("%s at depth %d:\nwith all pods: %s\nwith some:     %s", path, depth, answers[0], answers[1])
			}
		}

		// Tables need only the holders' pods, which are asked for by revision if they are many.
		for depth, table := range map[election.Depth]render.ElectionTable{election.DepthNames: {}, election.DepthPlaces: {Wide: true}} {
			var rows [2][]render.Cell
			all, some := newReader(server.Client, election.Question{Depth: election.DepthDetails}), newReader(server.Client, election.Question{Depth: depth})
			some.lockCount = fewHolders + 1
			close(some.manyLocks)
			for i, s := range []*reader{all, some} {
				answer, err := s.read(t.Context())
				if err != nil {
					t.Fatalf("%s: %v", path, err)
				}
				for _, e := range answer.Elections {
					rows[i] = append(rows[i], table.Row("", e)...)
				}
			}
			if !slices.Equal(rows[0], rows[1]) {
				t.Errorf("%s at depth %d:\nwith all pods: %v\nby revision:   %v", path, depth, rows[0], rows[1])
			}
			if some.pods[""] == unlisted {
				byRevision++
			}
		}
	}
	if byRevision < 200 {
		t.Errorf("pods were asked for by revision in only %d readings", byRevision)
	}
	if filtered < 200 {
		t.Errorf("pods were left out in only %d readings", filtered)
	}
}

func describe(t *testing.T, answer *election.Answer, depth election.Depth) string {
	var text strings.Builder
	for _, e := range answer.Elections {
		if err := render.JSONLine(&text, report.NewElection(e, answer.PodIndex)); err != nil {
			t.Fatal(err)
		}
	}
	if depth == election.DepthEverything {
		for _, f := range diagnose.Run(answer, diagnose.Options{}).Findings {
			fmt.Fprintln(&text, f.Severity, f.Code, f.Subject, f.Commands)
		}
	}
	return text.String()
}
