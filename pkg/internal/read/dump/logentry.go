package dump

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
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
	objectName   = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]{0,252}$`)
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

// entry returns false if no field is a message.
func (f entryFields) entry() (e logEntry, ok bool) {
	for _, name := range slices.Backward(messageNames) {
		if i := slices.IndexFunc(f, func(field unwrap.Field) bool { return field.Key == name && field.Value != "" }); i >= 0 {
			e.message = strings.Clone(f[i].Value)
		}
	}
	for _, name := range slices.Backward(timeNames) {
		if at := unwrap.ParseTime(unwrap.Record{Fields: f}.Field(name)); !at.At.IsZero() {
			e.at = at
		}
	}
	e.writer = unwrap.PodWriter(snapshot.Key{Namespace: f.object(namespaceNames), Name: f.object(podNames)}, f.object(containerNames))
	return e, e.message != ""
}

// object returns the first field of these names that has the name of an object.
func (f entryFields) object(names []string) string {
	for _, name := range names {
		for _, field := range f {
			if (field.Key == name || strings.HasSuffix(field.Key, "."+name)) && objectName.MatchString(field.Value) {
				return strings.Clone(field.Value)
			}
		}
	}
	return ""
}

// entryLists is a constant table of the keys under which the stores' APIs list entries.
var entryLists = []string{"data", "result", "results", "hits", "events", "logEvents", "entries", "logs"}

// findEntries takes an entry, a list of them, or the answer of a store's API.
func findEntries(value any, add func(logEntry)) {
	var fields entryFields
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			if cell, _ := element.(map[string]any); cell["field"] != nil { // A row of CloudWatch Logs Insights.
				name, _ := cell["field"].(string)
				fields.add(name, cell["value"])
			} else {
				findEntries(element, add)
			}
		}
	case map[string]any:
		if lines, ok := value["values"].([]any); ok && value["stream"] != nil {
			findLokiEntries(value["stream"], lines, add)
			return
		}
		found := false
		for _, key := range entryLists {
			findEntries(value[key], func(e logEntry) { found = true; add(e) })
		}
		if !found {
			fields.add("", value)
		}
	}
	if e, ok := fields.entry(); ok {
		add(e)
	}
}

// findLokiEntries takes pairs of a time and a line.
func findLokiEntries(labels any, lines []any, add func(logEntry)) {
	var stream entryFields
	stream.add("labels", labels)
	for _, line := range lines {
		fields := slices.Clip(stream)
		if pair, _ := line.([]any); len(pair) >= 2 {
			fields.add("timestamp", pair[0])
			fields.add("line", pair[1])
		}
		if e, ok := fields.entry(); ok {
			add(e)
		}
	}
}
