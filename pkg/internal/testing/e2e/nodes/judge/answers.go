package judge

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/e2e/nodes/truth"
)

// exporterLag is how far the exporter may be behind. It reads a holder's pod only
// once a renewal is a second late, and looks at that once a second.
const exporterLag = 3 * time.Second

// Judge returns the statements of all answers.
func (c Case) Judge() []Statement {
	var statements []Statement
	for _, answer := range c.Answers {
		h := hearing{facts: facts{c.Truth}, Answer: answer}
		h.hear()
		statements = append(statements, h.statements...)
	}
	return append(statements, c.compareStories()...)
}

// What timeline reads, if not the cluster.
const (
	ofSnapshot  = "timeline of a snapshot"
	ofRecording = "timeline of a recording"
	ofBoth      = "timeline of both"
	// watchLines is for a recording as an argument, whose lines are printed as they are.
	watchLines = "watch"
)

func (a Answer) command() string {
	for i, arg := range a.Args {
		switch name := filepath.Base(arg); {
		case name == SnapshotFile && slices.ContainsFunc(a.Args, func(arg string) bool { return filepath.Base(arg) == RecordingFile }):
			return ofBoth
		case name == SnapshotFile:
			return ofSnapshot
		case name == RecordingFile && a.Args[i-1] == "-f":
			return ofRecording
		case name == RecordingFile:
			return watchLines
		}
	}
	return a.Args[0]
}

// hearing is the judging of one answer.
type hearing struct {
	facts
	Answer
	statements []Statement
}

func (h *hearing) say(verdict Verdict, format string, args ...any) {
	h.statements = append(h.statements, Statement{Answer: h.Answer, Claim: fmt.Sprintf(format, args...), Verdict: verdict})
}

func (h *hearing) hear() {
	failed := h.Status != 0 && (h.Status != 2 || h.Args[0] != "doctor")
	switch command := h.Args[0]; {
	case h.Status < 0 || strings.Contains(h.Stderr, "goroutine "):
		h.say(False, "the plugin crashed")
	case command == "yield": // It is a fault, not a question.
	case failed:
		h.refusal()
	case command == "ls":
		h.ls()
	case command == "who", command == "wait":
		lines := strings.Split(strings.TrimSpace(h.Stdout), "\n")
		h.leader(podName.FindString(lines[len(lines)-1]), "")
	case command == "doctor":
		h.doctor()
	case command == "describe":
		h.describe()
	case command == "exporter":
		h.exporter()
	case command == "timeline":
		h.timeline()
	default:
		h.say(False, "the judge does not know this command")
	}
}

// List is what -o json prints.
type List[Item any] struct {
	NotChecked []json.RawMessage
	Items      []Item
}

func decode[T any](h *hearing, text string) (value T, ok bool) {
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		h.say(False, "the output is not JSON: %v", err)
		return value, false
	}
	return value, true
}

func (h *hearing) sayState(state string) {
	h.say(h.state(state, h.Span), "the state is %s", state)
}

// leader judges that the pod leads, unless its condition says that it has ended.
func (h *hearing) leader(pod, condition string) {
	switch {
	case pod == "":
		h.say(False, "a leader without a pod")
	case condition != "":
		h.say(h.condition(pod, condition, h.Span), "the holder %s is %s", pod, condition)
	}
	if pod != "" && !namesEnd(condition) && condition != "container-exited" {
		h.say(h.leads(pod, h.Span), "%s leads", pod)
	}
}

func (h *hearing) ls() {
	list, ok := decode[List[struct {
		State  string
		Leader *struct{ Identity, Condition string }
	}]](h, h.Stdout)
	switch {
	case !ok:
	case len(list.Items) == 0 && len(list.NotChecked) > 0:
		h.say(NotKnown, "whether there is a lock")
	case len(list.Items) == 0:
		h.sayState("Deleted")
	}
	for _, item := range list.Items {
		h.sayState(item.State)
		if item.Leader != nil {
			h.leader(podName.FindString(item.Leader.Identity), item.Leader.Condition)
		}
	}
}

var (
	stateWord     = regexp.MustCompile(`\b(Released|Expired|Yielding|SplitBrain|Disputed|Stuck)\b`)
	conditionWord = regexp.MustCompile(`(` + podName.String() + `)\S* (?:is |has |was )?(terminating|gone|finished|evicted|exited|restarted|replaced)\b`)
	missingWords  = regexp.MustCompile(`election \S+ not found|has no lock`)
)

// refusal judges the reasons that an error gives. One without any says "not known".
func (h *hearing) refusal() {
	// wait tells what it last saw, which may be from any time of its run.
	if state := stateWord.FindString(h.Stderr); state != "" {
		h.sayState(state)
	}
	if match := conditionWord.FindStringSubmatch(h.Stderr); match != nil {
		h.say(h.condition(match[1], match[2], h.Span), "the holder %s is %s", match[1], match[2])
	}
	if missingWords.MatchString(h.Stderr) {
		h.sayState("Deleted")
	}
	if len(h.statements) == 0 {
		h.say(NotKnown, "%s", strings.Join(strings.Fields(h.Stderr), " "))
	}
}

var metric = regexp.MustCompile(`(?m)^kubectl_leader_election_(state|holder_info|holder_ended)\{.*\b(?:state|holder|condition)="([^"]*)".*\} 1$`)

func (h *hearing) exporter() {
	values := map[string]string{}
	for _, match := range metric.FindAllStringSubmatch(h.Stdout, -1) {
		values[match[1]] = match[2]
	}
	hearIn := func(span truth.Span) []Statement {
		h := hearing{facts: h.facts, Answer: h.Answer}
		h.Span = span
		switch state := values["state"]; {
		case !strings.Contains(h.Stdout, "kubectl_leader_up 1"):
			h.say(NotKnown, "it cannot see")
		case state == "":
			h.sayState("Deleted")
		default:
			h.sayState(state)
			if state == "Held" {
				h.leader(podName.FindString(values["holder_info"]), values["holder_ended"])
			}
		}
		return h.statements
	}
	h.statements = hearIn(h.Span)
	for i, earlier := range hearIn(h.Widen(exporterLag, 0)) {
		if h.statements[i].Verdict == False && earlier.Verdict != False {
			h.statements[i].Verdict = Late
		}
	}
}
