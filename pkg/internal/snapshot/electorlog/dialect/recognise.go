package dialect

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog/unwrap"
)

// Statement is what one record says. What the record does not name is empty.
type Statement struct {
	Message
	// LogsLoss is that of the dialect.
	LogsLoss         bool
	Lock             types.NamespacedName
	Holder, Identity string
	// Words are the elector's own, up to the Error. Error may hold secrets.
	Words, Error string
}

// pattern is a Message, ready to match.
type pattern struct {
	Message
	dialect *Dialect
	// phrase is the longest fixed part of the text, in lower case.
	phrase string
	regexp *regexp.Regexp
}

const (
	namespacePattern = `(?P<namespace>[a-z0-9-]+)`
	namePattern      = `(?P<name>[\w-]+(?:[.:][\w-]+)*)`
	identityPattern  = `[\w-]+(?:[./@][\w-]+)*`
)

var (
	placeholder = regexp.MustCompile(` ?\{lock\}|: \{error\}|\{\w*\}`)
	lockValue   = regexp.MustCompile(`^` + namespacePattern + `/` + namePattern)

	patterns = sync.OnceValue(func() (all []pattern) {
		for _, d := range All() {
			for _, m := range d.Messages {
				all = append(all, compile(&d, m))
			}
		}
		return all
	})
)

func compile(d *Dialect, m Message) pattern {
	expressions := map[string]string{
		" {lock}":     `(?: +` + namespacePattern + `/` + namePattern + `)?`,
		"{namespace}": namespacePattern,
		"{name}":      namePattern,
		"{holder}":    `(?P<holder>` + identityPattern + `)`,
		"{id}":        `(?P<id>` + identityPattern + `)`,
		": {error}":   `(?:: (?P<error>[^\t\n]*))?`,
		"{error}":     `(?P<error>[^\t\n]*)`,
		"{}":          `.*?`,
	}
	p, expression := pattern{Message: m, dialect: d}, `(?i)`
	holes := append(placeholder.FindAllString(m.Text, -1), "")
	for i, fixed := range placeholder.Split(m.Text, -1) {
		expression += strings.ReplaceAll(regexp.QuoteMeta(fixed), " ", " +") + expressions[holes[i]]
		if len(fixed) > len(p.phrase) {
			p.phrase = strings.ToLower(fixed)
		}
	}
	p.regexp = regexp.MustCompile(expression)
	return p
}

// Recognise returns false for a record that is not an elector's own.
func Recognise(r unwrap.Record) (Statement, bool) {
	if s, ok := recognise(r); ok {
		return s, true
	}
	// A program gives the elector's words as its error.
	s, ok := recognise(unwrap.Record{Message: errorField(r), Exceptions: r.Exceptions})
	if ok && (s.Event == LastWord || s.Event == Misconfigured || s.Event.IsFailure() && r.Caller == "") {
		return s, true
	}
	return recogniseFailure(r)
}

func recognise(r unwrap.Record) (Statement, bool) {
	lower := strings.ToLower(r.Message)
	for _, p := range patterns() {
		if !strings.Contains(lower, p.phrase) {
			continue
		}
		if s, ok := p.match(r); ok {
			return s, true
		}
	}
	return Statement{}, false
}

func (p pattern) match(r unwrap.Record) (s Statement, ok bool) {
	at := p.regexp.FindStringSubmatchIndex(r.Message)
	if at == nil || r.Quotes(at[0]) {
		return s, false
	}
	if (p.Event == Crashed || p.Event == ThreadCrashed) && (at[0] > 0 || r.Caller != "") {
		return s, false // The runtime writes these, and no logger does.
	}
	if p.Event.IsFailure() && r.Caller != "" && !strings.Contains(r.Caller, p.dialect.Caller) {
		return s, false
	}
	part := func(name string) string {
		if i := p.regexp.SubexpIndex(name); i >= 0 && at[2*i] >= 0 {
			return r.Message[at[2*i]:at[2*i+1]]
		}
		return ""
	}
	s = Statement{
		Message: p.Message, LogsLoss: p.dialect.LogsLoss,
		Lock:   types.NamespacedName{Namespace: part("namespace"), Name: part("name")},
		Holder: cmp.Or(part("holder"), r.Field("holder", "LockOwner")), Identity: part("id"),
		Words: strings.TrimRight(strings.TrimSuffix(r.Message[at[0]:at[1]], part("error")), ": "),
	}
	if named := lockValue.FindStringSubmatch(r.Field("lock")); named != nil && s.Lock.Name == "" {
		s.Lock = types.NamespacedName{Namespace: named[1], Name: named[2]}
	}
	if s.Lock.Name == "" && strings.Contains(p.Text, "{lock}") {
		return s, false // The kubelet, Vault and others have leases too.
	}
	if p.Event.IsFailure() || p.Event == Lost {
		s.Error = cmp.Or(strings.TrimSpace(part("error")), errorField(r))
		s.Error = strings.TrimPrefix(strings.Join(append([]string{s.Error}, r.Exceptions...), ": "), ": ")
		s.Lock = completeLock(s.Lock, s.Error)
	}
	return s, true
}

func errorField(r unwrap.Record) string { return r.Field("err", "error") }

// Mentions reports whether a line may have a message of an elector. It sees every line of
// a log, so it first looks for a few short words.
func Mentions(line []byte) bool {
	if !hasWord(line, "lea") && !hasWord(line, "lock") && !hasWord(line, "panic") &&
		!hasWord(line, "Lea") && !hasWord(line, "Lock") && !hasWord(line, "SIGTERM") {
		return false
	}
	lower := string(bytes.ToLower(line))
	return strings.Contains(lower, "leader") && election.MatchString(lower) ||
		slices.ContainsFunc(patterns(), func(p pattern) bool { return strings.Contains(lower, p.phrase) })
}

// hasWord reports whether a word of the line begins so, unlike in "release" and "block".
func hasWord(line []byte, start string) bool {
	for {
		i := bytes.Index(line, []byte(start))
		if i < 0 {
			return false
		}
		if i == 0 || line[i-1] < 'a' || line[i-1] == 'm' || start[0] < 'a' { // A colour code ends in m.
			return true
		}
		line = line[i+len(start):]
	}
}
