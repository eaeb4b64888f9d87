package lab

import (
	"net"
	"testing"
)

func TestServerMovesOnFromATakenPort(t *testing.T) {
	t.Parallel()
	binaries, err := FindBinaries(t.Context(), t.Output())
	if err != nil {
		t.Fatal(err)
	}
	c := &Cluster{Binaries: binaries, Dir: t.TempDir()}

	var attempts int
	err = onFreePort(func(port int) error {
		if attempts++; attempts == 1 {
			if thief, err := net.Listen("tcp", loopbackAddress(port)); err == nil {
				defer func() { _ = thief.Close() }()
			}
		}
		return c.startEtcd(t.Context(), port)
	})
	if err != nil {
		t.Fatal(err)
	}
	c.etcd.kill()
	if attempts < 2 {
		t.Errorf("started on a taken port")
	}
}
