package lab

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
)

const loopback = "127.0.0.1"

// onFreePort calls start with a port that was free a moment ago, and again with
// another if some other process took it in between.
//
// The ports are below the range that systems use for outgoing connections, so
// that a stopped API server finds its port still free when it comes back.
func onFreePort(start func(port int) error) error {
	const first, count, attempts = 20000, 12000, 20
	var err error
	for range attempts {
		port := first + rand.IntN(count)
		var listener net.Listener
		if listener, err = net.Listen("tcp", loopbackAddress(port)); err != nil {
			continue
		}
		_ = listener.Close()
		if err = start(port); !errors.Is(err, errPortTaken) {
			return err
		}
	}
	return fmt.Errorf("no free port on %s in %d attempts: %w", loopback, attempts, err)
}

func loopbackAddress(port int) string {
	return net.JoinHostPort(loopback, strconv.Itoa(port))
}
