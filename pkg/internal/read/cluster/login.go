package cluster

import (
	"context"
	"net/http"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// MayPrompt reports whether the client has a credential plugin that may ask the user.
func (c *Client) MayPrompt() bool {
	return c.config.ExecProvider != nil && c.config.ExecProvider.InteractiveMode != clientcmdapi.NeverExecInteractiveMode
}

// Login runs the credential plugin, if there is one, and sends nothing. Client-go
// keeps the credentials for the requests that follow.
func (c *Client) Login(ctx context.Context) error {
	if c.config.ExecProvider == nil || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	auth, err := rest.HTTPWrappersForConfig(c.config, unsent{})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.server, http.NoBody)
	if err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() {
		_, err := auth.RoundTrip(request) //nolint:bodyclose // It has none.
		done <- err
	}()
	select {
	case err := <-done:
		return c.Explain("log in", err)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// unsent answers a request without sending it.
type unsent struct{}

func (unsent) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusNoContent, Body: http.NoBody}, nil
}
