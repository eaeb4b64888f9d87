package dump

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// list is what is known of a list before its end.
type list struct {
	listing listing
	// items counts those that have a kind, and kindless holds the others.
	items    int
	kindless spool
	// saved is set if the list is a saved snapshot.
	saved *header
}

func newList() list { return list{listing: listing{}} }

// envelope is what tells one document from another.
type envelope struct {
	metav1.TypeMeta
	Metadata *metav1.ListMeta  `json:"metadata"`
	Items    []json.RawMessage `json:"items"`
	// SelfLink is set only for what fromInternal takes.
	SelfLink string `json:"selfLink"`
	// Type and Object are those of a watch event.
	Type   watch.EventType `json:"type"`
	Object json.RawMessage `json:"object"`
}

var (
	errNoKind     = errors.New("this object has no kind; if the file was cut short or edited, dump it again")
	errListIsCut  = errors.New(`the list is cut short here, before the "kind: List" that ends it; copy or dump it again`)
	errLateHeader = errors.New("the Snapshot item is not the first of its list; use the file as kubectl leader snapshot wrote it")
)

// openEnvelope takes JSON of any shape. Fields of another type are left zero.
func openEnvelope(text []byte) (e envelope) {
	_ = json.Unmarshal(text, &e)
	return e
}

func (e envelope) isList() bool { return strings.HasSuffix(e.Kind, "List") }

// itemType returns the type of those items of e that state none.
func (e envelope) itemType() metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: e.APIVersion, Kind: strings.TrimSuffix(e.Kind, "List")}
}

// item takes one of a list. implied is its type if it states none, as far as that is known yet.
func (s *source) item(text []byte, at position, implied metav1.TypeMeta) error {
	e := openEnvelope(text)
	if e.Kind == "" {
		e.TypeMeta = metav1.TypeMeta{APIVersion: cmp.Or(e.APIVersion, implied.APIVersion), Kind: implied.Kind}
	}
	if e.Kind == "" && e.Metadata == nil && e.SelfLink != "" {
		e.TypeMeta, text = fromInternal(text, e.SelfLink)
	}
	switch {
	case e.Kind == "" && e.Metadata == nil:
		return nil
	case e.Kind == "":
		return s.list.kindless.add(text, at)
	case e.isList():
		return s.inlineItems(e, at)
	case isHeader(e.TypeMeta) && s.list.items > 0:
		return errLateHeader
	case isHeader(e.TypeMeta):
		return s.header(text)
	}
	s.list.items++
	return s.object(e.TypeMeta, text, at, &s.list.listing)
}

// inlineItems takes the items that the scanner did not cut out.
func (s *source) inlineItems(e envelope, at position) error {
	for _, item := range e.Items {
		if err := s.item(item, at, e.itemType()); err != nil {
			return err
		}
	}
	return nil
}

func (s *source) document(text []byte, doc shape) error {
	s.sawText = true
	switch e := openEnvelope(text); {
	case e.Kind == "" && e.Type != "" && e.Object != nil:
		return s.watchEvent(e, doc.start)
	case doc.listed && doc.openEnd > 0 && e.APIVersion != "" && !e.isList() && e.Metadata == nil:
		return position{line: doc.openEnd}.wrap(errListIsCut)
	case e.isList(), doc.listed && e.Kind == "":
		return s.endList(e, doc.start)
	case e.Kind == "Table" && strings.HasPrefix(e.APIVersion, metav1.GroupName):
		return errTable
	case e.Kind == "" && e.Metadata != nil && s.impliedType().Kind != "":
		return s.object(s.impliedType(), text, doc.start, &s.loose)
	case e.Kind == "" && e.APIVersion != "" && !s.foreign:
		return errNoKind
	case e.Kind == "":
		return nil
	case isHeader(e.TypeMeta):
		// The list of a saved snapshot was split. Its time still holds, but not its claim to be complete.
		err := s.header(text)
		s.list = newList()
		return err
	default:
		s.list = newList() // The items of a custom resource are its own affair.
		return s.object(e.TypeMeta, text, doc.start, &s.loose)
	}
}

// watchEvent takes a document of kubectl get --watch --output-watch-events.
func (s *source) watchEvent(e envelope, at position) error {
	if e.Type != watch.Added && e.Type != watch.Modified && e.Type != watch.Deleted {
		return nil
	}
	s.watching, s.deleting = true, e.Type == watch.Deleted
	defer func() { s.deleting = false }()
	return s.object(openEnvelope(e.Object).TypeMeta, e.Object, at, &s.loose)
}

func (s *source) endList(e envelope, at position) error {
	if err := s.inlineItems(e, at); err != nil {
		return err
	}
	implied := e.itemType()
	if implied.Kind == "" {
		implied = s.impliedType()
	}
	err := s.list.kindless.drain(func(text []byte, at position) error {
		if implied.Kind == "" {
			return at.wrap(errNoKind)
		}
		s.list.items++
		return at.wrap(s.object(implied, text, at, &s.list.listing))
	})
	if err != nil {
		return err
	}
	if e.isList() {
		s.lists++
	}
	if resource, ours := resourceOf(implied); ours {
		s.dumped.Insert(resource) // It may be empty.
		s.relevant = true
		if s.list.items == 0 && s.origin.Scope.Resource == resource && s.origin.Scope.Namespace != "" {
			s.list.listing.Insert(s.origin.Scope)
		}
	}
	if kinds := namespacesOf(s.list.listing); e.Metadata != nil && len(kinds) == 1 { // Several kinds are several answers.
		for resource := range kinds {
			s.batchOf(snapshot.Scope{Resource: resource}, true).version = parseVersion(e.Metadata.ResourceVersion)
		}
	}
	switch {
	case s.list.saved != nil:
		s.coverSaved()
	case e.Metadata != nil && e.Metadata.Continue != "" && e.Metadata.Continue != nullString:
		s.miss(s.list.listing, "the dump has only one page of the list")
	default:
		s.coverList()
	}
	s.list, s.ended = newList(), s.ended+1
	return nil
}
