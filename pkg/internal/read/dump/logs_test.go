package dump_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/dump"
)

func TestLogs(t *testing.T) {
	t.Parallel()
	const (
		quiet = "I0301 08:00:00.000000       1 main.go:1] starting {\"apiVersion\":\"v1\"}\n"
		lost  = quiet + "I0301 08:00:01.000000       1 leaderelection.go:1] failed to renew lease shop/cart: timed out\n"
		want  = "shop/cart lost 2026-03-01"
	)
	leases := list(lease("cart", "cart-0", 0), lease("tax", "tax-0", 0))
	for name, test := range map[string]struct {
		files map[string]string
		want  string
	}{
		"alone":                 {map[string]string{"a.log": lost}, want},
		"rotated and packed":    {map[string]string{"a.log.1.gz": gzipped(lost), "a.log": quiet}, want},
		"a table":               {map[string]string{"logs/a.csv": "a,b,c\n2026-03-01T08:00:01Z,\"failed to renew lease shop/cart: timed out\",c\n"}, want},
		"beside a dump":         {map[string]string{"a.log": lost, "a.yaml": leases}, want},
		"pasted around a dump":  {map[string]string{"a.yaml": "$ kubectl logs cart-0\n" + lost + "$ kubectl get leases -o yaml\n" + leases}, want},
		"quoted in a mail":      {map[string]string{"a.log": "> " + strings.ReplaceAll(lost, "\n", "\n> ")}, want},
		"with no-break spaces":  {map[string]string{"a.log": quiet + strings.ReplaceAll(lost, " ", "\u00A0")}, want},
		"with colours":          {map[string]string{"a.log": strings.ReplaceAll(lost, "shop/cart", "\x1b[1mshop/cart\x1b[0m")}, want},
		"the kubelet's folders": {map[string]string{"shop_cart-0_0d1c4697-03cc-42a9-b751-9105f467afbd/manager/0.log": lost}, want + " shop/cart-0 manager"},
		"must-gather":           {map[string]string{"namespaces/shop/pods/cart-0/manager/manager/logs/previous.log": lost}, want + " shop/cart-0 manager"},
		"cluster-info dump": {
			map[string]string{"a.json": asJSON(leases) + "==== START logs for container c of pod shop/p ====\n" + lost + "==== END logs for container c of pod shop/p ====\n"},
			want + " shop/p c",
		},
		"no election": {map[string]string{"a.log": quiet}, "no .log file with lines of a leader election"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			for path, text := range test.files {
				path = filepath.Join(dir, path)
				if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
					t.Fatal(err)
				}
				if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			d, err := dump.Read(t.Context(), dump.Input{Paths: []string{dir}, Recursive: true, Today: noon()})
			got := fmt.Sprint(err)
			if err == nil && len(d.Snapshot.Runs) == 1 && d.Snapshot.Runs[0].Lost {
				r := d.Snapshot.Runs[0]
				got = fmt.Sprint(r.Lock, " lost ", r.Until.Format("2006-01-02"), " ", r.Pod, " ", r.Container)
			}
			if !strings.Contains(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestNoTimeSettlesALockThatWasNotRead(t *testing.T) {
	t.Parallel()
	answer := election.Ask(read(t, "2026-03-01T08:00:00Z successfully acquired lease shop/cart\n").Snapshot, election.Question{})
	answer.AddLogged()
	if doubts := election.AllCaveats(answer.Elections); len(doubts) != 1 || strings.Contains(doubts[0], "--at") {
		t.Errorf("the doubts are %q", doubts)
	}
}

func TestALockWithoutANamespaceGoesByItsName(t *testing.T) {
	t.Parallel()
	answer := election.Ask(read(t, "2026-03-01T08:00:00Z leaderelection lost for cart\n").Snapshot, election.Question{})
	answer.AddLogged()
	if caveats := election.AllCaveats(answer.Elections); len(caveats) != 1 || !strings.HasPrefix(caveats[0], "cart: ") {
		t.Errorf("the caveats are %q", caveats)
	}
}
