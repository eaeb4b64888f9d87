package judge

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/e2e/nodes/truth"
)

const first, second = "cart-1-aaaaa", "cart-1-bbbbb"

func at(seconds float64) time.Time {
	return time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC).Add(time.Duration(seconds * float64(time.Second)))
}

// crashScene has a leader that panics at 20s. The kubelet says so at 22s, or never,
// and the standby takes over at 40s.
func crashScene(reported bool) *truth.Scene {
	scene := &truth.Scene{Runs: []truth.Run{
		{Pod: first, Log: []truth.Entry{
			{At: at(0), Kind: truth.Start}, {At: at(1), Kind: truth.Lead}, {At: at(1), Until: at(20), Kind: truth.Work}, {At: at(20), Kind: truth.Crash},
		}},
		{Pod: second, Log: []truth.Entry{
			{At: at(0), Kind: truth.Start}, {At: at(0), Until: at(40), Kind: truth.Idle}, {At: at(40), Kind: truth.Lead}, {At: at(40), Until: at(60), Kind: truth.Work},
		}},
	}}
	renew := func(pod string, from, to float64) {
		for t := from; t <= to; t++ {
			scene.Leases = append(scene.Leases, truth.Version[coordinationv1.Lease]{Seen: at(t + 0.01), Object: &coordinationv1.Lease{
				Spec: coordinationv1.LeaseSpec{HolderIdentity: ptr.To(pod + "_x"), LeaseDurationSeconds: ptr.To[int32](8), RenewTime: &metav1.MicroTime{Time: at(t)}},
			}})
		}
	}
	renew(first, 1, 19)
	renew(second, 40, 60)
	if reported {
		exit := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{FinishedAt: metav1.NewTime(at(20))}}
		scene.Pods = []truth.PodVersion{{Seen: at(22), Object: &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: first}, Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{State: exit}}},
		}}}
	}
	return scene
}

func says(command string, when float64, stdout string) Answer {
	return Answer{Args: strings.Fields(command), Span: truth.Span{From: at(when), To: at(when + 0.2)}, Stdout: stdout}
}

func refuses(when float64, stderr string) Answer {
	answer := says("who", when, "")
	answer.Status, answer.Stderr = 1, stderr
	return answer
}

func listed(state, pod, condition string) string {
	if pod == "" {
		return fmt.Sprintf(`{"items": [{"state": %q}]}`, state)
	}
	return fmt.Sprintf(`{"items": [{"state": %q, "leader": {"identity": %q, "condition": %q}}]}`, state, pod, condition)
}

func found(code, cause string) string {
	return fmt.Sprintf(`{"items": [{"code": %q, "severity": "error", "cause": %q}]}`, code, cause)
}

func line(when float64, fields string, args ...any) string {
	return fmt.Sprintf("{\"time\": %q, %s}\n", at(when).Format(time.RFC3339), fmt.Sprintf(fields, args...))
}

func elected(when float64, pod string) string {
	return line(when, `"type": "Elected", "leaders": "one", "to": %q`, pod)
}

func ended(when float64, pod, cause, message string) string {
	return line(when, `"type": "Ended", "leaders": "none", "from": %q, "cause": %q, "message": %q`, pod, cause, message)
}

func told(successor float64, cause string) string {
	return elected(1, first) + ended(20, first, cause, "") + elected(successor, second)
}

func described(outcome string) string {
	return "State: Held\nLeader: " + second + "\nLast Leaders: " + first + " until 2026-03-10T12:00:20Z: " + outcome + "\nFindings: <none>\n"
}

