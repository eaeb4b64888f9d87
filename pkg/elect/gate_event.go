package elect

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// eventPath allows a prefix, under which the server may be mounted.
var eventPath = regexp.MustCompile(`/(api|apis/events\.k8s\.io)/v1[a-z0-9]*/namespaces/[^/]+/events(/[^/]+)?$`)

// recordsEvent reports whether a request is one that an event recorder sends.
func recordsEvent(request *http.Request) bool {
	return (request.Method == http.MethodPost || request.Method == http.MethodPatch) && eventPath.MatchString(request.URL.Path)
}

// forbid answers in place of the server. Event recorders drop an Event that the
// server refuses, but retry after any other error, and would then publish a
// follower's Event after its promotion.
func forbid(request *http.Request, reason error) (*http.Response, error) {
	body, err := json.Marshal(metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure, Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Message: reason.Error(),
	})
	if err != nil {
		return nil, err
	}
	return &http.Response{
		Request: request, StatusCode: http.StatusForbidden, Status: "403 Forbidden",
		Header: http.Header{"Content-Type": {"application/json"}},
		Body:   io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(body)),
	}, nil
}
