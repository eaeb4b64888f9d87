// Package fakeapi is an API server in memory, for unit tests of which requests are
// made and of what follows from a fault. It answers gets, lists and watches in JSON,
// with selectors and pages. Everything else is tested in the lab.
package fakeapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Server is safe for concurrent use.
type Server struct {
	// Client reads from the server.
	Client *cluster.Client
	// Date, if set before the first request, is the server's time.
	Date time.Time
	// LongestURL, if set before the first request, is a limit such as proxies have.
	LongestURL int
	// PageSize, if set before the first request, shortens the pages that are asked for.
	PageSize int
	// Forbids, if set before the first request, stands in for RBAC.
	Forbids func(snapshot.Scope) bool

	mu sync.Mutex
	// log has every write. An object's resourceVersion is its position, from 1.
	log      []write
	changed  chan struct{}
	failing  map[snapshot.Resource]*apierrors.StatusError
	requests []string
}

type write struct {
	resource snapshot.Resource
	object   snapshot.Object
}

// Start serves on loopback until the test ends.
func Start(t testing.TB) *Server {
	s := &Server{changed: make(chan struct{}), failing: map[snapshot.Resource]*apierrors.StatusError{}}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	var err error
	if s.Client, err = cluster.New(&rest.Config{Host: server.URL}); err != nil {
		t.Fatal(err)
	}
	return s
}

// Put creates or replaces an object, which must not be changed afterwards.
func (s *Server) Put(r snapshot.Resource, obj snapshot.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	obj.SetResourceVersion(strconv.Itoa(len(s.log) + 1))
	s.log = append(s.log, write{r, obj})
	close(s.changed)
	s.changed = make(chan struct{})
}

// PutLease puts a Lease of 15 s that was renewed just now.
func (s *Server) PutLease(namespace, name, holder string) {
	now := metav1.NowMicro()
	s.Put(snapshot.Leases, &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: &holder, LeaseDurationSeconds: ptr.To(int32(15)), AcquireTime: &now, RenewTime: &now},
	})
}

// PutPod puts a running pod.
func (s *Server) PutPod(namespace, name string) {
	s.Put(snapshot.Pods, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Status: corev1.PodStatus{Phase: corev1.PodRunning}})
}

// Fail answers all new requests for a resource with an HTTP status.
func (s *Server) Fail(r snapshot.Resource, code int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failing[r] = apierrors.NewGenericServerResponse(code, http.MethodGet, schema.GroupResource{}, "", "injected fault", 0, false)
}

// Requests returns those so far, sorted, such as "get pods shop/cart-0".
func (s *Server) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(slices.Values(s.requests))
}

