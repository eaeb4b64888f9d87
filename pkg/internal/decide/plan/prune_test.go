package plan

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

func TestPrune(t *testing.T) {
	type objects = []snapshot.Object
	// late is read an hour after its last renewal.
	type late struct{ lock.Object }
	kubeVIP := lease("a")
	kubeVIP.SetName("plndr-cp-lock")
	spring := &corev1.ConfigMap{ObjectMeta: meta("leaders"), Data: map[string]string{"leader.id.cron": "a"}}

	for name, test := range map[string]struct {
		objects objects
		ref     string
		// want matches the removals and their warnings, or the refusal.
		want string
	}{
		"a leftover":            {objects{lease("a"), late{configMap("b")}}, "", "^configmap/cart: not renewed for 60m, while lease/cart is in use, 15s$"},
		"a released leftover":   {objects{lease("a"), configMap("")}, "", "^configmap/cart: released"},
		"a multilock":           {objects{lease("a"), configMap("a")}, "", "^$"},
		"an old Lease":          {objects{configMap("a"), late{lease("b")}}, "", "^$"},
		"abandoned":             {objects{late{lease("gone")}}, "", "^$"},
		"abandoned, by name":    {objects{late{lease("gone")}}, "cart", "^lease/cart: not renewed for 60m, 15s"},
		"with a running pod":    {objects{late{lease("a")}}, "cart", "should have taken this lock"},
		"with a custom owner":   {objects{late{ownedBy(lease("gone"), "db.example.com/v1", "Database")}}, "cart", "database.db.example.com/orders"},
		"held":                  {objects{lease("a")}, "cart", "^refusing .*two leaders"},
		"the held half by kind": {objects{lease("a"), late{configMap("b")}}, "lease/cart", "^refusing .*two leaders"},
		"a product's":           {objects{late{kubeVIP}}, "plndr-cp-lock", "^refusing .*kube-vip"},
		"without expiry":        {objects{spring}, "leaders", "^refusing .*never expires"},
	} {
		s := snapshotOf()
		for _, obj := range test.objects {
			at := noon()
			if l, isLate := obj.(late); isLate {
				obj, at = l.Object, at.Add(time.Hour)
			}
			s.Add(obj, snapshot.Origin{At: at})
		}
		q := election.Question{Namespace: "shop"}
		if test.ref != "" {
			q.Refs = []election.Ref{must(election.ParseRef(test.ref))}
		}
		removals, refusals := Prune(election.Ask(s, q))
		var got []string
		for _, r := range removals {
			got = append(append(got, fmt.Sprintf("%s: %s, %s", r.Lock.Key(), r.Why, r.Term)), r.Warnings...)
		}
		for _, err := range refusals {
			got = append(got, err.Error())
		}
		if text := strings.Join(got, "|"); !regexp.MustCompile(test.want).MatchString(text) {
			t.Errorf("%s: got %q, want %q", name, text, test.want)
		}
	}
}