func TestVerdicts(t *testing.T) {
	const scraped = "kubectl_leader_up 1\n" + `kubectl_leader_election_state{state="Held"} 1` + "\n" +
		`kubectl_leader_election_holder_info{holder="` + first + `_x",kind="Lease"} 1` + "\n"
	for name, test := range map[string]struct {
		answer     Answer
		unreported bool
		worst      Verdict
	}{
		"the leader":                       {answer: says("who", 10, first), worst: True},
		"a standby":                        {answer: says("who", 10, second), worst: False},
		"dead, before the kubelet says so": {answer: says("who", 21, first), worst: Unknowable},
		"dead, after that":                 {answer: says("wait", 22.1, first), worst: False},
		"dead and not reported, in term":   {answer: says("who", 26, first), unreported: true, worst: Unknowable},
		"dead and not reported, expired":   {answer: says("who", 31, first), unreported: true, worst: False},
		"dead and marked":                  {answer: says("ls", 23, listed("Held", first, "exited")), worst: True},
		"dead and not marked":              {answer: says("ls", 23, listed("Held", first, "")), worst: False},
		"alive and marked":                 {answer: says("ls", 10, listed("Held", first, "exited")), worst: False},
		"expired":                          {answer: says("ls", 30, listed("Expired", "", "")), worst: True},
		"expired too soon":                 {answer: says("ls", 25, listed("Expired", "", "")), worst: False},
		"a refusal without a reason":       {answer: refuses(10, "no answer"), worst: NotKnown},
		"a refusal with a wrong state":     {answer: refuses(10, "its state is Released"), worst: False},
		"a refusal with a wrong pod":       {answer: refuses(10, "pod "+first+" is gone"), worst: False},
		"no findings, and a leader":        {answer: says("doctor", 10, "{}"), worst: True},
		"no findings, and no leader":       {answer: says("doctor", 23, "{}"), worst: False},
		"no-leader, and a leader":          {answer: says("doctor", 50, found("no-leader", "")), worst: False},
		"never-elected after a leader":     {answer: says("doctor", 30, found("never-elected", "")), worst: False},
		"flapping after one crash":         {answer: says("doctor", 50, found("flapping", "")), worst: False},
		"a finding without a rule":         {answer: says("doctor", 50, found("clock-skew", "")), worst: False},
		"the cause":                        {answer: says("doctor", 50, found("lost-lease", "crash")), worst: True},
		"no cause":                         {answer: says("doctor", 50, found("lost-lease", "")), worst: NotKnown},
		"a wrong cause":                    {answer: says("doctor", 50, found("lost-lease", "timeout")), worst: False},
		"a loss that is yet to come":       {answer: says("doctor", 10, found("lost-lease", "crash")), worst: False},
		"a description":                    {answer: says("describe", 50, described("exited (cause: crash)")), worst: True},
		"a yield that never was":           {answer: says("describe", 50, described("stepped down for yield")), worst: False},
		"the exporter, a little behind":    {answer: says("exporter", 24, scraped), worst: Late},
		"the exporter, far behind":         {answer: says("exporter", 26, scraped), worst: False},
		"the past":                         {answer: says("timeline", 60, told(40, "crash")), worst: True},
		"the past with a wrong cause":      {answer: says("timeline", 60, told(40, "probe-failed")), worst: False},
		"the past with a wrong time":       {answer: says("timeline", 60, told(50, "crash")), worst: False},
	} {
		t.Run(name, func(t *testing.T) {
			checkWorst(t, Case{Truth: crashScene(!test.unreported), Answers: []Answer{test.answer}}, test.worst)
		})
	}
}

