package file

import (
	"bufio"
	"context"
	"io"
)

// OpenText returns the content of r in UTF-8, within the limits of size.
func OpenText(ctx context.Context, r io.Reader) (*bufio.Reader, error) { return openText(ctx, r) }
