package steer_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/steer"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// TestPolicy also checks that package steer, which ls and the simulation use, agrees with it.
func TestPolicy(t *testing.T) {
	env := withPolicy(t)
	const fenced, prefix = "kubectl-leader-yield_abc", "kubectl-leader.io/steer-"
	type changes = map[string]string // "" removes an annotation
	now := time.Now()
	count := 0
	for name, test := range map[string]struct {
		was, holder string
		annotations changes
		// clock is how far the candidate's is ahead.
		clock                      time.Duration
		heartbeat, noManagedFields bool
		denied                     bool
	}{
		"the chosen":               {was: fenced, holder: "cart-1_x"},
		"the second choice":        {was: fenced, holder: "cart-2"},
		"another":                  {was: fenced, holder: "cart-3_x", denied: true},
		"another, after a release": {holder: "cart-3_x", denied: true},
		"a longer name":            {was: fenced, holder: "cart-10_x", denied: true},
		"a name with a suffix":     {was: fenced, holder: "cart-1-b_x", denied: true},
		"a shorter name":           {was: fenced, holder: "cart_x", denied: true},
		"a fast clock":             {was: fenced, holder: "cart-3_x", clock: 24 * time.Hour, denied: true},
		"only the required keys":   {was: fenced, holder: "cart-3_x", annotations: changes{"version": "", "transitions": ""}, denied: true},

		"a renewal":              {was: "cart-3_x", holder: "cart-3_x"},
		"a release":              {was: "cart-3_x"},
		"an ordinary takeover":   {was: "cart-3_x", holder: "cart-4_x"},
		"another yield":          {was: fenced, holder: fenced + "d"},
		"a later vacancy":        {holder: "cart-3_x", annotations: changes{"transitions": "6"}},
		"lapsed":                 {was: fenced, holder: "cart-3_x", annotations: changes{"until": now.Add(-2 * time.Second).Format(time.RFC3339)}},
		"lapsed, a slow clock":   {was: fenced, holder: "cart-3_x", clock: -time.Hour, annotations: changes{"until": now.Add(-2 * time.Second).Format(time.RFC3339)}},
		"no lapse":               {was: fenced, holder: "cart-3_x", annotations: changes{"until": ""}},
		"a malformed lapse":      {was: fenced, holder: "cart-3_x", annotations: changes{"until": "soon"}},
		"a malformed count":      {was: fenced, holder: "cart-3_x", annotations: changes{"transitions": "many"}},
		"an unknown version":     {was: fenced, holder: "cart-3_x", annotations: changes{"version": "2"}},
		"a probe that is stored": {was: "cart-3_x", holder: "cart-3_x", annotations: changes{"probe": "true"}},
		"no time":                {was: fenced, holder: "cart-3_x", noManagedFields: true},
		"a node's heartbeat":     {was: fenced, holder: "cart-3_x", heartbeat: true},
	} {
		values := changes{"version": "1", "to": "cart-1,cart-2", "until": now.Add(time.Hour).Format(time.RFC3339), "transitions": "7"}
		maps.Copy(values, test.annotations)
		count++
		lease := &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(env.Namespace, "-", count)},
			Spec:       coordinationv1.LeaseSpec{HolderIdentity: &test.was, LeaseTransitions: ptr.To[int32](7), LeaseDurationSeconds: ptr.To[int32](15)},
		}
		for key, value := range values {
			if value != "" {
				metav1.SetMetaDataAnnotation(&lease.ObjectMeta, prefix+key, value)
			}
		}
		leases := env.Client.CoordinationV1().Leases(env.Namespace)
		if test.heartbeat {
			leases = env.Client.CoordinationV1().Leases("kube-node-lease")
		}
		lease = must(leases.Create(t.Context(), lease, metav1.CreateOptions{}))
		if test.noManagedFields {
			lease = must(leases.Patch(t.Context(), lease.Name, types.MergePatchType, []byte(`{"metadata":{"managedFields":[{}]}}`), metav1.PatchOptions{}))
		}
		s, live := steer.Live(lock.Decode(lease)[0], time.Now())
		expected := live && test.holder != "" && !lock.IsPlaceholder(test.holder) && !s.To.Admits(test.holder)

		lease.Spec.HolderIdentity, lease.Spec.RenewTime = &test.holder, ptr.To(metav1.NewMicroTime(time.Now().Add(test.clock)))
		_, err := leases.Update(t.Context(), lease, metav1.UpdateOptions{FieldManager: "candidate"})
		switch {
		case (err != nil) != test.denied:
			t.Errorf("%s: got %v, want denied = %t", name, err, test.denied)
		case err != nil && (!apierrors.IsForbidden(err) || !strings.Contains(err.Error(), "'kubectl-leader-steer'") || !strings.Contains(err.Error(), "handing this lock to cart-1,cart-2 until")):
			t.Errorf("%s: the denial is %v", name, err)
		case expected != test.denied && !test.heartbeat && !test.noManagedFields:
			t.Errorf("%s: package steer has denied = %t", name, expected)
		}
	}
}
