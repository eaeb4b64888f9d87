package cluster

import (
	"context"
	"encoding/json"
)

// Server returns the API server's address, without credentials.
func (c *Client) Server() string { return c.server }

// Version returns the API server's version, such as v1.33.1+k3s1.
func (c *Client) Version(ctx context.Context) (string, error) {
	var info struct{ GitVersion string }
	err := c.read(ctx, func() error {
		body, err := c.reads.Get().AbsPath("version").DoRaw(ctx)
		if err != nil {
			return err
		}
		return json.Unmarshal(body, &info)
	})
	return info.GitVersion, c.Explain("read the server's version", err)
}
