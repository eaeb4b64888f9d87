package dump_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/dump"
)

// versionAt is the resourceVersion of a cluster with 20 writes a second.
func versionAt(age time.Duration) int64 { return 1e9 - int64(20*age.Seconds()) }

// written returns a Lease that was renewed age before noon, by a clock that is
// ahead by skew. Its namespace is the first letter of its name.
func written(name string, age, skew time.Duration) string {
	return strings.Replace(lease(name, name, age-skew), "namespace: shop", fmt.Sprintf("namespace: %c\n  resourceVersion: \"%d\"", name[0], versionAt(age)), 1)
}

func states(d *dump.Dump) string {
	var rows []string
	for _, e := range election.Ask(d.Snapshot, election.Question{}).All {
		rows = append(rows, e.Name+"="+string(e.State))
		if e.State == election.Unknown && !strings.Contains(e.Notes[0], " --") {
			rows = append(rows, "(names no flag)")
		}
	}
	return strings.Join(rows, " ")
}

func TestTimeOfFiles(t *testing.T) {
	t.Parallel()
	const s, m, h = time.Second, time.Minute, time.Hour
	at := func(name string, age time.Duration) string { return written(name, age, 0) }
	pair := func(name string, age time.Duration) string { return list(at(name+"1", age), at(name+"2", age+s)) }
	node := func(age time.Duration) string {
		return fmt.Sprintf("apiVersion: v1\nkind: Node\nmetadata: {name: node, resourceVersion: \"%d\"}\nstatus: {conditions: [{lastHeartbeatTime: %q}]}\n",
			versionAt(age), noon().Add(-age).Format(time.RFC3339))
	}
	cluster := func(others ...string) []string {
		return []string{list(append(others, at("a1", s), at("a2", 2*s), at("a3", 4*s), at("a4", 7*s))...)}
	}
	const healthy = "a1=Held a2=Held a3=Held a4=Held "
	typed := func(readAge time.Duration, object string) string {
		return strings.NewReplacer("apiVersion: v1", "apiVersion: coordination.k8s.io/v1", "kind: List", "kind: LeaseList",
			`resourceVersion: ""`, fmt.Sprintf(`resourceVersion: "%d"`, versionAt(readAge))).Replace(list(object))
	}

	for name, test := range map[string]struct {
		files         []string
		want, warning string
	}{
		"one list is one moment":        {[]string{list(at("a", 0), at("b", m), at("c", m))}, "a=Held b=Expired c=Expired", ""},
		"alone":                         {[]string{at("a", h)}, "a=Unknown", ""},
		"alone, as a multilock":         {[]string{list(lease("a", "x", h), configMapLock("a", "x", h))}, "a=Unknown", ""},
		"a split brain is not alone":    {[]string{list(lease("a", "x", 0), configMapLock("a", "y", 0))}, "a=SplitBrain", ""},
		"alone, a node an hour later":   {[]string{at("a", h) + "---\n" + node(0)}, "a=Expired", ""},
		"alone, a node minutes later":   {[]string{list(at("a", 3*m), node(0))}, "a=Unknown", ""},
		"kinds listed minutes apart":    {[]string{list(at("a1", 3*m), at("a2", 3*m), node(0))}, "a1=Held a2=Held", ""},
		"no command takes an hour":      {[]string{list(at("a1", h), at("a2", h), node(0))}, "a1=Expired a2=Expired", ""},
		"lists minutes apart":           {[]string{pair("a", 4*m) + pair("b", 0)}, "a1=Held a2=Held b1=Held b2=Held", ""},
		"lone locks at a steady pace":   {[]string{list(at("a", 4*m)) + list(at("b", 2*m)) + list(at("c", 0))}, "a=Held b=Held c=Held", ""},
		"a later list was read later":   {[]string{pair("a", 0) + list(at("b", 4*m))}, "a1=Held a2=Held b=Expired", ""},
		"or the lists are out of order": {[]string{pair("a", 0) + pair("b", 4*m)}, "a1=Held a2=Held b1=Unknown b2=Unknown", ""},
		"files an hour apart":           {[]string{pair("a", h), pair("b", 0)}, "a1=Held a2=Held b1=Held b2=Held", "collected over 1h"},
		"one lock an hour earlier":      {[]string{at("a", h), pair("b", 0)}, "a=Unknown b1=Held b2=Held", ""},
		"a quick dump, one hours old":   {[]string{at("a", 0), at("b", 3*h), at("c", s), at("d", 2*s)}, "a=Held b=Expired c=Held d=Held", ""},
		"a quick dump, one minutes old": {[]string{at("a", 0), at("b", 3*m), at("c", s), at("d", 2*s)}, "a=Held b=Unknown c=Held d=Held", ""},
		"two that stopped days ago":     {[]string{pair("a", 72*h), pair("b", 0)}, "a1=Expired a2=Expired b1=Held b2=Held", ""},
		"a list's own version":          {[]string{typed(0, at("a", 3*m)), pair("b", s)}, "a=Expired b1=Held b2=Held", ""},
		"a leftover in its own file":    {[]string{configMapLock("a", "old", h), list(lease("a", "a", 0), lease("b", "b", 0))}, "a=Held b=Held", ""},

		"a fast node":                {cluster(written("f1", 3*s, 95*s), written("f2", 5*s, 95*s)), healthy + "f1=Held f2=Held", "taken to be fast"},
		"a fast node wrote last":     {cluster(written("f", 0, 40*s)), healthy + "f=Held", "taken to be fast"},
		"two fast nodes":             {cluster(written("f", 3*s, h), written("g", 3*s, 5*m)), healthy + "f=Held g=Held", "f/f has a renew time (59m|1h)"},
		"a fast node that stopped":   {cluster(written("f", m, 5*m)), healthy + "f=Expired", "taken to be fast"},
		"a slow node":                {cluster(written("s1", 3*s, -95*s), written("s2", 5*s, -95*s)), healthy + "s1=Held s2=Held", ""},
		"slow, or edited":            {cluster(written("s", 3*s, -95*s)), healthy + "s=Unknown", ""},
		"edited after days":          {cluster(written("s", 3*s, -72*h)), healthy + "s=Expired", ""},
		"many stopped, one survived": {cluster(at("z", -2*m)), "a1=Expired a2=Expired a3=Expired a4=Expired z=Held", ""},
		"a fast clock without versions": {
			[]string{list(lease("a", "a", 0), lease("b", "b", s), lease("c", "c", 2*s), lease("f", "f", -h))},
			"a=Held b=Held c=Held f=Held", `shop/f has a renew time 1h0m0s after most others.*--at 2026-03-10T13:00:00Z`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := readFolder(t, test.files...)
			if got := states(d); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
			wantWarning(t, d, test.warning)
		})
	}
}

func TestAListThatWasSplitIntoFilesIsOneMoment(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "leases")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	for name, age := range map[string]time.Duration{"a1": time.Minute, "a2": 0} {
		if err := os.WriteFile(filepath.Join(dir, name+".yaml"), []byte(written(name, age, 0)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	d, err := dump.Read(t.Context(), dump.Input{Paths: []string{dir}})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := states(d), "a1=Expired a2=Held"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
