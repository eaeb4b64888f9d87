package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Get reads one object, never from the cache. The Origin is set also if the
// error is NotFound.
func (c *Client) Get(ctx context.Context, q Query, name string) (obj snapshot.Object, from snapshot.Origin, err error) {
	err = c.read(ctx, func() error {
		a, err := open(ctx, q, "PartialObjectMetadata", q.request(c.reads).Name(name))
		from = snapshot.Origin{At: a.at, Brief: q.Brief}
		if err != nil {
			return err
		}
		defer a.Close()
		body, err := io.ReadAll(io.LimitReader(a, maxObjectSize))
		if err != nil {
			return err
		}
		obj, err = decodeObject(q, body)
		return err
	})
	return obj, from, c.failure("get", q, err)
}

// ErrLongList says that a list has more items than Query.Most. So many were visited.
var ErrLongList = errors.New("the list has more than one page")

// Visitor receives the items of a list. It may get an item twice, if the list
// had to start over. A pod or a node may have only the fields that a snapshot
// keeps, and is valid only during the call.
type Visitor func(obj snapshot.Object, from snapshot.Origin)

// List reads every object that q selects, and returns the resourceVersion to watch from.
func (c *Client) List(ctx context.Context, q Query, visit Visitor) (version string, err error) {
	limit, token, from := cmp.Or(q.Most, c.ChunkSize), "", snapshot.Origin{Brief: q.Brief, Cached: q.Cached}
	for {
		var meta metav1.ListMeta
		err := c.read(ctx, func() error {
			a, err := open(ctx, q, "PartialObjectMetadataList", q.page(c.reads, limit, token))
			if err != nil {
				return err
			}
			defer a.Close()
			if token == "" { // Later pages show the moment of the first.
				from.At = a.at
			}
			meta, err = decodeList(q, a, func(obj snapshot.Object) { visit(obj, from) })
			return err
		})
		switch {
		case token != "" && (apierrors.IsResourceExpired(err) || apierrors.IsGone(err)):
			limit, token = 0, "" // In one piece, which cannot expire.
		case err != nil || meta.Continue == "":
			return meta.ResourceVersion, c.failure("list", q, err)
		case q.Most > 0:
			return "", ErrLongList
		default:
			token = meta.Continue
		}
	}
}

// open sends a request, as JSON if protobuf is refused. Client-go retries what
// comes with a Retry-After. If it succeeds, the answer must be closed.
func open(ctx context.Context, q Query, metadataKind string, request *rest.Request) (a *answer, err error) {
	a = &answer{}
	ctx = context.WithValue(ctx, answerKey{}, a)
	for _, protobuf := range []bool{true, false} {
		a.ReadCloser, err = request.SetHeader("Accept", q.accept(metadataKind, protobuf)).Stream(ctx)
		if !apierrors.IsNotAcceptable(err) && !apierrors.IsUnsupportedMediaType(err) {
			break
		}
	}
	if isWrongPath(q, err) {
		err = ErrNotServed
	}
	return a, err
}

// Version returns the API server's version, such as v1.33.1+k3s1.
func (c *Client) Version(ctx context.Context) (string, error) {
	var info struct{ GitVersion string }
	err := c.read(ctx, func() error {
		body, err := c.reads.Get().AbsPath("version").DoRaw(ctx)
		if err != nil {
			return err
		}
		return json.Unmarshal(body, &info)
	})
	return info.GitVersion, c.Explain("read the server's version", err)
}
