package electorlog_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

const (
	attempt  = "attempting to acquire leader lease a/b..."
	acquired = "successfully acquired lease a/b"
	getFails = "error retrieving resource lock a/b: "
	denied   = getFails + `leases.coordination.k8s.io "b" is forbidden: User "u" cannot get resource "leases"`
	gaveUp   = "failed to renew lease a/b: timed out waiting for the condition"
	lastWord = "leaderelection lost"
)

// timed takes seconds and messages in turn. A message without seconds before it has no header.
func timed(parts ...any) string {
	var log strings.Builder
	for _, part := range parts {
		if second, ok := part.(int); ok {
			log.WriteString(time.Date(2026, 3, 1, 8, 0, second, 0, time.UTC).Format(time.RFC3339) + " INFO ")
		} else {
			fmt.Fprintln(&log, part)
		}
	}
	return log.String()
}

func TestJudge(t *testing.T) {
	t.Parallel()
	const (
		limiter  = getFails + "client rate limiter Wait returned an error: context deadline exceeded"
		conflict = "Failed to update lock: the object has been modified"
		flink    = "Create KubernetesLeaderElector b with lock identity me."
	)
	for name, test := range map[string]struct{ log, want string }{
		"denied from the start":              {timed(0, attempt, 0, denied), "a/b never forbidden"},
		"denied after a long wait":           {timed(0, attempt, 600, denied, 603, denied), "a/b fails forbidden"},
		"denied, without the start":          {timed(0, denied, 3, denied, 6, denied), "a/b fails forbidden"},
		"denied, and then silent":            {timed(0, attempt, 0, denied, 3, denied, 6, denied, 20, "work"), "a/b waits"},
		"denied before a restart":            {timed(0, attempt, 0, denied, 9, attempt), "a/b waits; a/b waits"},
		"an unknown error":                   {timed(0, attempt, 0, getFails+"odd", 3, getFails+"odd", 6, getFails+"odd"), "a/b never"},
		"a passing error, twice":             {timed(0, attempt, 0, getFails+"EOF", 3, getFails+"EOF"), "a/b fails unreachable"},
		"a cause that has passed":            {timed(0, denied, 60, getFails+"odd", 120, getFails+"odd", 180, getFails+"odd"), "a/b fails"},
		"conflicts in an election":           {timed(0, attempt, 0, conflict, 2, conflict, 4, conflict, 6, conflict, 8, conflict), "a/b waits"},
		"taken after a timeout that passed":  {timed(0, acquired, 16, "Failed to update lock optimistically: context deadline exceeded", 18, conflict, 23, gaveUp), "a/b lost conflict"},
		"taken after a lost connection":      {timed(0, acquired, 16, "Failed to update lock: connection refused", 18, conflict, 28, gaveUp), "a/b lost conflict"},
		"a conflict with its own late write": {timed(0, acquired, 16, "Failed to update lock: context deadline exceeded", 18, conflict, 20, gaveUp), "a/b lost timeout"},
		"the same, with slow retries":        {timed(0, acquired, 16, "Failed to update lock: context deadline exceeded", 42, conflict, 55, gaveUp), "a/b lost timeout"},
		"conflicts that go on":               {timed(0, attempt, 0, conflict, 20, conflict, 40, conflict, 60, conflict, 80, conflict), "a/b fails conflict"},
		"a leader that fails once":           {timed(0, acquired, 9, denied), "a/b led"},
		"a leader that fails twice":          {timed(0, acquired, 9, denied, 11, denied), "a/b fails forbidden"},
		"it cannot create the lock":          {timed(0, `error initially creating leader election record: namespaces "a" not found`), "/ never namespace-missing"},
		"settings that are refused":          {timed("panic: leaseDuration must be greater than renewDeadline"), "/ never invalid-config"},
		"lost, with no failed renewal":       {timed(0, acquired, 9, lastWord), "a/b stopped"},
		"lost, and cannot release":           {timed(0, acquired, 8, denied, 9, gaveUp, 19, limiter, 19, lastWord), "a/b lost forbidden"},
		"lost, after a failed request":       {timed(0, acquired, 8, denied, 9, lastWord), "a/b lost forbidden"},
		"lost, after a signal":               {timed(0, "received SIGTERM", 1, gaveUp, 1, lastWord), "a/b waits"},
		"the error after the loss":           {timed(0, gaveUp, 4, getFails+"EOF"), "a/b lost unreachable"},
		"errors after the loss of two locks": {
			timed(0, gaveUp, 0, "failed to renew lease a/c: timed out", 20, "Failed to update lock: admission webhook denied it"),
			"a/b lost; a/c lost; / fails admission-denied",
		},
		"errors long after the loss":   {timed(0, gaveUp, 40, denied), "a/b lost; a/b fails forbidden"},
		"the limiter at the deadline":  {timed(0, limiter, 0, gaveUp), "a/b lost timeout"},
		"no time left for the limiter": {timed(0, getFails+"rate limiter Wait: would exceed context deadline", 0, gaveUp), "a/b lost timeout"},
		"errors after a loss that states its cause": {
			timed(0, acquired, 9, `Stopped leading lock=a/b cause="leadership lost: Lease a/b was deleted"`, 11, denied), "a/b lost lock-deleted",
		},
		"a deleted lock that it made anew": {
			timed(0, acquired, 9, "Failed to update lock: UID in precondition", 25, conflict, 30, gaveUp), "a/b lost conflict",
		},
		"a deleted lock, and what follows": {
			timed(0, "Failed to update lock: UID in precondition", 1, "Failed to update lock: resource name may not be empty", 5, getFails+"would exceed context deadline", 5, gaveUp),
			"a/b lost lock-deleted",
		},
		"the limiter before it":        {timed(0, limiter, 6, gaveUp), "a/b lost client-throttled"},
		"a request that hung":          {timed(0, "failed to renew lease a/b: failed to tryAcquireOrRenew context deadline exceeded"), "a/b lost timeout"},
		"a wrapped error":              {timed(0, getFails+"Get", "  dial tcp: refused", 1, gaveUp), "a/b lost unreachable"},
		"a wrapped URL of an election": {timed(0, getFails+"Get", `"https://h/leader-election": dial tcp`, 1, gaveUp), "a/b lost unreachable"},
		"the error in a stack trace": {
			timed(0, "Exception occurred while acquiring lock 'LeaseLock: a - b (me)'", "io.leaderelection.LockException: no", "\tat io.LeaderElector.run(A.java:1)", "Caused by: io.ClientException: Unauthorized"),
			"a/b fails unauthorized",
		},
		"a wrapped name":            {timed(0, "failed to renew lease", "a/b: timed out"), "a/b lost"},
		"newest first":              {timed(9, attempt, 5, gaveUp, 4, denied, 0, acquired), "a/b lost forbidden; a/b waits"},
		"a recovery":                {timed(0, gaveUp, 0, `Attempting to recover leader lease... lock=a/b`, 9, "Successfully recovered lease lock=a/b"), "a/b lost; a/b led"},
		"a leader's panic":          {timed(0, acquired, "panic: oops"), "a/b lost crash"},
		"a panic as the last line":  {timed(0, acquired, 1, "Observed a panic: oops", "main.main()"), "a/b lost crash"},
		"a panic that is recovered": {timed(0, acquired, 1, "Observed a panic: oops", 2, "Reconciler error"), "a/b led"},
		"taken before the excerpt":  {timed(0, "lock is held by you and has not yet expired", 2, gaveUp), "a/b lost conflict"},
		"a primary that is demoted": {
			timed(0, "I am (db-0), the leader with the lock", 9, "Request to server https://h:443 failed: Read timed out.", 9, "failed to update leader lock", 9, "Demoting self (immediate-nolock)"),
			"/ lost timeout",
		},
		"a panic after a failure that passed":  {timed(0, acquired, 9, "Failed to update lock: UID in precondition", 16, "work", "panic: oops"), "a/b lost crash"},
		"a panic while requests fail":          {timed(0, acquired, 9, denied, 11, denied, "panic: oops"), "a/b lost crash"},
		"the same, if no loss would be logged": {timed(0, "Started being a leader", 9, denied, 11, denied, "panic: oops"), "a/b lost forbidden"},
		"a standby's panic":                    {timed(0, attempt, "panic: oops"), "a/b waits"},
		"a panic to stop":                      {timed(0, denied, 1, gaveUp, "panic: oops"), "a/b lost forbidden"},
		"a panic that it survives":             {timed(0, acquired, "thread 'a' panicked at a.rs:1", 600, "work"), "a/b led"},
		"one term in several messages":         {timed(0, "Waiting to become a leader", 1, "Started being a leader", 1, "I'm the new leader"), "/ led"},
		"an elector that logs no loss":         {timed(0, "Started being a leader", 9, "Stopped being a leader => exiting"), "/ lost"},
		"the same, as it is shut down":         {timed(0, "Started being a leader", 9, "Shutdown started", 9, "Stopped being a leader => exiting"), "/ stopped"},
		"a leader known by identity":           {timed(0, flink, 1, "New leader elected me for b.", 9, "New leader elected you for b."), "/b lost conflict"},
		"a standby known by identity":          {timed(0, flink, 1, "New leader elected you for b."), "/b waits"},
		"an identity that comes last":          {timed(0, "New leader with identity: me", 9, "Stopped leading for identity: me. Exiting."), "/ lost"},
		"a read that ends the failures":        {timed(0, attempt, 0, denied, 3, "lock is held by you and has not yet expired"), "a/b waits"},
	} {
		if got := story(electorlog.Parse(test.log)); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAPauseExplainsALossWhateverIsLoggedOnWaking(t *testing.T) {
	t.Parallel()
	const (
		stopped = `Stopped leading lock=a/b cause="leadership lost: the lock was not renewed within RenewDeadline"`
		paused  = "The term ended while this process was paused or had no CPU, and another replica may lead by now lock=a/b"
		failed  = `Request for the lock failed err="context deadline exceeded" lock=a/b`
	)
	for _, log := range []string{
		timed(0, acquired, 30, paused, 30, stopped),
		timed(0, acquired, 30, stopped, 30, paused, 32, failed),
		timed(0, acquired, 30, failed, 30, stopped, 30, paused),
	} {
		if runs := electorlog.Parse(log); story(runs) != "a/b lost paused" || strings.Count(strings.Join(runs[0].Lines(), "\n"), "was paused") != 1 {
			t.Errorf("got %+v for:\n%s", runs, log)
		}
	}
}

func TestRotatedFilesAreOneLog(t *testing.T) {
	t.Parallel()
	older, newer := timed(0, acquired, 50, denied, 52, denied), timed(54, "work", 900, "work")
	var p electorlog.Parser
	for _, text := range []string{newer, older, older} {
		_, _ = p.Write([]byte(text))
		p.EndFile()
	}
	if runs := p.Runs(); story(runs) != "a/b led" || runs[0].Until.Minute() != 15 {
		t.Errorf("got %+v", runs)
	}
}

func TestMoreLinesThanAreHeld(t *testing.T) {
	t.Parallel()
	const count = 25_000
	var lines []string
	for i := range count {
		lines = append(lines, timed(i, getFails+"EOF"))
	}
	if runs := electorlog.Parse(strings.Join(lines, "")); len(runs) != 1 || runs[0].Failures != count {
		t.Errorf("got %+v", runs)
	}
	slices.Reverse(lines)
	if _, err := new(electorlog.Parser).Write([]byte(strings.Join(lines, ""))); !errors.Is(err, electorlog.ErrUnsorted) {
		t.Errorf("newest first, the error is %v", err)
	}
}

func TestCauses(t *testing.T) {
	t.Parallel()
	for err, want := range map[string]electorlog.Cause{
		`Get "https://h": x509: certificate has expired`:                        electorlog.TLS,
		`Get "https://h": net/http: TLS handshake timeout`:                      electorlog.Unreachable,
		`failed calling webhook "w": x509: certificate has expired`:             electorlog.AdmissionDenied,
		`the server could not find the requested resource`:                      electorlog.BadRequest,
		`Lease "B" is invalid: metadata.name: Invalid value`:                    electorlog.InvalidConfig,
		`Get "https://h/apis/namespaces/unauthorized/leases/b": i/o timeout`:    electorlog.Timeout,
		`read tcp 192.0.2.7:1->192.0.2.1:443: read: connection timed out`:       electorlog.Unreachable,
		`an error on the server ("") has prevented the request from succeeding`: "",
	} {
		if got := electorlog.Parse(getFails + err)[0].Cause; got != want {
			t.Errorf("got %q, want %q from %s", got, want, err)
		}
	}

	docs, err := os.ReadFile("../../../../docs/causes.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, cause := range electorlog.Causes() {
		if remedy := cause.Remedy(""); !strings.Contains(string(docs), "| `"+string(cause)+"` |") || len(remedy.Looks) == 0 {
			t.Errorf("%s lacks its row in docs/causes.md, or its remedy", cause)
		}
	}
}

func TestAdviceFollowsTheUser(t *testing.T) {
	t.Parallel()
	for user, want := range map[string]string{
		"system:anonymous":                "Grant that user nothing",
		"system:serviceaccount:a:b":       "Give the ServiceAccount",
		"system:serviceaccount:a:default": "one of its own",
		"system:kube-scheduler":           "ClusterRole",
		"system:node:n":                   "the right kubeconfig",
	} {
		r := electorlog.Parse(strings.Replace(denied, `"u"`, `"`+user+`"`, 1))[0]
		if advice := r.Cause.Remedy(r.User).Advice; !strings.Contains(advice, want) {
			t.Errorf("%s: %q is not in %q", user, want, advice)
		}
	}
}

func TestErrorsLoseTheirCredentials(t *testing.T) {
	t.Parallel()
	for _, rest := range []string{
		`invalid header field value "Bearer hunter2\n" for key Authorization`,
		`the server says {"token":"hunter2"}`,
		"EOF session=hunter2",
		"EOF,cart-0,hunter2",
		"odd\npassword: hunter2",
		"EOF\npanic: hunter2",
	} {
		runs := electorlog.Parse("Started being a leader\n" + getFails + rest)
		if kept := fmt.Sprint(runs); strings.Contains(kept, "hunter2") || runs[0].CauseText == "" {
			t.Errorf("kept %s", kept)
		}
	}
}
