package lab

import (
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// wire is a listener whose connections can be counted, silenced and cut.
type wire struct {
	net.Listener
	read, written atomic.Int64
	// setup is how long a new connection waits, in nanoseconds.
	setup atomic.Int64

	mu       sync.Mutex
	changed  *sync.Cond // signals a resumption or a closed connection
	silences int
	open     map[*wireConn]bool
}

func newWire(listener net.Listener) *wire {
	w := &wire{Listener: listener, open: map[*wireConn]bool{}}
	w.changed = sync.NewCond(&w.mu)
	return w
}

func (w *wire) Accept() (net.Conn, error) {
	accepted, err := w.Listener.Accept()
	if err != nil {
		return nil, err
	}
	conn := &wireConn{Conn: accepted, wire: w}
	w.change(func() { w.open[conn] = true })
	return conn, nil
}

func (w *wire) silence() (resume func()) {
	w.change(func() { w.silences++ })
	return sync.OnceFunc(func() { w.change(func() { w.silences-- }) })
}

func (w *wire) cut() {
	w.mu.Lock()
	conns := slices.Collect(maps.Keys(w.open))
	w.mu.Unlock()
	for _, conn := range conns {
		_ = conn.Close()
	}
}

func (w *wire) change(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
	w.changed.Broadcast()
}

// pass waits out a silence, and reports whether conn is still open.
func (w *wire) pass(conn *wireConn) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for w.silences > 0 && w.open[conn] {
		w.changed.Wait()
	}
	return w.open[conn]
}

type wireConn struct {
	net.Conn
	wire  *wire
	setUp sync.Once
}

func (c *wireConn) Read(p []byte) (int, error) {
	c.setUp.Do(func() { time.Sleep(time.Duration(c.wire.setup.Load())) })
	// A silence may begin while Read is blocked, so it is checked afterwards.
	n, err := c.Conn.Read(p)
	if !c.wire.pass(c) {
		return 0, net.ErrClosed
	}
	c.wire.read.Add(int64(n))
	return n, err
}

func (c *wireConn) Write(p []byte) (int, error) {
	if !c.wire.pass(c) {
		return 0, net.ErrClosed
	}
	// Counted first, so that a client never holds bytes that are not counted.
	c.wire.written.Add(int64(len(p)))
	return c.Conn.Write(p)
}

func (c *wireConn) Close() error {
	c.wire.change(func() { delete(c.wire.open, c) })
	return c.Conn.Close()
}
