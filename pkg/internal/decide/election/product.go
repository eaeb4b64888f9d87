package election

import (
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Product returns what is known of the software behind l. It goes by the lock and,
// as far as the holder was traced, by its pod's images and its node.
func (l *Lock) Product() product.Product { return l.productIn(l.Who.Pod) }

func (l *Lock) productIn(pod *snapshot.Pod) product.Product {
	h := product.Holder{Version: l.Who.Version, NodeLabels: l.Who.NodeLabels}
	if pod != nil {
		for _, c := range pod.Containers {
			h.Images = append(h.Images, c.Image)
		}
	}
	return product.OfHolder(l.Lock, h)
}

// PossibleProducts returns the product that l would be of for each pod that may hold
// it. It is empty if the holder was traced to one pod.
func (d *PodIndex) PossibleProducts(l *Lock) (products []product.Product) {
	pods := l.Who.Pods
	if l.Who.Match == NodeOnly && !HasRandomPart(l.Lock) {
		pods = d.podsOnHost()[l.Who.Node]
	}
	for _, pod := range pods {
		products = append(products, l.productIn(pod))
	}
	return products
}
