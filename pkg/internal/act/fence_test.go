package act

import (
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

func TestCheckNoOverlap(t *testing.T) {
	released := must(lock.Init(&coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: "cart"}}, lock.Record{Duration: time.Second}))
	for name, test := range map[string]struct {
		found lock.Object
		early bool
		want  string
	}{
		"taken in time":   {lease("b"), false, ""},
		"released":        {released, true, ""},
		"taken early":     {lease("b"), true, "b took the lock before the block had ended, so a may keep working"},
		"cleared early":   {lease(""), true, "somebody cleared the holder"},
		"deleted early":   {nil, true, "was deleted while it was blocked"},
		"another's fence": {lease(lock.NewPlaceholder("")), false, "another yield"},
	} {
		f := newFence(newAttempt(planFor(lease("a")), nil, &batchState{}, nil), 0)
		if test.early {
			f.computeStopTimes(time.Now())
		}
		if f.see(lock.Lock{}); test.found != nil {
			f.see(lock.Decode(test.found)[0])
		}
		if err := f.checkNoOverlap(); (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", name, err, test.want)
		}
	}
}

func lease(holder string) lock.Object {
	return must(lock.Init(&coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: "cart"}}, lock.Record{Holder: holder, Duration: 15 * time.Second, RenewTime: time.Now()}))
}

func planFor(obj lock.Object) *plan.Plan {
	s := snapshot.New()
	s.Add(obj, snapshot.Origin{At: time.Now()})
	return must(plan.New(election.Ask(s, election.Question{}).All[0], election.NewPodIndex(s), "", plan.Options{}))
}
