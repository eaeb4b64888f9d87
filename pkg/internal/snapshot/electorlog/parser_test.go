package electorlog_test

import (
	"errors"
	"fmt"
	"math/rand"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

const cases = "../../../../testdata/cases"

// story returns such as "shop/cart lost etcd".
func story(runs []electorlog.Run) string {
	var stories []string
	for _, r := range runs {
		what := "waits"
		switch {
		case r.Lost:
			what = "lost " + string(r.Cause)
		case r.Stopped:
			what = "stopped"
		case r.OnlyFailed():
			what = "never " + string(r.Cause)
		case r.Led && !r.Failing():
			what = "led"
		case r.Failing():
			what = "fails " + string(r.Cause)
		}
		stories = append(stories, strings.TrimSpace(fmt.Sprint(r.Pod.Name, " ", r.Lock, " ", what)))
	}
	return strings.Join(stories, "; ")
}

func TestCases(t *testing.T) {
	for name, want := range map[string]string{
		"admission-prefix":    "ca-injector-5b9945d65c-44grz kube-system/ca-injector-leader never admission-denied",
		"conflict-zap-json":   "mail/relay-leader lost conflict",
		"deleted-klog":        "builds/runner-pool lost lock-deleted",
		"etcd-journald":       "kube-system/kube-controller-manager lost etcd",
		"forbidden-klog":      "orders/order-operator-lock never forbidden",
		"healthy-leader":      "shop/cart-leader led",
		"healthy-one-error":   "price-ccd587c647-s2vd4 shop/price-leader led",
		"healthy-standby":     "shop/stock-leader waits",
		"namespace-zap-json":  "widget-system/7c1e94ab.example.com never namespace-missing",
		"throttled-klog-json": "fleet/fleet-manager lost client-throttled",
		"timeout-zap-console": "analytics/cube-operator-leader lost timeout",
		"unauthorized-logrus": "net/ipam-lock lost unauthorized",
		"unreachable-cri":     "gateway/gateway-leader lost unreachable",
	} {
		text, err := os.ReadFile(filepath.Join(cases, "log-"+name+".log"))
		if err != nil {
			t.Fatal(err)
		}
		runs := electorlog.Parse(string(text))
		if got := story(runs); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
			continue
		}
		r := runs[0]
		r.SetYear(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC))
		if !r.Until.After(r.Started) || r.Started.Format("2006-01-02 15") != "2026-03-01 08" {
			t.Errorf("%s: from %s until %s", name, r.Started, r.Until)
		}

		random := rand.New(rand.NewSource(1))
		var pieces electorlog.Parser
		for len(text) > 0 {
			n, _ := pieces.Write(text[:min(1+random.Intn(300), len(text))])
			text = text[n:]
		}
		if got := pieces.Runs(); !reflect.DeepEqual(got, runs) {
			t.Errorf("%s in pieces:\n%+v, want\n%+v", name, got, runs)
		}
	}
}

// klog returns the messages as lines of the elector, two seconds apart. One that
// begins with a file's name is from there.
func klog(messages ...string) string {
	var log strings.Builder
	for i, message := range messages {
		if !strings.Contains(message, ".go:") {
			message = "leaderelection.go:1] " + message
		}
		fmt.Fprintf(&log, "E0301 08:00:%02d.000000       1 %s\n", 2*i, message)
	}
	return log.String()
}

