package lab

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
)

func (c *Cluster) startEtcd(ctx context.Context, port int) error {
	// A fresh folder, so that a reused Options.Dir gives an empty cluster.
	data, err := os.MkdirTemp(c.Dir, "etcd-")
	if err != nil {
		return fmt.Errorf("make etcd's data folder: %w", err)
	}
	c.scratch = append(c.scratch, data)

	name, url := rand.Text(), "http://"+loopbackAddress(port)
	etcd, err := startChild(childSpec{
		path: c.Binaries.Path("etcd"),
		args: []string{
			"--name=" + name,
			"--data-dir=" + data,
			"--listen-client-urls=" + url,
			"--advertise-client-urls=" + url,
			"--listen-peer-urls=http://" + loopbackAddress(0),
			"--quota-backend-bytes=8000000000",
		},
		// A version without this option ignores the variable, but would
		// refuse the flag.
		env:     []string{"ETCD_UNSAFE_NO_FSYNC=true"},
		logPath: c.logPath("etcd"),
	})
	if err != nil {
		return err
	}
	if err := etcd.await(ctx, func(ctx context.Context) error { return checkEtcd(ctx, url, name) }); err != nil {
		return err
	}
	c.etcd, c.etcdURL = etcd, url
	return nil
}

// checkEtcd asks for the member's name, since a health check could be answered
// by another lab's etcd that won the port.
func checkEtcd(ctx context.Context, url, name string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url+"/v3/cluster/member/list", strings.NewReader("{}"))
	if err != nil {
		return err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	members, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if !strings.Contains(string(members), name) {
		return fmt.Errorf("%s does not list member %s: %s", url, name, response.Status)
	}
	return nil
}
