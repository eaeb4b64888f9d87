package render

import (
	"bytes"
	"encoding/json"
	"io"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/cli-runtime/pkg/printers"
)

// generic is a report as templates and JSONPath see it.
type generic = map[string]any

// Template writes v through one of kubectl's template printers. They print
// strings as they are, so the strings are escaped first.
func Template[T any](w io.Writer, printer printers.ResourcePrinter, v T) error {
	return printObject(w, printer, v, unsafe)
}

// YAML writes v through one of kubectl's YAML printers. They escape the ASCII
// control characters without loss, but fail on other unsafe ones or print them raw.
func YAML[T any](w io.Writer, printer printers.ResourcePrinter, v T) error {
	return printObject(w, printer, v, func(r rune) bool { return r == '\t' || r > '~' && unsafe(r) })
}

func printObject[T any](w io.Writer, printer printers.ResourcePrinter, v T, needsEscape func(rune) bool) error {
	object, err := toGeneric(v, needsEscape)
	if err != nil {
		return err
	}
	var out bytes.Buffer // So that a template that fails prints nothing.
	if err := printer.PrintObj(&unstructured.Unstructured{Object: object}, &out); err != nil {
		return err
	}
	_, err = out.WriteTo(w)
	return err
}

func toGeneric[T any](v T, needsEscape func(rune) bool) (generic, error) {
	text, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	var object generic
	if err := utiljson.Unmarshal(text, &object); err != nil {
		return nil, err
	}
	return escapeObject(object, needsEscape), nil
}

func escapeObject(object generic, needed func(rune) bool) generic {
	escaped := make(generic, len(object))
	for key, value := range object {
		escaped[escape(key, needed)] = escapeValue(value, needed)
	}
	return escaped
}

func escapeValue(value any, needed func(rune) bool) any {
	switch v := value.(type) {
	case string:
		return escape(v, needed)
	case generic:
		return escapeObject(v, needed)
	case []any:
		for i := range v {
			v[i] = escapeValue(v[i], needed)
		}
	}
	return value
}