// Each allowance has a case that it covers, and a near miss.
func TestAllowances(t *testing.T) {
	const ofRecording, watch = "timeline -f " + RecordingFile, "timeline json " + RecordingFile
	pause := func(pod string, from, to float64) truth.Fault {
		return truth.Fault{Name: truth.Pause, Pod: pod, Span: truth.Span{From: at(from), To: at(to)}}
	}
	asItWas := func(*truth.Scene) {}
	unreported := func(s *truth.Scene) { s.Pods = nil }
	killedInAPause := func(s *truth.Scene) {
		s.Runs[0].Log = s.Runs[0].Log[:3]
		s.Faults = []truth.Fault{pause(first, 20, 25), {Name: truth.Sigkill, Pod: first, Span: truth.At(at(21))}}
	}
	toldToStopAt := func(when float64) func(*truth.Scene) {
		return func(s *truth.Scene) {
			s.Runs[0].Log = append(s.Runs[0].Log[:3], truth.Entry{At: at(when), Kind: truth.Sigterm}, truth.Entry{At: at(when), Kind: truth.Stop})
			s.Faults = []truth.Fault{pause(first, 20, when)}
		}
	}
	toldOfItsLoss := func(s *truth.Scene) {
		s.Runs[0].Log = slices.Insert(s.Runs[0].Log, 3, truth.Entry{At: at(19.99), Kind: truth.Stop})
	}
	pastItsDeadline := func(s *truth.Scene) { s.Leases = slices.Delete(s.Leases, 13, 19) } // From 13s on.
	released := func(s *truth.Scene) { s.Leases[29].Object.Spec.HolderIdentity = nil }     // At 50s.
	releasedByTheWoken := func(s *truth.Scene) { released(s); s.Faults = []truth.Fault{pause(first, 20, 49)} }
	releasedWithoutWork := func(s *truth.Scene) {
		released(s)
		s.Runs[1].Log = append(s.Runs[1].Log[:2], truth.Entry{At: at(50), Kind: truth.Sigterm})
	}
	renewedAfterItsTerm := func(s *truth.Scene) { s.Leases = slices.Delete(s.Leases, 4, 14) } // At 15s.
	failedAt := func(when float64) func(*truth.Scene) {
		return func(s *truth.Scene) {
			s.Runs[1].Log = append(s.Runs[1].Log, truth.Entry{At: at(when), Kind: truth.Failed})
		}
	}
	graceEndsAt := func(when float64) func(*truth.Scene) {
		return func(s *truth.Scene) {
			s.Pods = []truth.PodVersion{{Seen: at(42), Object: &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: second, DeletionTimestamp: &metav1.Time{Time: at(when)}}}}}
		}
	}
	etcdStopped := func(s *truth.Scene) {
		s.Faults = []truth.Fault{{Name: truth.StopEtcd, Span: truth.Span{From: at(22.5), To: at(35)}}}
	}
	silent := says(watch, 60, elected(1, first)+line(35, `"type": "Stopped"`))
	waiting := silent
	waiting.Stderr = "Waiting for the API server"
	ledOn := elected(1, first) + line(27, `"type": "Stopped"`)
	again := line(15, `"type": "Elected", "state": "Held", "from": %q, "to": %[1]q`, first)
	release := ended(50, second, "", "released the lock")
	about := func(code, pod string) string {
		return fmt.Sprintf(`{"items": [{"code": %q, "message": %q}]}`, code, pod)
	}
	leaderless := func(seconds int) string {
		return line(40, `"type": "Elected", "state": "Held", "to": %q, "leaderlessSeconds": %d`, second, seconds)
	}

	for name, test := range map[string]struct {
		change func(*truth.Scene)
		answer Answer
		worst  Verdict
	}{
		"an exit that was not reported":         {unreported, says("timeline", 28, ledOn), Unknowable},
		"an exit that was":                      {asItWas, says("timeline", 28, ledOn), False},
		"a kill in a pause is no failed probe":  {killedInAPause, says("doctor", 50, found("lost-lease", "probe-failed")), False},
		"a release by a leader that woke":       {releasedByTheWoken, says(ofRecording, 60, release), Unknowable},
		"no leader, after such a release":       {releasedByTheWoken, says("doctor", 50.1, found("no-leader", "")), Unknowable},
		"no leader, once that is undone":        {releasedByTheWoken, says("doctor", 52, found("no-leader", "")), False},
		"no leader, after any other release":    {released, says("doctor", 50.1, found("no-leader", "")), False},
		"a release before any work":             {releasedWithoutWork, says(ofRecording, 60, release), True},
		"a release that nothing explains":       {released, says(ofRecording, 60, release), False},
		"a crash at the time of such a release": {releasedByTheWoken, says(ofRecording, 60, ended(50, second, "crash", "crashed")), False},
		"a watch that says that it waits":       {etcdStopped, waiting, Late},
		"a watch that does not":                 {etcdStopped, silent, False},
		"a watch that waits for no reason":      {asItWas, waiting, False},
		"a renewal after the term":              {renewedAfterItsTerm, says(watch, 60, again), True},
		"a renewal like any other":              {asItWas, says(watch, 60, again), False},
		"a failure since the last renewal":      {failedAt(30), says("doctor", 35, about("requests-failing", second)), True},
		"a failure before it":                   {failedAt(30), says("doctor", 50, about("requests-failing", second)), False},
		"a leader past its grace period":        {graceEndsAt(45), says("doctor", 50, about("zombie-leader", second+" is past its grace period")), True},
		"a leader within it":                    {graceEndsAt(55), says("doctor", 50, about("zombie-leader", second+" is past its grace period")), False},
		"a loss before SIGTERM":                 {toldToStopAt(30), says("doctor", 50, about("lost-lease", first)), NotKnown}, // It names no cause.
		"SIGTERM before the deadline":           {toldToStopAt(21), says("doctor", 50, about("lost-lease", first)), False},
		"a loss just before a crash":            {toldOfItsLoss, says("describe", 50, described("lost the lock")), NotKnown},
		"a crash after the deadline":            {pastItsDeadline, says("describe", 50, described("lost the lock")), NotKnown},
		"a crash alone is no loss":              {asItWas, says("describe", 50, described("lost the lock")), False},
		"the loss of another pod":               {asItWas, says("doctor", 50, about("lost-lease", second)), False},
		"the time without a leader":             {asItWas, says(watch, 60, leaderless(21)), True},
		"too short a time without one":          {asItWas, says(watch, 60, leaderless(5)), False},
		"a wrong exit status":                   {asItWas, says("describe", 50, described("exited with status 7")), False},
	} {
		t.Run(name, func(t *testing.T) {
			scene := crashScene(true)
			test.change(scene)
			checkWorst(t, Case{Truth: scene, Answers: []Answer{test.answer}}, test.worst)
		})
	}
}

