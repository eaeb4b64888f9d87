// Package layout knows where the collectors of support bundles put things. Each
// collector is a value in a file of its own.
//
// A file is recognised by its path alone: an archive is read once, in any order, and
// people pass on parts of bundles.
package layout

import (
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// layouts is a constant list. The first that knows a path counts.
var layouts = []*layout{&insights, &mustGather, &troubleshoot, &kubelet, &rancher, &clusterInfo}

// layout has patterns of paths, less any .gz and the suffix of a rotated log.
type layout struct {
	// ignored are files that say nothing of the cluster's elections.
	ignored patterns
	// logs may have the groups namespace, pod, container and previous.
	logs patterns
	// objects may have the groups namespace and resource.
	objects patterns
	clock   *Clock
	// nullStrings is set if null and "" are written as "null".
	nullStrings bool
}

// Clock is a file in which a collector says when it ran.
type Clock struct {
	path patterns
	// time has the time as its first group, in format.
	time   *regexp.Regexp
	format string
}

// Times returns those in the file's text.
func (c *Clock) Times(text []byte) (times []time.Time) {
	for _, match := range c.time.FindAllSubmatch(text, -1) {
		if t, err := time.Parse(c.format, string(match[1])); err == nil {
			times = append(times, t.UTC())
		}
	}
	return times
}

// Content is what a file holds.
type Content int

// The contents.
const (
	Other   Content = iota // nothing that is read
	Text                   // objects or a log, if anything
	Log                    // a log, whatever it prints
	Objects                // objects, where a collector puts them
	Times                  // when the collector ran
	Archive                // more files
)

// File is what the path of a file says.
type File struct {
	Content Content
	// Scope has what is known of the Objects, which may state no kind.
	Scope       snapshot.Scope
	NullStrings bool
	// Clock is set for Times.
	Clock *Clock

	// Pod and Container wrote the log, if they are known.
	Pod       snapshot.Key
	Container string
	// Previous is set if the container has ended.
	Previous bool
	// Stream is the same for the rotated files of one log.
	Stream string
}

var (
	packed      = regexp.MustCompile(`(?i)\.(gz|xz|bz2)$`)
	rotated     = regexp.MustCompile(`(?i)(\.log)[._-]\d[\dTZ:._-]*$`)
	textName    = regexp.MustCompile(`(?i)\.(ya?ml|json|jsonl|ndjson|log|txt|csv|out)$`)
	archiveName = regexp.MustCompile(`(?i)\.(tar|tgz|txz|zip)$`)
)

// Of takes a path with slashes.
func Of(path string) File {
	path = packed.ReplaceAllString(path, "")
	f := File{Stream: rotated.ReplaceAllString(path, "$1")}
	for _, l := range layouts {
		if l.describe(path, &f) {
			return f
		}
	}
	switch {
	case textName.MatchString(f.Stream):
		f.Content = Text
	case archiveName.MatchString(path):
		f.Content = Archive
	}
	return f
}

// describe fills in f, if l knows the path.
func (l *layout) describe(path string, f *File) bool {
	if l.ignored.match(path) != nil {
		return true
	}
	if l.clock != nil && l.clock.path.match(path) != nil {
		f.Content, f.Clock = Times, l.clock
		return true
	}
	for _, name := range []string{path, f.Stream} {
		if groups := l.logs.match(name); groups != nil {
			f.Content, f.Stream = Log, name
			f.Pod, f.Container = snapshot.Key{Namespace: groups["namespace"], Name: groups["pod"]}, groups["container"]
			f.Previous = groups["previous"] != ""
			return true
		}
	}
	if groups := l.objects.match(path); groups != nil {
		f.Content, f.NullStrings = Objects, l.nullStrings
		f.Scope = snapshot.Scope{Resource: resourceNamed(groups["resource"]), Namespace: groups["namespace"]}
		return true
	}
	return false
}

// resourceNamed takes a singular or plural in any case. It returns "" for a resource
// that is not read.
func resourceNamed(name string) snapshot.Resource {
	for _, r := range snapshot.Resources() {
		if strings.EqualFold(string(r), name) || strings.EqualFold(string(r), name+"s") {
			return r
		}
	}
	return ""
}

// patterns match the end of a path, from the start of any name in it. They are compiled on
// first need, since most commands read no files.
type patterns []func() *regexp.Regexp

// paths takes regular expressions in which {group} stands for a Kubernetes name.
func paths(expressions ...string) (all patterns) {
	for _, expression := range expressions {
		all = append(all, sync.OnceValue(func() *regexp.Regexp { return compile(expression) }))
	}
	return all
}

func compile(expression string) *regexp.Regexp {
	groups := strings.NewReplacer(
		"{namespace}", `(?P<namespace>[a-z0-9-]+)`, "{pod}", `(?P<pod>[a-z0-9.-]+)`,
		"{container}", `(?P<container>[a-z0-9-]+?)`, "{resource}", `(?P<resource>[A-Za-z-]+)`,
	)
	return regexp.MustCompile(`^` + groups.Replace(expression) + `$`)
}

// match returns the groups of the first pattern that fits, or nil.
func (p patterns) match(path string) map[string]string {
	for _, pattern := range p {
		for rest, more := path, true; more; _, rest, more = strings.Cut(rest, "/") {
			if match := pattern().FindStringSubmatch(rest); match != nil {
				groups := map[string]string{}
				for i, name := range pattern().SubexpNames() {
					groups[name] = match[i]
				}
				return groups
			}
		}
	}
	return nil
}
