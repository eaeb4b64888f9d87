package render

import (
	"cmp"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/client-go/util/jsonpath"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
)

// Path picks values from an item, for --sort-by and custom columns.
type Path struct {
	text   string
	parsed *jsonpath.JSONPath
}

// ParsePath reads JSONPath, in which the braces and the leading dot are optional.
func ParsePath(text string) (*Path, error) {
	bare := strings.TrimPrefix(strings.TrimSuffix(strings.TrimPrefix(text, "{"), "}"), ".")
	parsed := jsonpath.New(text).AllowMissingKeys(true)
	if err := parsed.Parse("{." + bare + "}"); err != nil || bare == "" {
		return nil, fmt.Errorf("%q is not a JSONPath such as .metadata.name", text)
	}
	return &Path{text, parsed}, nil
}

// valueIn returns the values that the path finds, joined by commas, or "".
func (p *Path) valueIn(item generic) string {
	// Too high an index is an error there, but here just one item without a value.
	results, _ := p.parsed.FindResults(item)
	return strings.Join(report.Each(slices.Concat(results...), func(value reflect.Value) string { return fmt.Sprint(value.Interface()) }), ",")
}

// SortBy sorts items by a path into their reports. Those without a value come
// first; if none has one, the path is taken for a mistake.
func SortBy[Item comparable, Report any](items []Item, path *Path, report func(Item) Report) error {
	keys, found := make(map[Item]string, len(items)), len(items) == 0
	for _, item := range items {
		object, err := toGeneric(report(item), unsafe)
		if err != nil {
			return err
		}
		keys[item] = path.valueIn(object)
		found = found || keys[item] != ""
	}
	if !found {
		return fmt.Errorf("no item has the field %q; --sort-by takes a path into -o json, such as .locks[0].transitions", path.text)
	}
	slices.SortStableFunc(items, func(a, b Item) int { return compareValues(keys[a], keys[b]) })
	return nil
}

func compareValues(a, b string) int {
	if x, err := strconv.ParseFloat(a, 64); err == nil {
		if y, err := strconv.ParseFloat(b, 64); err == nil {
			return cmp.Compare(x, y)
		}
	}
	if x, err := time.Parse(time.RFC3339, a); err == nil {
		if y, err := time.Parse(time.RFC3339, b); err == nil {
			return x.Compare(y)
		}
	}
	return strings.Compare(a, b)
}

// Column is one of -o custom-columns.
type Column struct {
	Header string
	Path   *Path
}

// ParseColumns reads HEADER:PATH,HEADER:PATH.
func ParseColumns(spec string) ([]Column, error) {
	var headers, paths []string
	for part := range strings.SplitSeq(spec, ",") {
		header, path, ok := strings.Cut(part, ":")
		if !ok {
			return nil, fmt.Errorf("%q is not a custom column: use HEADER:PATH, such as NAME:.metadata.name", part)
		}
		headers, paths = append(headers, header), append(paths, path)
	}
	return newColumns(headers, paths)
}

// ParseColumnsFile reads a line of headers and a line of paths.
func ParseColumnsFile(text string) ([]Column, error) {
	first, rest, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")), "\n")
	headers, paths := strings.Fields(first), strings.Fields(rest)
	if len(headers) == 0 || len(headers) != len(paths) {
		return nil, fmt.Errorf("it has %d headers and %d paths: give a line of headers, then a line with a path for each", len(headers), len(paths))
	}
	return newColumns(headers, paths)
}

func newColumns(headers, paths []string) ([]Column, error) {
	columns := make([]Column, len(headers))
	for i, header := range headers {
		path, err := ParsePath(paths[i])
		if err != nil {
			return nil, err
		}
		columns[i] = Column{header, path}
	}
	return columns, nil
}

// CustomColumns writes a row for each item.
func CustomColumns[Item any](w io.Writer, columns []Column, noHeaders bool, items []Item) error {
	var rows [][]Cell
	if !noHeaders {
		rows = append(rows, Cells(report.Each(columns, func(c Column) string { return c.Header })...))
	}
	for _, item := range items {
		object, err := toGeneric(item, unsafe)
		if err != nil {
			return err
		}
		rows = append(rows, Cells(report.Each(columns, func(c Column) string { return cmp.Or(c.Path.valueIn(object), none) })...))
	}
	return Table(w, Palette{}, rows)
}
