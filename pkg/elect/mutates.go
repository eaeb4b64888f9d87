package elect

import (
	"io"
	"net/http"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"
)

// mutates reports whether a request may change the cluster. If unsure, it says yes.
func mutates(request *http.Request) bool {
	query := request.URL.Query()
	segments := strings.Split(request.URL.Path, "/")
	switch {
	case opensStream(request):
		return true
	case slices.Contains([]string{"", http.MethodGet, http.MethodHead, http.MethodOptions}, request.Method):
		return false
	case slices.Contains(segments, "proxy"):
		return true // What is behind a proxy knows nothing of dry runs.
	case request.Method == http.MethodPost && isReview(segments):
		return false
	case request.Method == http.MethodDelete && request.Body != nil && request.Body != http.NoBody:
		// The server then ignores the query.
		return !slices.Contains(deleteOptions(request).DryRun, metav1.DryRunAll)
	}
	return !slices.Contains(query["dryRun"], metav1.DryRunAll)
}

// opensStream reports whether a request asks for a two-way stream. Upgrade alone
// will not tell: client-go adds that header below the gate.
func opensStream(request *http.Request) bool {
	for _, header := range []string{"Upgrade", "Sec-WebSocket-Protocol", "X-Stream-Protocol-Version"} {
		for key := range request.Header {
			if strings.EqualFold(key, header) { // Not every caller makes its keys canonical.
				return true
			}
		}
	}
	// …/namespaces/NAME/pods/NAME/SUBRESOURCE
	segments := strings.Split(path.Clean(request.URL.Path), "/")
	tail := segments[max(0, len(segments)-5):]
	return len(tail) == 5 && tail[0] == "namespaces" && tail[2] == "pods" &&
		slices.Contains([]string{"exec", "attach", "portforward"}, tail[4])
}

// isReview matches …/apis/GROUP/VERSION[/namespaces/NAME]/KINDreviews. The server
// may be mounted under a prefix.
func isReview(segments []string) bool {
	i := slices.Index(segments, "apis")
	if i < 0 {
		return false
	}
	tail := segments[i+1:]
	return (len(tail) == 3 || len(tail) == 5 && tail[2] == "namespaces") &&
		(tail[0] == "authentication.k8s.io" || tail[0] == "authorization.k8s.io") &&
		strings.HasSuffix(tail[len(tail)-1], "reviews")
}

// deleteOptions returns the options in a request's body, or none if it cannot
// be read without using it up.
func deleteOptions(request *http.Request) metav1.DeleteOptions {
	if request.GetBody == nil {
		return metav1.DeleteOptions{}
	}
	body, err := request.GetBody()
	if err != nil {
		return metav1.DeleteOptions{}
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	if err != nil {
		return metav1.DeleteOptions{}
	}
	var options metav1.DeleteOptions
	// Clients of custom resources give the options a group that no scheme knows.
	if json.Unmarshal(data, &options) == nil {
		return options
	}
	if _, _, err := scheme.Codecs.UniversalDeserializer().Decode(data, nil, &options); err != nil {
		return metav1.DeleteOptions{}
	}
	return options
}
