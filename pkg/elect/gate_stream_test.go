package elect_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"golang.org/x/net/websocket"
	"k8s.io/client-go/rest"
	clientws "k8s.io/client-go/transport/websocket"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// streamServer stands in for a kubelet, which the lab lacks. It tells of each
// stream that has ended.
func streamServer(t *testing.T) (config *rest.Config, ended <-chan struct{}) {
	done := make(chan struct{}, 8)
	server := httptest.NewTLSServer(websocket.Server{Handler: func(conn *websocket.Conn) {
		_, _ = io.Copy(conn, conn)
		done <- struct{}{}
	}})
	t.Cleanup(server.Close)
	return &rest.Config{Host: server.URL, TLSClientConfig: rest.TLSClientConfig{Insecure: true}}, done
}

// dialWebSocket opens a stream as client-go's executor does.
func dialWebSocket(t *testing.T, config *rest.Config, path string) (echo func() error, err error) {
	transport, holder, err := clientws.RoundTripperFor(config)
	check(t, err)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, config.Host+path, nil)
	check(t, err)
	conn, err := clientws.Negotiate(transport, holder, request, "v5.channel.k8s.io")
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { _ = conn.Close() })
	return func() error {
		if err := conn.WriteJSON("hello"); err != nil {
			return err
		}
		return conn.ReadJSON(new(string))
	}, nil
}

const execPath = "/api/v1/namespaces/n/pods/p/exec"

func TestAFollowerCannotOpenAWebSocket(t *testing.T) {
	t.Parallel()
	config, _ := streamServer(t)
	elector, err := elect.New(config, elect.Options{Name: lockName, Namespace: "n"})
	check(t, err)
	for _, path := range []string{execPath, "/apis/example.com/v1/namespaces/n/machines/m/console"} {
		if _, err := dialWebSocket(t, elector.Gate(config), path); !errors.Is(err, elect.ErrNotLeader) {
			t.Errorf("%s was not refused: %v", path, err)
		}
	}
}

func TestAStreamEndsWithItsTerm(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*election, *replica){
		"shutdown": func(e *election, r *replica) { r.stop(e.t) },
		"loss":     func(e *election, _ *replica) { e.editRecord(func(r *lock.Record) { r.Holder = "other" }) },
	} {
		t.Run(name, func(t *testing.T) {
			e := newElection(t)
			config, ended := streamServer(t)
			a := e.lead(spec{pod: "a", options: longTimings()})
			var echoes []func() error
			for range 2 {
				echo, err := dialWebSocket(t, a.Gate(config), execPath)
				check(t, err)
				check(t, echo())
				echoes = append(echoes, echo)
			}
			end(e, a)
			for range echoes {
				receive(t, "the end of a stream", ended)
			}
			for _, echo := range echoes {
				if echo() == nil {
					t.Error("a stream works after the term")
				}
			}
		})
	}
}
