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

	"go.yaml.in/yaml/v3"
)

// yamlConverter turns the YAML of one file into JSON. It works from the parser's
// nodes, so that it can bound aliases, and so that no error has a value in it.
type yamlConverter struct {
	out []byte
	// anchored has the items of the current list that define anchors.
	anchored []byte
	defines  bool
	// aliased counts the bytes that aliases have cost.
	aliased int
}

var (
	errUnknownAnchor = errors.New("a YAML alias has no anchor before it")
	// The parser's own messages are fixed texts.
	yamlProblem = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)
)

func (c *yamlConverter) forgetAnchors() { c.anchored = nil }

func (c *yamlConverter) document(e *excerpt) ([]byte, error) {
	node, err := parseYAML(e)
	if err != nil {
		return nil, err
	}
	return c.convert(node, e)
}

// item converts a sequence of one item, which may refer to earlier ones.
func (c *yamlConverter) item(e *excerpt) ([]byte, error) {
	node, err := parseYAML(e)
	if errors.Is(err, errUnknownAnchor) && c.anchored != nil {
		if c.aliased += len(c.anchored); c.aliased > maxAliased {
			return nil, e.position(1).wrap(errAliases)
		}
		node, err = parseYAML(&excerpt{text: slices.Concat(c.anchored, e.text), first: e.first - bytes.Count(c.anchored, []byte("\n"))})
	}
	if err != nil {
		return nil, err
	}
	if len(node.Content) > 0 {
		node = node.Content[len(node.Content)-1]
	}
	text, err := c.convert(node, e)
	if c.defines && len(c.anchored) <= maxAliased {
		c.anchored = append(c.anchored, e.text...)
	}
	return text, err
}

func parseYAML(e *excerpt) (*yaml.Node, error) {
	var doc yaml.Node
	// An editor may have saved a comment or an annotation in a legacy encoding.
	err := yaml.Unmarshal(bytes.ToValidUTF8(e.text, []byte("\uFFFD")), &doc)
	switch {
	case err == nil && len(doc.Content) > 0:
		return doc.Content[0], nil
	case err == nil:
		return &doc, nil
	case strings.Contains(err.Error(), "unknown anchor"):
		return nil, e.position(1).wrap(errUnknownAnchor)
	case strings.Contains(err.Error(), "exceeded max depth"):
		return nil, e.position(1).wrap(errDepth)
	}
	line, problem := 1, "cannot be parsed"
	if match := yamlProblem.FindStringSubmatch(err.Error()); match != nil {
		line, _ = strconv.Atoi(match[1]) // None means the first.
		problem = match[2]
	}
	return nil, e.position(max(line, 1)).wrap(fmt.Errorf("this is not valid YAML (%s); if the file was cut short or edited, dump it again", problem))
}

func (c *yamlConverter) convert(node *yaml.Node, e *excerpt) ([]byte, error) {
	c.out, c.defines = c.out[:0], false
	err := c.write(node, 0, false)
	return c.out, e.position(1).wrap(err)
}

// enter applies the limits to a node, which an alias may have led to.
func (c *yamlConverter) enter(node *yaml.Node, depth int, viaAlias bool) error {
	c.defines = c.defines || !viaAlias && node.Anchor != ""
	if viaAlias {
		c.aliased += len(node.Value) + len(`"",`)
	}
	switch {
	case depth > maxDepth:
		return errDepth
	case c.aliased > maxAliased:
		return errAliases
	}
	return nil
}

func (c *yamlConverter) write(node *yaml.Node, depth int, viaAlias bool) error {
	if err := c.enter(node, depth, viaAlias); err != nil {
		return err
	}
	switch node.Kind {
	case yaml.AliasNode:
		return c.write(node.Alias, depth+1, true)
	case yaml.MappingNode:
		c.out = append(c.out, '{')
		if err := c.writeMembers(node, depth+1, viaAlias); err != nil {
			return err
		}
		c.close('}')
	case yaml.SequenceNode:
		c.out = append(c.out, '[')
		for _, element := range node.Content {
			if err := c.write(element, depth+1, viaAlias); err != nil {
				return err
			}
			c.out = append(c.out, ',')
		}
		c.close(']')
	default:
		c.writeScalar(node)
	}
	return nil
}

// writeMembers writes those that are merged in with << first, since the last
// of a key wins. Of a list to be merged, the first wins.
func (c *yamlConverter) writeMembers(node *yaml.Node, depth int, viaAlias bool) error {
	if err := c.enter(node, depth, viaAlias); err != nil {
		return err
	}
	switch node.Kind {
	case yaml.AliasNode:
		return c.writeMembers(node.Alias, depth+1, true)
	case yaml.SequenceNode:
		for _, element := range slices.Backward(node.Content) {
			if err := c.writeMembers(element, depth+1, viaAlias); err != nil {
				return err
			}
		}
		return nil
	default:
	}
	for pair := range slices.Chunk(node.Content, 2) {
		if pair[0].Tag == "!!merge" {
			if err := c.writeMembers(pair[1], depth+1, viaAlias); err != nil {
				return err
			}
		}
	}
	for pair := range slices.Chunk(node.Content, 2) {
		if pair[0].Tag == "!!merge" {
			continue
		}
		if err := c.enter(pair[0], depth, viaAlias); err != nil {
			return err
		}
		c.writeString(pair[0].Value)
		c.out = append(c.out, ':')
		if err := c.write(pair[1], depth, viaAlias); err != nil {
			return err
		}
		c.out = append(c.out, ',')
	}
	return nil
}

func (c *yamlConverter) close(bracket byte) {
	c.out = append(bytes.TrimSuffix(c.out, []byte(",")), bracket)
}

// writeScalar leaves times, and numbers that JSON cannot spell, as strings.
func (c *yamlConverter) writeScalar(node *yaml.Node) {
	var (
		truth   bool
		integer int64
	)
	switch tag := node.ShortTag(); {
	case tag == "!!null":
		c.out = append(c.out, "null"...)
	case tag == "!!bool" && node.Decode(&truth) == nil:
		c.out = strconv.AppendBool(c.out, truth)
	case tag == "!!int" && node.Decode(&integer) == nil:
		c.out = strconv.AppendInt(c.out, integer, 10)
	case tag == "!!float" && node.Style == 0 && json.Valid([]byte(node.Value)):
		c.out = append(c.out, node.Value...)
	default:
		c.writeString(node.Value)
	}
}

func (c *yamlConverter) writeString(s string) {
	quoted, _ := json.Marshal(s) // A string always can be.
	c.out = append(c.out, quoted...)
}
