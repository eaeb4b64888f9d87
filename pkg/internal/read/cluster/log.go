package cluster

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
)

// Log opens the log of a pod's container, with the kubelet's time before each line. The
// caller must close it.
//
// It makes one request and does not try again: the API server answers for an
// unreachable node with an error that would not pass in time. A followed log
// may stay quiet for any time, and --request-timeout does not cut it.
func (c *Client) Log(ctx context.Context, namespace, pod string, options corev1.PodLogOptions) (io.ReadCloser, error) {
	client := c.reads
	if options.Follow {
		client = c.watch
	}
	options.Timestamps = true
	log, err := client.Get().AbsPath("api", "v1").Namespace(namespace).Resource("pods").Name(pod).SubResource("log").
		SpecificallyVersionedParams(&options, scheme.ParameterCodec, corev1.SchemeGroupVersion).MaxRetries(0).Stream(ctx)
	if err != nil {
		return nil, c.Explain(fmt.Sprintf("read the log of pod %s/%s", namespace, pod), err)
	}
	return &kubeletLog{Closer: log, in: bufio.NewReaderSize(log, 64<<10)}, nil
}

// KubeletError is a failure that a kubelet reports in place of a log, or of its rest.
type KubeletError string

func (e KubeletError) Error() string { return "the kubelet says: " + string(e) }

// kubeletLog tells a kubelet's errors from the log. A kubelet sends the status 200 before
// it opens the log, so whatever fails after that is sent as text: a container that was
// removed, a file that cannot be read or followed, a runtime that is down. Unlike a line
// of the log, that text comes last, and has neither a time nor a line break.
type kubeletLog struct {
	io.Closer
	in *bufio.Reader
	// checked has text that is known to be the log's, and err what follows it.
	checked bytes.Buffer
	err     error
	midLine bool
}

func (l *kubeletLog) Read(p []byte) (int, error) {
	for l.err == nil && (l.checked.Len() == 0 || l.checked.Len() < len(p) && l.in.Buffered() > 0) {
		l.err = l.checkLine()
	}
	if l.checked.Len() == 0 {
		return 0, l.err
	}
	return l.checked.Read(p)
}

func (l *kubeletLog) checkLine() error {
	line, err := l.in.ReadSlice('\n')
	if errors.Is(err, io.EOF) && len(line) > 0 && !l.midLine && !beginsWithTime(line) {
		return KubeletError(fmt.Sprintf("%.500s", line))
	}
	l.checked.Write(line)
	l.midLine = errors.Is(err, bufio.ErrBufferFull)
	if l.midLine {
		return nil
	}
	return err
}

func beginsWithTime(line []byte) bool {
	stamp, _, _ := bytes.Cut(line, []byte(" "))
	_, err := time.Parse(time.RFC3339Nano, string(stamp))
	return err == nil
}