func TestStories(t *testing.T) {
	const (
		failed   = "failed to renew lease a/b: timed out waiting for the condition"
		lost     = `main.go:1] "problem running manager" err="leader election lost"`
		timeout  = `Failed to update lock optimitically: Put "https://10.0.0.1/apis/coordination.k8s.io/v1/namespaces/a/leases/b": context deadline exceeded, falling back to slow path`
		limiter  = "error retrieving resource lock a/b: client rate limiter Wait returned an error: rate: Wait(n=1) would exceed context deadline"
		conflict = `Failed to update lock: Operation cannot be fulfilled on leases.coordination.k8s.io "b": the object has been modified`
	)
	prefixed := func(pod, log string) string {
		return "[pod/" + pod + "/c] " + strings.ReplaceAll(strings.TrimSpace(log), "\n", "\n[pod/"+pod+"/c] ") + "\n"
	}
	for name, test := range map[string]struct{ log, want string }{
		"no error before the loss":          {klog(attempt, acquired, failed, lost), "a/b lost"},
		"the limiter after a timeout":       {klog(acquired, timeout, "error retrieving resource lock a/b: client rate limiter Wait returned an error: context deadline exceeded", failed), "a/b lost timeout"},
		"a conflict after a timeout":        {klog(acquired, timeout, conflict, failed), "a/b lost timeout"},
		"the limiter alone":                 {klog(limiter, failed), "a/b lost client-throttled"},
		"only the end of a log":             {klog(conflict, failed, lost), "a/b lost conflict"},
		"only the last word":                {klog(lost), "/ lost"},
		"an old error":                      {klog(acquired, timeout) + strings.ReplaceAll(klog(failed), " 08:", " 09:"), "a/b lost"},
		"errors as a standby":               {klog(attempt, timeout, acquired, failed), "a/b lost"},
		"a standby that stops":              {klog(attempt, lost), "a/b waits"},
		"a leader that is shut down":        {klog(acquired, "failed to renew lease a/b: context canceled", lost), "a/b stopped"},
		"a manager that is shut down":       {klog(acquired, `internal.go:1] "error received after stop sequence was engaged" err="leader election lost"`), "a/b stopped"},
		"a restart":                         {klog(attempt, acquired, timeout, failed, lost, attempt, acquired), "a/b lost timeout; a/b led"},
		"two locks":                         {klog(acquired, "successfully acquired lease a/c", timeout, failed, lost), "a/b lost timeout; a/c led"},
		"two replicas":                      {prefixed("x", klog(acquired, timeout)) + prefixed("y", klog(attempt, limiter)) + prefixed("x", klog(failed)), "x a/b lost timeout; y a/b fails client-throttled"},
		"the kubelet's Lease":               {klog(`controller.go:1] "Failed to update lease" err="Put \"https://x/namespaces/kube-node-lease/leases/n\": EOF"`), ""},
		"another component's lock":          {klog(acquired, "redis.go:1] Failed to update lock: dial tcp: connection refused", failed), "a/b lost"},
		"another product's lease":           {"2026-03-01T08:00:00Z [ERROR] failed to renew lease: permission denied\n", ""},
		"a webhook that cannot be reached":  {klog(`Failed to update lock: Internal error occurred: failed calling webhook "w": dial tcp: connection refused`, failed), "a/b lost admission-denied"},
		"a role that is missing":            {klog(attempt, `error retrieving resource lock a/b: leases.coordination.k8s.io "b" is forbidden: User "u" cannot get resource "leases" in API group "" in the namespace "a": RBAC: role "denied" not found`), "a/b never forbidden"},
		"fields, as from 0.35":              {klog(`"Failed to update lease optimistically, falling back to slow path" err="etcdserver: no leader" lock="a/b"`, `"Failed to renew lease" lock="a/b" err="context deadline exceeded"`), "a/b lost etcd"},
		"logrus with fields":                {`time="2026-03-01T08:00:00Z" level=error msg="Error retrieving lease lock" error=Unauthorized lock=a/b` + "\n", "a/b fails unauthorized"},
		"Docker's files":                    {`{"log":"E0301 08:00:00.0 1 leaderelection.go:1] \"Error retrieving lease lock\" err=\"Unauthorized\" lock=\"a/b\"\n","stream":"stderr","time":"2026-03-01T08:00:00Z"}`, "a/b fails unauthorized"},
		"CRLF":                              {strings.ReplaceAll(klog(acquired, timeout, failed), "\n", "\r\n"), "a/b lost timeout"},
		"without times, as people paste it": {limiter + "\n" + failed, "a/b lost client-throttled"},
	} {
		if got := story(electorlog.Parse(test.log)); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestATermIsKnownToLastOnlyWhileItsProcessLogs(t *testing.T) {
	const acquired, other = "successfully acquired lease a/b", "main.go:1] working"
	for name, test := range map[string]struct {
		log    string
		second int
	}{
		"to the last line":       {klog(acquired, other, other) + "\tgoroutine 1\n", 4},
		"to the loss":            {klog(acquired, "failed to renew lease a/b: x", other), 2},
		"to a release":           {klog(acquired, `"Stopped leading"`, other), 2},
		"not into the next life": {klog(acquired, other, other, "attempting to acquire leader lease a/b..."), 0},
	} {
		if got := electorlog.Parse(test.log)[0].Until.Second(); got != test.second {
			t.Errorf("%s: until second %d, want %d", name, got, test.second)
		}
	}
}

func TestOnlyTheElectorsWordsAreKept(t *testing.T) {
	runs := electorlog.Parse(`{"ts":1.772e+09,"token":"hunter2","msg":"Error retrieving lease lock","lock":"a/b","error":"Get \"https://u:hunter2@h/x\": EOF","password":"hunter2"}
{"ts":1.772e+09,"msg":"failed to renew lease a/b: timed out","password":"hunter2"}
2026-03-01T08:00:00Z	INFO	failed to renew lease a/c: timed out	{"password": "hunter2"}`)
	if kept := fmt.Sprint(runs); strings.Contains(kept, "hunter2") || story(runs) != "a/b lost unreachable; a/c lost" {
		t.Errorf("kept %s", kept)
	}
}

func TestLimit(t *testing.T) {
	var p electorlog.Parser
	if _, err := p.Write([]byte(strings.Repeat("attempting to acquire leader lease a/b\n", 50_000))); !errors.Is(err, electorlog.ErrTooManyRuns) {
		t.Errorf("error is %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(klog("successfully acquired lease a/b", `"Failed to renew lease" lock="a/b" err="x"`))
	f.Add("Mar 01 08:05:17 h u[1]: \"leaderelection lost\\u00e9\"\n[pod/a] \"error retrieving resource lock a/b: \\\"")
	f.Fuzz(func(t *testing.T, log string) {
		for _, r := range electorlog.Parse(log) {
			if r.Lost && !r.Led || len(r.CauseText) > 700 {
				t.Errorf("%+v", r)
			}
		}
	})
}
