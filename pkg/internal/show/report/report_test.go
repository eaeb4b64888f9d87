package report_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

func checkJSON[T any](t *testing.T, value T, want string) {
	t.Helper()
	if got, err := json.Marshal(value); err != nil || string(got) != strings.NewReplacer("\n", "", "\t", "").Replace(want) {
		t.Errorf("%v\n got %s\nwant %s", err, got, want)
	}
}

func noon() time.Time { return time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC) }

func TestChange(t *testing.T) {
	checkJSON(t, report.NewChange(history.Change{
		Election: snapshot.Key{Namespace: "shop", Name: "cart"}, Time: noon(), Type: history.Elected, State: election.Held,
		From: "a_1", To: "b_2", FromPod: "a", ToPod: "b", Holders: []string{"a_1"}, HolderPods: []string{"a"}, LeaderlessSeconds: ptr.To(1.5), Missed: true, Message: "m",
	}), `{"apiVersion":"kubectl-leader/v1","kind":"Change","metadata":{"namespace":"shop","name":"cart"},"time":"2026-03-10T12:00:00Z",
		"type":"Elected","state":"Held","from":"a_1","to":"b_2","fromPod":"a","toPod":"b","holders":["a_1"],"holderPods":["a"],
		"leaderlessSeconds":1.5,"missed":true,"message":"m"}`)
	checkJSON(t, report.NewChange(history.Change{Time: noon(), Type: history.Unreadable, NotChecked: []snapshot.Gap{{Scope: snapshot.Scope{Resource: snapshot.ConfigMaps}, Reason: snapshot.Reason{Kind: snapshot.Forbidden}}}}),
		`{"apiVersion":"kubectl-leader/v1","kind":"Change","metadata":{},"time":"2026-03-10T12:00:00Z","type":"Unreadable",
		"notChecked":[{"resource":"configmaps","reason":"forbidden"}],"message":""}`)
}

func TestElectionLeavesOutWhatIsNotKnown(t *testing.T) {
	snap, renewed := snapshot.New(), metav1.NewMicroTime(noon())
	snap.Add(&coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "cart"},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: ptr.To("a_1"), LeaseDurationSeconds: ptr.To(int32(15)), AcquireTime: &renewed, RenewTime: &renewed, LeaseTransitions: ptr.To(int32(3))},
	}, snapshot.Origin{At: noon().Add(time.Minute)})
	answer := election.Ask(snap, election.Question{})
	checkJSON(t, report.NewElection(answer.Elections[0], answer.PodIndex),
		`{"apiVersion":"kubectl-leader/v1","kind":"Election","metadata":{"namespace":"shop","name":"cart"},"state":"Expired","locks":[
		{"kind":"Lease","format":"lease","holder":"a_1","live":false,"durationSeconds":15,"acquireTime":"2026-03-10T12:00:00Z","renewTime":"2026-03-10T12:00:00Z",
		"transitions":3,"renewAgeSeconds":60,"renewSource":"holder","heldBy":{"identity":"a_1","match":"NotChecked","evidence":"pods were not read"}}]}`)
}

func TestGapsAreSortedAndSayWhatFollows(t *testing.T) {
	gap := func(r snapshot.Resource) snapshot.Gap {
		return snapshot.Gap{Scope: snapshot.Scope{Resource: r}, Reason: snapshot.Reason{Kind: snapshot.Forbidden}}
	}
	got := report.Gaps([]snapshot.Gap{gap(snapshot.Pods), gap(snapshot.Leases), gap(snapshot.ConfigMaps)})
	for i, want := range []string{"split brain", "plugins/rbac/read.yaml", "holders"} {
		if !strings.Contains(got[i].Consequence, want) {
			t.Errorf("%+v lacks %q", got[i], want)
		}
	}
}
