package dump

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	yamlnodes "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"
)

// yamlConverter turns the YAML of one file into JSON, as kubectl does. It adds a
// limit on aliases, and errors without a value in them.
type yamlConverter struct {
	// anchored has the items of the current list that may define anchors.
	anchored []byte
	// aliased counts the bytes that aliases have cost.
	aliased int
}

var (
	errNotYAML       = errors.New("this is not valid YAML")
	errUnknownAnchor = errors.New("a YAML alias has no anchor before it")
	// The parser's messages with a line are fixed texts. Others may quote a value.
	yamlProblem = regexp.MustCompile(`^yaml: line (\d+): (.*)`)
)

// item converts a sequence of one item, which may refer to earlier ones.
func (c *yamlConverter) item(e *excerpt) ([]byte, error) {
	text, err := c.document(e)
	if errors.Is(err, errUnknownAnchor) && c.anchored != nil {
		c.aliased += len(c.anchored)
		text, err = c.document(&excerpt{text: slices.Concat(c.anchored, e.text), first: e.first - bytes.Count(c.anchored, []byte("\n"))})
		var items []json.RawMessage
		if json.Unmarshal(text, &items) == nil && len(items) > 0 {
			text = toJSON(items[len(items)-1:])
		}
	}
	if (bytes.Contains(e.text, []byte(": &")) || bytes.Contains(e.text, []byte("- &"))) && len(c.anchored) <= maxAliased {
		c.anchored = append(c.anchored, e.text...)
	}
	return bytes.TrimSuffix(bytes.TrimPrefix(text, []byte("[")), []byte("]")), err
}

func (c *yamlConverter) document(e *excerpt) ([]byte, error) {
	e.text = bytes.ToValidUTF8(e.text, []byte("\uFFFD")) // An editor may have saved a comment in a legacy encoding.
	if bytes.Contains(e.text, []byte("&")) && bytes.Contains(e.text, []byte("*")) {
		var root yamlnodes.Node
		if err := yamlnodes.Unmarshal(e.text, &root); err != nil {
			return nil, yamlError(err, e)
		}
		if c.countAliased(&root, map[*yamlnodes.Node]int{}); c.aliased > maxAliased {
			return nil, e.position(1).wrap(errAliases)
		}
	}
	text, err := yaml.YAMLToJSON(e.text)
	return text, yamlError(err, e)
}

// countAliased returns about how many bytes node stands for. The library bounds
// the number of aliases, but not their size.
func (c *yamlConverter) countAliased(node *yamlnodes.Node, sizes map[*yamlnodes.Node]int) int {
	if node.Alias != nil {
		c.aliased += sizes[node.Alias]
		return sizes[node.Alias]
	}
	size := len(node.Value) + len(`"",`)
	for _, child := range node.Content {
		size = min(size+c.countAliased(child, sizes), maxAliased+1)
	}
	sizes[node] = size
	return size
}

func yamlError(err error, e *excerpt) error {
	switch {
	case err == nil:
		return nil
	case strings.Contains(err.Error(), "unknown anchor"):
		return e.position(1).wrap(errUnknownAnchor)
	case strings.Contains(err.Error(), "max depth"):
		return e.position(1).wrap(errDepth)
	}
	line, problem := 1, ""
	if match := yamlProblem.FindStringSubmatch(err.Error()); match != nil {
		line, _ = strconv.Atoi(match[1])
		problem = " (" + match[2] + ")"
	}
	return e.position(line).wrap(fmt.Errorf("%w%s; if the file was cut short or edited, dump it again", errNotYAML, problem))
}
