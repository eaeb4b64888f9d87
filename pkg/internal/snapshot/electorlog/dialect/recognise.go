package dialect

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog/unwrap"
)

// Statement is what one record says. What the record does not name is empty.
type Statement struct {
	Message
	// LogsLoss and Rejoins are those of the dialect.
	LogsLoss, Rejoins bool
	Lock              types.NamespacedName
	Holder, Identity  string
	// Words are the elector's own, up to the Error. Error may hold secrets.
	Words, Error string
}

// pattern is a Message, ready to match.
type pattern struct {
	Message
	dialect *Dialect
	// phrase is a fixed part of the text in lower case: the longest with a keyword, if any has one.
	phrase string
	regexp *regexp.Regexp
	field  unwrap.Field
}

const (
	namespacePattern = `(?P<namespace>[a-z0-9-]+)`
	namePattern      = `(?P<name>[\w-]+(?:[.:][\w-]+)*)`
	identityPattern  = `[\w-]+(?:[./@][\w-]+)*`
)

var (
	placeholder = regexp.MustCompile(` ?\{lock\}|: \{error\}|\{\w*\}`)
	lastField   = regexp.MustCompile(` (\w+)=(\w+|"[^"]+")$`)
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
	if match := lastField.FindStringSubmatch(m.Text); match != nil {
		m.Text, p.field = strings.TrimSuffix(m.Text, match[0]), unwrap.Field{Key: match[1], Value: strings.Trim(match[2], `"`)}
	}
	holes := append(placeholder.FindAllString(m.Text, -1), "")
	for i, fixed := range placeholder.Split(m.Text, -1) {
		expression += strings.ReplaceAll(regexp.QuoteMeta(fixed), " ", " +") + expressions[holes[i]]
		fixed = strings.ToLower(fixed)
		if keyed, wasKeyed := keywordIn(fixed) >= 0, keywordIn(p.phrase) >= 0; keyed && !wasKeyed || keyed == wasKeyed && len(fixed) > len(p.phrase) {
			p.phrase = fixed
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
	for _, err := range append([]string{ErrorField(r)}, r.Exceptions...) {
		s, ok := recognise(unwrap.Record{Message: err})
		if ok && (s.Event == LastWord || s.Event == Misconfigured || s.Event.IsFailure() && r.Caller == "") {
			return s, true
		}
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
	if at == nil || r.Quotes(at[0]) || p.field.Key != "" && !strings.HasPrefix(r.Field(p.field.Key), p.field.Value) {
		return s, false
	}
	if (p.Event == Crashed || p.Event == ThreadCrashed) && (at[0] > 0 || !r.Bare) {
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
		Message: p.Message, LogsLoss: p.dialect.LogsLoss, Rejoins: p.dialect.Rejoins,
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
		s.Error = cmp.Or(strings.TrimSpace(part("error")), ErrorField(r))
		s.Error = strings.TrimPrefix(strings.Join(append([]string{s.Error}, r.Exceptions...), ": "), ": ")
		s.Lock = completeLock(s.Lock, s.Error)
	}
	return s, true
}

// ErrorField returns the error that a record has beside its message, or "".
func ErrorField(r unwrap.Record) string { return r.Field("err", "error", "cause") }
