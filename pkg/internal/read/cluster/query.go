package cluster

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Query says what to read.
type Query struct {
	Resource snapshot.Resource
	// Version asks for an older version than the resource's preferred one, into
	// whose type it is still decoded.
	Version string
	// Namespace is empty for all, and for a resource without namespaces.
	Namespace string
	// Fields and Labels are selectors.
	Fields, Labels string
	// Brief asks for metadata only.
	Brief bool
	// Annotated keeps the annotations of pods and nodes in a list.
	Annotated bool
	// Cached lets the server answer from its cache, which is far cheaper for it
	// but may lag.
	Cached bool
	// Most, if set, gives a list up after so many items, with ErrLongList. The cache ignores it.
	Most int64
}

// NewObject returns an empty object of a resource.
func NewObject(r snapshot.Resource) snapshot.Object {
	obj, _ := scheme.Scheme.New(r.GroupVersionKind())
	if obj, ok := obj.(snapshot.Object); ok {
		return obj
	}
	return &metav1.PartialObjectMetadata{}
}

func (q Query) request(client *rest.RESTClient) *rest.Request {
	gv := q.Resource.GroupVersionKind().GroupVersion()
	if q.Version != "" {
		gv.Version = q.Version
	}
	root := "/apis"
	if gv.Group == "" {
		root = "/api"
	}
	return client.Get().AbsPath(root, gv.String()).NamespaceIfScoped(q.Namespace, q.Namespace != "").Resource(string(q.Resource))
}

// list asks for a list or a watch of what q selects.
func (q Query) list(client *rest.RESTClient, options metav1.ListOptions) *rest.Request {
	options.FieldSelector, options.LabelSelector = q.Fields, q.Labels
	return q.request(client).SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
}

// page asks for a page of a list. A limit of 0 is none, and the first page has no token.
func (q Query) page(client *rest.RESTClient, limit int64, token string) *rest.Request {
	if q.Cached && token == "" {
		return q.list(client, metav1.ListOptions{ResourceVersion: "0"})
	}
	return q.list(client, metav1.ListOptions{Limit: limit, Continue: token})
}

// accept lists the encodings that will do, best first. A server that cannot send
// metadata alone sends whole objects, which decode the same.
func (q Query) accept(metadataKind string, protobuf bool) string {
	as, accept := "", runtime.ContentTypeJSON
	if q.Brief {
		as = ";as=" + metadataKind + ";g=meta.k8s.io;v=v1"
		accept = runtime.ContentTypeJSON + as + "," + accept
	}
	if protobuf {
		accept = runtime.ContentTypeProtobuf + as + "," + accept
	}
	return accept
}
