package dump_test

import (
	"fmt"
	"math/rand/v2"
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
	return strings.Replace(lease(name, name, age-skew), "namespace: shop", fmt.Sprintf("namespace: ns-%c\n  resourceVersion: \"%d\"", name[0], versionAt(age)), 1)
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
		files []string
		at    time.Time
		want  string
	}{
		"newer in the same answer":     {files: []string{list(at("b", m), at("c", m), at("a1", 0), at("a2", s))}, want: "a1=Held a2=Held b=Expired c=Expired"},
		"the newest has no witness":    {files: []string{list(at("a", 0), at("b", m))}, want: "a=Unknown b=Expired"},
		"earlier in the same file":     {files: []string{pair("a", 0) + pair("b", 4*m)}, want: "a1=Held a2=Held b1=Expired b2=Expired"},
		"later in the same file":       {files: []string{at("a", h) + "---\n" + node(0)}, want: "a=Unknown"},
		"a later kind of the list":     {files: []string{list(at("a1", 3*m), at("a2", 3*m), node(0))}, want: "a1=Held a2=Held"},
		"a list's own version":         {files: []string{typed(0, at("a", 3*m)), pair("b", s)}, want: "a=Expired b1=Held b2=Held"},
		"files over a day newer":       {files: []string{pair("a", 25*h), pair("b", 0)}, want: "a1=Expired a2=Expired b1=Held b2=Held"},
		"files hours newer":            {files: []string{pair("a", 23*h), at("b", 3*h), pair("c", 0)}, want: "a1=Held a2=Held b=Unknown c1=Held c2=Held"},
		"a witness in another file":    {files: []string{at("a", h), at("b", h+9*s), at("c", 0)}, want: "a=Held b=Held c=Unknown"},
		"a steady pace proves nothing": {files: []string{list(at("a", 4*m)) + list(at("b", 2*m)) + list(at("c", 0))}, want: "a=Unknown b=Unknown c=Unknown"},
		"--at":                         {files: []string{at("a", 0), pair("b", m)}, at: noon(), want: "a=Held b1=Expired b2=Expired"},

		"alone":                      {files: []string{at("a", h)}, want: "a=Unknown"},
		"alone, as a multilock":      {files: []string{list(lease("a", "x", h), configMapLock("a", "x", h))}, want: "a=Unknown"},
		"two locks of one pod":       {files: []string{list(lease("a", "pod_1", h), lease("b", "pod_2", h))}, want: "a=Unknown b=Unknown"},
		"a release is no witness":    {files: []string{list(lease("a", "a", h), lease("b", `""`, h))}, want: "a=Unknown b=Released"},
		"nor is a lock that ran out": {files: []string{at("a", h), list(at("b", h), at("c1", 0), at("c2", 0))}, want: "a=Unknown b=Expired c1=Held c2=Held"},
		"a split brain":              {files: []string{list(lease("a", "x", 0), configMapLock("a", "y", 0))}, want: "a=SplitBrain"},
		"a leftover in its own file": {
			files: []string{list(configMapLock("a", "old", h), configMapLock("c", "c", h)), list(lease("a", "a", 0), lease("b", "b", 0))}, want: "a=Held b=Held c=Held",
		},

		"a fast node":               {files: cluster(written("f1", 3*s, 95*s), written("f2", 5*s, 95*s)), want: healthy + "f1=Held f2=Held"},
		"that also wrote last":      {files: cluster(written("f1", 0, 95*s), written("f2", 5*s, 95*s)), want: healthy + "f1=Held f2=Held"},
		"beside one that stopped":   {files: cluster(at("b", m), written("f1", 3*s, h), written("f2", 5*s, h)), want: healthy + "b=Expired f1=Held f2=Held"},
		"two fast nodes":            {files: cluster(written("f", 3*s, h), written("g", 3*s, 5*m)), want: healthy + "f=Unknown g=Unknown"},
		"a time years ahead":        {files: cluster(written("f", h, 50000*h)), want: healthy + "f=Unknown"},
		"a slow node":               {files: cluster(written("s1", 3*s, -95*s), written("s2", 5*s, -95*s)), want: healthy + "s1=Held s2=Held"},
		"a slow node, with --at":    {files: cluster(written("s1", 3*s, -95*s), written("s2", 5*s, -95*s)), at: noon(), want: healthy + "s1=Unknown s2=Unknown"},
		"slow, or edited":           {files: cluster(written("s", 3*s, -95*s)), want: healthy + "s=Unknown"},
		"edited after days":         {files: cluster(written("s", 3*s, -72*h)), want: healthy + "s=Expired"},
		"one fast, or many stopped": {files: cluster(at("z", -2*m)), want: "a1=Unknown a2=Unknown a3=Unknown a4=Unknown z=Unknown"},
		"many stopped, two did not": {files: cluster(at("x", -2*m), at("z", -2*m)), want: "a1=Expired a2=Expired a3=Expired a4=Expired x=Held z=Held"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files := map[string]string{}
			for i, text := range test.files {
				files[fmt.Sprintf("%d.yaml", i)] = text
			}
			d := mustRead(t, dump.Input{Paths: []string{folderOf(t, files)}, At: test.at})
			if got := states(d); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
			wantWarning(t, d, "")
		})
	}
}

// However slowly and unevenly a healthy cluster is collected, no lock has expired, and
// one line names --at.
func TestASlowDumpExpiresNothing(t *testing.T) {
	t.Parallel()
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		files, age := map[string]string{}, 20*time.Hour
		for namespace := 'a'; namespace <= 'z'; namespace++ {
			age -= time.Duration(random.ExpFloat64()*random.ExpFloat64()*float64(5*time.Minute)) + time.Second
			var leases []string
			for i := range 1 + random.IntN(3) {
				leases = append(leases, written(fmt.Sprintf("%c%d", namespace, i), age+time.Duration(random.Int64N(int64(10*time.Second))), 0))
			}
			files[fmt.Sprintf("%d.yaml", random.IntN(1+int(seed)))] += list(leases...)
		}
		d := mustRead(t, dump.Input{Paths: []string{folderOf(t, files)}})
		doubts := election.AllCaveats(election.Ask(d.Snapshot, election.Question{}).All)
		if got := states(d); strings.Contains(got, "Expired") || !strings.Contains(got, "Held") || strings.Count(fmt.Sprint(doubts), "--at") != min(strings.Count(got, "Unknown"), 1) {
			t.Errorf("seed %d: got %s, and %q", seed, got, doubts)
		}
	}
}

func TestAListThatWasSplitIntoFilesIsOneMoment(t *testing.T) {
	t.Parallel()
	dir := folderOf(t, map[string]string{"leases/a1.yaml": written("a1", time.Minute, 0), "leases/a2.yaml": written("a2", 0, 0)})
	d := mustRead(t, dump.Input{Paths: []string{dir}, Recursive: true})
	if got, want := states(d), "a1=Expired a2=Unknown"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
