package cluster

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
)

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// logOf opens a log from a server that is well, and that sends text and then does as end does.
func logOf(t *testing.T, text string, end func(*http.Request) error) io.Reader {
	t.Helper()
	client, err := New(&rest.Config{Host: "http://127.0.0.1:1", Transport: transportFunc(func(r *http.Request) (*http.Response, error) {
		resp := httptest.NewRecorder().Result()
		if strings.HasSuffix(r.URL.Path, "/log") {
			body, w := io.Pipe()
			go func() {
				_, _ = io.WriteString(w, text) // It fails once the reader has gone.
				w.CloseWithError(end(r))
			}()
			resp.Body = body
		}
		return resp, nil
	})})
	if err != nil {
		t.Fatal(err)
	}
	log, err := client.Log(t.Context(), "shop", "cart", corev1.PodLogOptions{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { log.Close() })
	return log
}

func cleanEnd(r *http.Request) error { return r.Context().Err() }

const stamp = "2026-03-10T12:00:01.000000000Z "

func TestAPagerMayStopReadingForAnyTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		text := strings.Repeat(stamp+"a line\n", 10_000)
		log := logOf(t, text, cleanEnd)
		time.Sleep(time.Hour)
		if got, err := io.ReadAll(log); err != nil || string(got) != text {
			t.Errorf("got %d of %d bytes: %v", len(got), len(text), err)
		}
	})
}

func TestAnAnswerThatStopsIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := io.ReadAll(logOf(t, stamp+"a line\n", func(r *http.Request) error {
			<-r.Context().Done()
			return r.Context().Err()
		}))
		if !errors.As(err, new(silenceError)) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAKubeletsErrorIsNotALineOfTheLog(t *testing.T) {
	t.Parallel()
	long := stamp + strings.Repeat("x", 200<<10)
	for name, test := range map[string]struct{ log, failure string }{
		"an empty log":                {},
		"a last line without a break": {log: stamp + "a\n" + stamp + "b"},
		"a long one":                  {log: long},
		"a provider without times":    {log: "a\nb\n"},
		"a program that says so":      {log: stamp + "unable to retrieve container logs"},
		"a removed container":         {failure: "unable to retrieve container logs for containerd://0123"},
		"a removed file":              {failure: `failed to try resolving symlinks in path "/var/log/pods/x/0.log": no such file or directory`},
		"no watcher left":             {log: long + "\n", failure: "failed to create fsnotify watcher: too many open files"},
	} {
		got, err := io.ReadAll(logOf(t, test.log+test.failure, cleanEnd))
		var failure KubeletError
		if errors.As(err, &failure) != (err != nil) || string(failure) != test.failure || string(got) != test.log {
			t.Errorf("%s: got %.80q, %v", name, got, err)
		}
	}
}
