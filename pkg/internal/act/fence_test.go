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

func TestVouch(t *testing.T) {
	released := must(lock.Init(&coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: "cart"}}, lock.Record{Duration: time.Second}))
	for name, test := range map[string]struct {
		found lock.Object
		early bool
		want  string
	}{
		"taken in time":   {lease("b"), false, ""},
		"released":        {released, true, ""},
		"taken early":     {lease("b"), true, "b took the lock before the fence had expired, so a may work on"},
		"cleared early":   {lease(""), true, "somebody cleared the fence"},
		"deleted early":   {nil, true, "was deleted while fenced"},
		"another's fence": {lease(lock.NewPlaceholder("")), false, "another yield"},
	} {
		f := newFence(newAttempt(planFor(lease("a")), nil, &team{}, nil), 0)
		if test.early {
			f.reckon(time.Now())
		}
		if f.see(lock.Lock{}); test.found != nil {
			f.see(lock.Decode(test.found)[0])
		}
		if err := f.vouch(); (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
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
	return must(plan.New(election.Build(s)[0], election.NewPodIndex(s), "", plan.Options{}))
}
