package lab

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// kubelet answers the API server's requests for the logs of pods, for all nodes.
type kubelet struct {
	port int

	mu   sync.Mutex
	pods map[types.NamespacedName]*Pod
}

func (c *Cluster) startKubelet() error {
	certificate, err := tls.X509KeyPair(c.credentials.servingCert, c.credentials.servingKey)
	if err != nil {
		return fmt.Errorf("start the kubelet: %w", err)
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(loopback)})
	if err != nil {
		return fmt.Errorf("start the kubelet: %w", err)
	}
	c.kubelet = &kubelet{port: listener.Addr().(*net.TCPAddr).Port, pods: map[types.NamespacedName]*Pod{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", c.kubelet.serveLog)
	server := &http.Server{
		Handler:           mux,
		TLSConfig:         &tls.Config{Certificates: []tls.Certificate{certificate}},
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0),
	}
	c.running.Go(func() { _ = server.ServeTLS(listener, "", "") }) // returns once it is closed
	c.onStop(func() { _ = server.Close() })
	return nil
}

func (k *kubelet) add(pod *Pod) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.pods[types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}] = pod
}

// LogRequests returns how often the API server has asked for one of the pod's logs.
func (p *Pod) LogRequests() int { return int(p.logRequests.Load()) }

// find returns the log that a request asks for, or else a kubelet's refusal.
func (k *kubelet) find(r *http.Request, previous bool) (found *containerLog, status int, refusal string) {
	name, container := r.PathValue("pod"), r.PathValue("container")
	k.mu.Lock()
	pod := k.pods[types.NamespacedName{Namespace: r.PathValue("namespace"), Name: name}]
	k.mu.Unlock()
	if pod == nil {
		return nil, http.StatusNotFound, fmt.Sprintf("pod %q does not exist", name)
	}
	pod.logRequests.Add(1)
	if container != pod.object.Spec.Containers[0].Name {
		return nil, http.StatusBadRequest, fmt.Sprintf("container %q in pod %q is not available", container, name)
	}
	pod.mu.Lock()
	defer pod.mu.Unlock()
	run := pod.container
	if previous {
		run = pod.lastExited
	}
	if run == nil {
		return nil, http.StatusBadRequest, fmt.Sprintf("previous terminated container %q in pod %q not found", container, name)
	}
	return run.log, http.StatusOK, ""
}

func (k *kubelet) serveLog(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query() // The API server has checked it.
	for _, option := range []string{"follow", "sinceSeconds", "sinceTime", "limitBytes"} {
		if query.Has(option) {
			http.Error(w, "the lab plays no kubelet for "+option+": test that on real nodes", http.StatusBadRequest)
			return
		}
	}
	source, status, refusal := k.find(r, query.Has("previous"))
	lines := []string{refusal}
	if source != nil {
		lines = source.lines(query.Has("timestamps"))
		if tail, err := strconv.Atoi(query.Get("tailLines")); err == nil {
			lines = lines[max(0, len(lines)-tail):]
		}
	}
	w.Header().Set("Content-Type", "text/plain")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, strings.Join(lines, "")) // fails only if the client has gone
}