var resourcePath = regexp.MustCompile(`^/(?:api|apis/[^/]+)/[^/]+(?:/namespaces/([^/]+))?/([^/]+)(?:/([^/]+))?$`)

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !s.Date.IsZero() {
		w.Header().Set("Date", s.Date.Format(http.TimeFormat))
	}
	parts := resourcePath.FindStringSubmatch(r.URL.Path)
	if parts == nil {
		http.NotFound(w, r)
		return
	}
	namespace, resource, name, verb := parts[1], snapshot.Resource(parts[2]), parts[3], "get"
	if name == "" {
		verb = "list"
		if selected, ok := strings.CutPrefix(r.URL.Query().Get("fieldSelector"), "metadata.name="); ok {
			name = selected
		}
	}
	if r.URL.Query().Has("watch") {
		verb = "watch"
	}
	selector, _ := labels.Parse(r.URL.Query().Get("labelSelector")) // The plugin makes valid ones.
	byFields, _ := fields.ParseSelector(r.URL.Query().Get("fieldSelector"))
	selects := func(x write) bool {
		return x.resource == resource && (namespace == "" || x.object.GetNamespace() == namespace) && (name == "" || x.object.GetName() == name) &&
			selector.Matches(labels.Set(x.object.GetLabels())) && (byFields.Empty() || byFields.Matches(fieldsOf(x.object)))
	}
	s.mu.Lock()
	s.requests = append(s.requests, fmt.Sprintf("%s %s %s/%s", verb, resource, namespace, name))
	log, failure := s.log, s.failing[resource]
	s.mu.Unlock()
	if r.Method != http.MethodGet || s.Forbids != nil && s.Forbids(snapshot.Scope{Resource: resource, Namespace: namespace}) {
		failure = apierrors.NewForbidden(schema.GroupResource{Resource: string(resource)}, name, errors.New("no role allows it"))
	}
	if s.LongestURL > 0 && len(r.RequestURI) > s.LongestURL {
		w.WriteHeader(http.StatusRequestURITooLong)
		return
	}

	latest := map[snapshot.Key]snapshot.Object{}
	for _, x := range log {
		if failure == nil && selects(x) {
			latest[snapshot.KeyOf(x.object)] = x.object
		}
	}
	items, next := s.page(r, latest)
	if failure == nil && verb == "get" && len(items) == 0 {
		failure = apierrors.NewNotFound(schema.GroupResource{Resource: string(resource)}, name)
	}
	w.Header().Set("Content-Type", "application/json")
	// Encoding fails only if the client has gone.
	switch out := json.NewEncoder(w); {
	case failure != nil:
		status := failure.Status()
		status.APIVersion, status.Kind = "v1", "Status"
		w.WriteHeader(int(status.Code))
		_ = out.Encode(status)
	case verb == "get":
		_ = out.Encode(items[0])
	case verb == "list":
		_ = out.Encode(struct {
			Metadata metav1.ListMeta   `json:"metadata"`
			Items    []snapshot.Object `json:"items"`
		}{metav1.ListMeta{ResourceVersion: strconv.Itoa(len(log)), Continue: next}, items})
	default:
		s.watch(w, r, selects)
	}
}

func fieldsOf(obj snapshot.Object) fields.Set {
	set := fields.Set{"metadata.name": obj.GetName(), "metadata.namespace": obj.GetNamespace()}
	switch o := obj.(type) {
	case *corev1.Pod:
		set["spec.nodeName"], set["spec.hostNetwork"], set["status.podIP"] = o.Spec.NodeName, strconv.FormatBool(o.Spec.HostNetwork), o.Status.PodIP
	case *corev1.Event:
		set["reason"], set["involvedObject.name"] = o.Reason, o.InvolvedObject.Name
	}
	return set
}

// page returns the objects that a request gets, and the token for the rest.
func (s *Server) page(r *http.Request, objects map[snapshot.Key]snapshot.Object) (items []snapshot.Object, next string) {
	keys := slices.SortedFunc(maps.Keys(objects), func(a, b snapshot.Key) int { return strings.Compare(a.String(), b.String()) })
	first, _ := strconv.Atoi(r.URL.Query().Get("continue"))
	keys = keys[first:]
	limit, _ := strconv.Atoi(r.URL.Query().Get("limit"))
	if s.PageSize > 0 {
		limit = min(limit, s.PageSize)
	}
	if limit > 0 && len(keys) > limit {
		keys, next = keys[:limit], strconv.Itoa(first+limit)
	}
	items = []snapshot.Object{}
	for _, key := range keys {
		items = append(items, objects[key])
	}
	return items, next
}

func (s *Server) watch(w http.ResponseWriter, r *http.Request, selects func(write) bool) {
	for sent, _ := strconv.Atoi(r.URL.Query().Get("resourceVersion")); r.Context().Err() == nil; {
		s.mu.Lock()
		log, changed := s.log, s.changed
		s.mu.Unlock()
		for ; sent < len(log); sent++ {
			if selects(log[sent]) {
				_ = json.NewEncoder(w).Encode(metav1.WatchEvent{Type: "MODIFIED", Object: runtime.RawExtension{Object: log[sent].object}})
			}
		}
		_ = http.NewResponseController(w).Flush()
		select {
		case <-changed:
		case <-r.Context().Done():
		}
	}
}
