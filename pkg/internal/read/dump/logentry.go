package dump

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog/dialect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog/unwrap"
)

// logEntry is all that is kept of an entry of an export. Its other fields may hold secrets.
type logEntry struct {
	writer  unwrap.Writer
	at      unwrap.Time
	message string
}

// The names of fields in lower case, the best first. These are constant tables.
var (
	messageNames = []string{"textpayload", "jsonpayload", "jsonpayload.message", "jsonpayload.msg", "log", "@message", "line", "message", "content", "msg", "body", "logmessage", "logentry", "_raw", "text", "_source"}
	timeNames    = []string{"tsns", "@timestamp", "timestamp", "date", "time", "timegenerated", "ts"}
	// These may also end a longer name.
	podNames       = []string{"pod_name", "pod.name", "podname", "pod"}
	namespaceNames = []string{"namespace_name", "kube_namespace", "namespace.name", "podnamespace", "namespace"}
	containerNames = []string{"container_name", "container.name", "containername", "container"}

	// envelopeName is what a store puts around the fields of an entry.
	envelopeName = regexp.MustCompile(`^(_source|attributes|content|fields|@message)\.`)
)

// entryFields has the fields of an entry. The name of a nested one is its path, with dots.
type entryFields []unwrap.Field

func fieldName(name string) string {
	return envelopeName.ReplaceAllString(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), " ", "_"), "")
}

func isMessageColumn(name string) bool { return slices.Contains(messageNames, fieldName(name)) }

// add takes a column of CSV, or any value of JSON.
func (f *entryFields) add(name string, value any) {
	switch value := value.(type) {
	case json.Number:
		*f = append(*f, unwrap.Field{Key: fieldName(name), Value: value.String()})
	case string:
		f.addText(name, value)
	case []any:
		for _, element := range value {
			f.add(name, element)
		}
	case map[string]any:
		if name == "jsonPayload" { // It is the line that the program wrote.
			line, _ := json.Marshal(value) // It came from JSON.
			f.add(name, string(line))
			return
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			f.add(strings.TrimPrefix(name+"."+key, "."), value[key])
		}
	}
}

func (f *entryFields) addText(name, value string) {
	key := fieldName(name)
	// Grafana has the labels as JSON in a cell, Kibana the whole entry, and CloudWatch has Fluent
	// Bit's record as its message.
	nested := key == "labels" || key == "_source" || strings.Contains(value, `"kubernetes":`) && strings.Contains(value, `"log":`)
	var object map[string]any
	if nested && json.Unmarshal([]byte(value), &object) == nil {
		f.add("", object)
		return
	}
	if tag, tagged, isTag := strings.Cut(value, ":"); key == "tags" && isTag { // Datadog's
		key, value = tag, tagged
	}
	*f = append(*f, unwrap.Field{Key: key, Value: value})
}

// export gathers the entries of one file.
type export struct {
	entries []logEntry
	// messageKey is that of the last field that was found to be a message by its content.
	messageKey string
}

// addByName adds an entry if a field has a known name for the message.
func (x *export) addByName(f entryFields) {
	for _, name := range messageNames {
		if i := slices.IndexFunc(f, func(field unwrap.Field) bool { return field.Key == name && field.Value != "" }); i >= 0 {
			x.entries = append(x.entries, f.entry(f[i].Value))
			return
		}
	}
}

// addByContent takes for the message the field that has an elector's, or had one in an earlier entry.
func (x *export) addByContent(f entryFields) {
	message := f.only(func(field unwrap.Field) bool { return x.messageKey != "" && field.Key == x.messageKey })
	if i := slices.IndexFunc(f, func(field unwrap.Field) bool { return isElectors(field.Value) }); i >= 0 && !isElectors(message) {
		x.messageKey, message = f[i].Key, f[i].Value
	}
	if message == "" {
		return
	}
	e := f.entry(message)
	if e.at.At.IsZero() { // A number could be anything.
		e.at = unwrap.ParseTime(f.only(func(field unwrap.Field) bool {
			return strings.Contains(field.Value, ":") && !unwrap.ParseTime(field.Value).At.IsZero()
		}))
	}
	x.entries = append(x.entries, e)
}

// isElectors reports whether a text, read as a log, shows an election.
func isElectors(text string) bool {
	return dialect.Mentions([]byte(text)) && len(electorlog.Parse(text)) > 0
}

// only returns the value of the one field that fits, or "".
func (f entryFields) only(fits func(unwrap.Field) bool) string {
	if i := slices.IndexFunc(f, fits); i >= 0 && !slices.ContainsFunc(f[i+1:], fits) {
		return f[i].Value
	}
	return ""
}

func (f entryFields) entry(message string) logEntry {
	e := logEntry{message: strings.Clone(message)}
	for _, name := range slices.Backward(timeNames) {
		if at := unwrap.ParseTime(unwrap.Record{Fields: f}.Field(name)); !at.At.IsZero() {
			e.at = at
		}
	}
	e.writer = unwrap.PodWriter(snapshot.Key{Namespace: f.object(namespaceNames), Name: f.object(podNames)}, f.object(containerNames))
	return e
}

// object returns the first field of these names that has the name of an object.
func (f entryFields) object(names []string) string {
	for _, name := range names {
		for _, field := range f {
			if (field.Key == name || strings.HasSuffix(field.Key, "."+name)) && len(validation.IsDNS1123Subdomain(field.Value)) == 0 {
				return strings.Clone(field.Value)
			}
		}
	}
	return ""
}

// entryLists is a constant table of the keys under which the stores' APIs list entries.
var entryLists = []string{"data", "result", "results", "hits", "events", "logEvents", "entries", "logs"}

// findByName takes an entry, a list of them, or the answer of a store's API.
func (x *export) findByName(value any) {
	var fields entryFields
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			if cell, _ := element.(map[string]any); cell["field"] != nil { // A row of CloudWatch Logs Insights.
				name, _ := cell["field"].(string)
				fields.add(name, cell["value"])
			} else {
				x.findByName(element)
			}
		}
	case map[string]any:
		if lines, ok := value["values"].([]any); ok && value["stream"] != nil {
			x.addLokiEntries(value["stream"], lines)
			return
		}
		before := len(x.entries)
		for _, key := range entryLists {
			x.findByName(value[key])
		}
		if len(x.entries) == before {
			fields.add("", value)
		}
	}
	x.addByName(fields)
}

// findByContent takes an object for an entry, unless it has a list of them at any depth.
func (x *export) findByContent(value any) {
	before := len(x.entries)
	x.findInLists(value)
	if object, isObject := value.(map[string]any); isObject && len(x.entries) == before {
		var fields entryFields
		fields.add("", object)
		x.addByContent(fields)
	}
}

func (x *export) findInLists(value any) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			x.findByContent(element)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			x.findInLists(value[key])
		}
	}
}

// addLokiEntries takes pairs of a time and a line.
func (x *export) addLokiEntries(labels any, lines []any) {
	var stream entryFields
	stream.add("labels", labels)
	for _, line := range lines {
		fields := slices.Clip(stream)
		if pair, _ := line.([]any); len(pair) >= 2 {
			fields.add("timestamp", pair[0])
			fields.add("line", pair[1])
		}
		x.addByName(fields)
	}
}
