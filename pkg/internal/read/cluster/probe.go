package cluster

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"sync"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

const (
	probeTimeout = 4 * time.Second
	probeEvery   = time.Second
	// StallLimit is how long a stall is worth waiting for. Electors give up then too.
	StallLimit = 10 * time.Second
)

// readyzQuery leaves out the second of two checks of etcd, each of which waits for 2 s.
// The path /readyz/etcd would say more, but few users may read it.
const readyzQuery = "?exclude=etcd-readiness"

// probe asks the server about itself, for all the requests that are waiting.
type probe struct {
	url string

	mu      sync.Mutex
	running bool
	last    *probeResult
}

type probeResult struct {
	at     time.Time
	status int
	body   []byte
	err    error
}

// after returns the last result if it came after since, or else nil. It starts the next
// probe, with the credentials of like, and does not wait for it.
func (p *probe) after(since time.Time, transport http.RoundTripper, like *http.Request) *probeResult {
	p.mu.Lock()
	defer p.mu.Unlock()
	current := p.last != nil && p.last.at.After(since)
	if !p.running && (!current || time.Since(p.last.at) > probeEvery) {
		p.running = true
		go p.run(transport, like.Header.Clone())
	}
	if !current {
		return nil
	}
	return p.last
}

func (p *probe) run(transport http.RoundTripper, header http.Header) {
	status, body, err := p.get(transport, header)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.last, p.running = &probeResult{time.Now(), status, body, err}, false
}

func (p *probe) get(transport http.RoundTripper, header http.Header) (status int, body []byte, err error) {
	ctx, cancel := context.WithTimeoutCause(context.Background(), probeTimeout, silenceError{probeTimeout})
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, p.url, http.NoBody)
	if err != nil {
		return 0, nil, err
	}
	req.Header = header
	req.Header.Set("Accept", "*/*")
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return 0, nil, err
	}
	defer resp.Body.Close()
	body, _ = io.ReadAll(io.LimitReader(resp.Body, 64<<10)) // The status is an answer by itself.
	return resp.StatusCode, body, nil
}

// etcdCheck matches such as "[-]etcd failed: reason withheld". A /readyz that fails
// lists its checks to every user.
var etcdCheck = regexp.MustCompile(`(?m)^\[([+-])\]etcd .{0,200}`)

// onEtcd reads an answer of /readyz. The text is empty if etcd is well.
func (r *probeResult) onEtcd() (fails bool, text string) {
	switch line := etcdCheck.FindSubmatch(r.body); {
	case r.err != nil:
		return false, r.err.Error()
	case line != nil && string(line[1]) == "-":
		return true, string(line[0])
	case line != nil, r.status == http.StatusOK:
		return false, ""
	}
	return false, fmt.Sprintf("%d %s", r.status, http.StatusText(r.status))
}

// StallError is for a caller that stops waiting for a stall to end.
type StallError struct {
	snapshot.Stall
	server string
}

func (e *StallError) Error() string {
	return fmt.Sprintf("the server %s did not answer %s in %ds, and its %s; check etcd, or wait longer with --request-timeout=2m", e.server, e.Request, e.Seconds, e.Verdict())
}

type stallKey struct{}

// OnStall returns a context whose requests call report, again and again, for as long as
// a stall holds them up. report may be called from any goroutine.
func OnStall(ctx context.Context, report func(*StallError)) context.Context {
	return context.WithValue(ctx, stallKey{}, report)
}

func reportStall(ctx context.Context, stall *StallError) {
	if report, wanted := ctx.Value(stallKey{}).(func(*StallError)); wanted {
		report(stall)
	}
}