func TestARecordingMayMissOnlyWhatItWasBlindFor(t *testing.T) {
	for blind, worst := range map[float64]Verdict{38: NotKnown, 50: False} {
		checkWorst(t, Case{Truth: crashScene(true), Answers: []Answer{
			says("timeline", 55, told(40, "crash")),
			says("timeline -f "+SnapshotFile, 56, told(40, "crash")),
			says("timeline -f "+RecordingFile, 57, elected(1, first)),
			says("timeline json "+RecordingFile, 58, line(blind, `"type": "Blind"`)+line(blind+4, `"type": "Sighted"`)),
		}}, worst)
	}
}

func checkWorst(t *testing.T, c Case, want Verdict) {
	t.Helper()
	statements, worst := c.Judge(), True
	for _, statement := range statements {
		worst = max(worst, statement.Verdict)
	}
	if worst != want || len(statements) == 0 {
		t.Errorf("the worst verdict is %s, want %s: %v", worst, want, statements)
	}
}

func TestTimelinesMustAgree(t *testing.T) {
	for cause, agree := range map[string]bool{"crash": true, "": false} {
		dir := t.TempDir()
		err := Case{Truth: crashScene(true), Answers: []Answer{
			says("timeline", 55, told(40, "crash")),
			says("timeline -f "+SnapshotFile, 56, told(40, cause)),
			says("timeline -f "+RecordingFile, 57, told(40, "")),
		}}.Save(dir)
		if err != nil {
			t.Fatal(err)
		}
		saved, err := Load(dir)
		if err != nil {
			t.Fatal(err)
		}
		if report := Falsehoods(saved.Judge()); (report == "") != agree {
			t.Errorf("with the cause %q in the snapshot: %q", cause, report)
		}
	}
}
