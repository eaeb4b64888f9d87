package election

import (
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Product returns what is known of the software behind l. It goes by the lock and,
// as far as the holder was traced, by its pod's images and its Kubernetes version.
func (l *Lock) Product() product.Product {
	h := product.Holder{Version: l.Who.Version}
	if pod := l.Who.Pod; pod != nil {
		for _, c := range pod.Containers {
			h.Images = append(h.Images, c.Image)
		}
	}
	return product.OfHolder(l.Lock, h)
}

// ProductOf is Lock.Product for a lock whose holder was not traced.
func ProductOf(l lock.Lock) product.Product { return product.Of(l) }
