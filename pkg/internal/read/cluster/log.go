package cluster

import (
	"context"
	"fmt"
	"io"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
)

// Log opens the log of a pod's container. The caller must close it.
//
// It makes one request and does not try again: the API server answers for an
// unreachable node with an error that would not pass in time. A followed log
// may stay quiet for any time, and --request-timeout does not cut it.
func (c *Client) Log(ctx context.Context, namespace, pod string, options corev1.PodLogOptions) (io.ReadCloser, error) {
	client := c.reads
	if options.Follow {
		client = c.watch
	}
	log, err := client.Get().AbsPath("api", "v1").Namespace(namespace).Resource("pods").Name(pod).SubResource("log").
		SpecificallyVersionedParams(&options, scheme.ParameterCodec, corev1.SchemeGroupVersion).MaxRetries(0).Stream(ctx)
	return log, c.Explain(fmt.Sprintf("read the log of pod %s/%s", namespace, pod), err)
}
