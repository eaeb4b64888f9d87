package lock

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// jsonObject is the text of a JSON object whose members can be replaced one by
// one, leaving their order, the spacing and all other members as they were.
type jsonObject struct {
	text    string
	members []jsonMember
}

// jsonMember locates a member's value in the text.
type jsonMember struct {
	key        string
	start, end int
}

func parseJSONObject(text string) (jsonObject, error) {
	if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil {
		return jsonObject{}, fmt.Errorf("not JSON: %w", err)
	}
	dec := json.NewDecoder(strings.NewReader(text))
	if open, err := dec.Token(); err != nil || open != json.Delim('{') {
		return jsonObject{}, errors.New("not a JSON object")
	}
	o := jsonObject{text: text}
	for dec.More() {
		token, err := dec.Token()
		if err != nil {
			return jsonObject{}, err
		}
		var value json.RawMessage
		if err := dec.Decode(&value); err != nil {
			return jsonObject{}, err
		}
		key, _ := token.(string)
		end := int(dec.InputOffset())
		o.members = append(o.members, jsonMember{key: key, start: end - len(value), end: end})
	}
	return o, nil
}

// get returns the text of key's value, or "" if it is absent or null. As in
// encoding/json, which client-go uses, case is ignored and the last one counts.
func (o jsonObject) get(key string) string {
	for _, m := range slices.Backward(o.members) {
		if value := o.text[m.start:m.end]; strings.EqualFold(m.key, key) && value != "null" {
			return value
		}
	}
	return ""
}

func (o jsonObject) has(key string) bool {
	return slices.ContainsFunc(o.members, func(m jsonMember) bool { return strings.EqualFold(m.key, key) })
}

// set returns the object with value, which is JSON text, under key. An absent
// key is appended.
func (o jsonObject) set(key, value string) jsonObject {
	text := o.text
	if !o.has(key) {
		at, prefix := strings.IndexByte(o.text, '{')+1, quote(key)+":"
		if n := len(o.members); n > 0 {
			at, prefix = o.members[n-1].end, ","+prefix
		}
		text = text[:at] + prefix + value + text[at:]
	}
	for _, m := range slices.Backward(o.members) {
		if strings.EqualFold(m.key, key) {
			text = text[:m.start] + value + text[m.end:]
		}
	}
	out, _ := parseJSONObject(text) // It was an object, and value is JSON.
	return out
}

func quote(s string) string {
	text, _ := json.Marshal(s) // A string always encodes.
	return string(text)
}

// unquote returns the string that the JSON text value is.
func unquote(value string) (s string, err error) {
	if !strings.HasPrefix(value, `"`) || json.Unmarshal([]byte(value), &s) != nil {
		return "", errors.New("not a string")
	}
	return s, nil
}
