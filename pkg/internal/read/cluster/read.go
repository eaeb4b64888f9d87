package cluster

import (
	"context"
	"io"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Get reads one object, never from the cache. The Origin is set also if the
// error is NotFound.
func (c *Client) Get(ctx context.Context, q Query, name string) (obj snapshot.Object, from snapshot.Origin, err error) {
	q.Fields, q.Labels = "", ""
	err = c.read(ctx, func() error {
		a, err := open(ctx, q, "PartialObjectMetadata", func() *rest.Request { return q.request(c.reads).Name(name) })
		from = snapshot.Origin{At: a.at, Brief: q.Brief}
		if err != nil {
			return err
		}
		defer a.release()
		body, err := io.ReadAll(io.LimitReader(a, maxObjectSize))
		if err != nil {
			return err
		}
		obj, err = decodeObject(q, body)
		return err
	})
	return obj, from, c.failure("get", q, err)
}

// Listing describes a list that was read.
type Listing struct {
	ResourceVersion string
	// Truncated is set if ListFirst left items unread.
	Truncated bool
}

// Visitor receives the items of a list. It may get an item twice, if the list
// had to start over. A pod or a node may have only the fields that a snapshot
// keeps, and is valid only during the call.
type Visitor func(obj snapshot.Object, from snapshot.Origin)

// List reads every object that q selects.
func (c *Client) List(ctx context.Context, q Query, visit Visitor) (Listing, error) {
	return c.ListSome(ctx, q, Filter{}, visit)
}

// ListSome is List for the items that pass the filter.
func (c *Client) ListSome(ctx context.Context, q Query, filter Filter, visit Visitor) (Listing, error) {
	wanted := &selection{Filter: filter}
	page := pageRequest{limit: c.ChunkSize, wanted: wanted}
	for {
		meta, err := c.page(ctx, q, &page, visit)
		switch {
		case page.token != "" && (apierrors.IsResourceExpired(err) || apierrors.IsGone(err)):
			page = pageRequest{wanted: wanted} // In one piece, which cannot expire.
		case err != nil || meta.Continue == "":
			return Listing{ResourceVersion: meta.ResourceVersion}, c.failure("list", q, err)
		default:
			page.token = meta.Continue
		}
	}
}

// ListFirst reads no more than limit objects, never from the cache.
func (c *Client) ListFirst(ctx context.Context, q Query, limit int64, visit Visitor) (Listing, error) {
	q.Cached = false
	meta, err := c.page(ctx, q, &pageRequest{limit: limit, wanted: &selection{}}, visit)
	return Listing{ResourceVersion: meta.ResourceVersion, Truncated: meta.Continue != ""}, c.failure("list", q, err)
}

type pageRequest struct {
	limit  int64
	token  string
	wanted *selection
	// at is the time of the first page: later ones show that same moment.
	at time.Time
}

func (c *Client) page(ctx context.Context, q Query, page *pageRequest, visit Visitor) (meta listMeta, err error) {
	request := func() *rest.Request {
		r := q.request(c.reads)
		switch {
		case page.token != "":
			r.Param("continue", page.token)
		case q.Cached:
			return r.Param("resourceVersion", "0")
		}
		if page.limit > 0 {
			r.Param("limit", strconv.FormatInt(page.limit, 10))
		}
		return r
	}
	err = c.read(ctx, func() error {
		a, err := open(ctx, q, "PartialObjectMetadataList", request)
		if err != nil {
			return err
		}
		defer a.release()
		if page.token == "" {
			page.at = a.at
		}
		from := snapshot.Origin{At: page.at, Brief: q.Brief, Cached: q.Cached}
		meta, err = decodeList(q, a, page.wanted, func(obj snapshot.Object) { visit(obj, from) })
		return err
	})
	return meta, err
}

// answer is a successful response, which must be released.
type answer struct {
	io.ReadCloser
	reply
	// abort makes a Read that is under way return.
	abort context.CancelFunc
}

func (a *answer) release() {
	_ = a.Close() // Nothing was written, so nothing can be lost.
	a.abort()
}

// open sends a request, as JSON if protobuf is refused. Client-go retries what
// comes with a Retry-After.
func open(ctx context.Context, q Query, metadataKind string, request func() *rest.Request) (*answer, error) {
	a := &answer{}
	ctx, a.abort = context.WithCancel(withReply(ctx, &a.reply))
	var err error
	for _, protobuf := range []bool{true, false} {
		a.ReadCloser, err = request().SetHeader("Accept", q.accept(metadataKind, protobuf)).Stream(ctx)
		if !apierrors.IsNotAcceptable(err) && !apierrors.IsUnsupportedMediaType(err) {
			break
		}
	}
	if err != nil {
		a.abort()
	}
	if isWrongPath(q, err) {
		err = ErrNotServed
	}
	return a, err
}
