package dump

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// This file undoes what some collectors do to objects.

// nullString is what Rancher's collector writes for null and for "".
const nullString = "null"

var (
	nullTime  = regexp.MustCompile(`(Time|Timestamp)":\s*"null"`)
	nullValue = regexp.MustCompile(`([^\\])"null"(\s*[,}\]])`)
)

// restoreNulls does so once the path or a time shows that the files are of such a
// collector. In others, "null" is a real holder: that of an elector without a host name.
func (s *source) restoreNulls(text []byte) []byte {
	if !bytes.Contains(text, []byte(`"null"`)) {
		return text
	}
	if s.nullStrings = s.nullStrings || s.origin.NullStrings || nullTime.Match(text); !s.nullStrings {
		return text
	}
	return nullValue.ReplaceAll(text, []byte("${1}null$2"))
}

// releaseNullHolders mends the locks that came before restoreNulls could tell.
func (c *collector) releaseNullHolders() {
	for key, reading := range c.snap.Locks {
		if l := &reading.Locks[0]; c.nullStrings && l.Holder == nullString {
			l.Holder = ""
			if w := c.renewals[key]; w != nil {
				w.writer = ""
			}
		}
	}
}

// impliedType returns the type that the path of a file gives to objects without one.
func (s *source) impliedType() metav1.TypeMeta { return typeOf(s.origin.Scope.Resource) }

func typeOf(r snapshot.Resource) metav1.TypeMeta {
	return metav1.TypeMeta{Kind: r.GroupVersionKind().Kind}
}

// fromInternal rewrites an object as kubectl cluster-info dump printed it up to 1.13:
// in Go's names, which decode as they are, and with its metadata at the top.
func fromInternal(text []byte, selfLink string) (metav1.TypeMeta, []byte) {
	var internal struct {
		Spec struct{ SecurityContext struct{ HostNetwork bool } }
	}
	_ = json.Unmarshal(text, &internal) // Only a pod has it.
	text = bytes.TrimSpace(text)
	members := bytes.ReplaceAll(text[1:len(text)-1], []byte(`"LastTerminationState"`), []byte(`"lastState"`))
	spec := toJSON(map[string]bool{"hostNetwork": internal.Spec.SecurityContext.HostNetwork})
	names := strings.Split("/"+selfLink, "/")
	return typeOf(snapshot.Resource(names[len(names)-2])), slices.Concat([]byte(`{"metadata":`), text, []byte(`,"spec":`), spec, []byte(","), members, []byte("}"))
}
