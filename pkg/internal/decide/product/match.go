package product

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// match is one way to recognise a lock. Every field that is set must fit, and of a
// list, one item. In a pattern, one * stands for any text.
type match struct {
	format    lock.Format
	namespace string
	// names has patterns for the name of the lock's object.
	names []string
	// owner is the kind of one of the object's owners.
	owner schema.GroupKind
	// images has the endings, such as "kube-vip" or "ingress-nginx/controller", of the
	// name of an image in the holder's pod.
	images []string
	// versions has parts, such as "+k3s", of the version of Kubernetes.
	versions []string
	// nodeLabel is one of NodeLabels, which the holder's node has.
	nodeLabel string
	// managers has names of the field manager that renews the lock.
	managers []string
	// noPod is set if the holder must not have been traced to a pod.
	noPod bool
	// when is for what the other fields cannot say.
	when func(lock.Lock) bool
}

// Holder is what is known of where a lock's holder runs.
type Holder struct {
	// Images has those of its pod.
	Images []string
	// Version is that of Kubernetes, as its node or the API server gives it.
	Version string
	// NodeLabels has those of NodeLabels that its node has.
	NodeLabels []string
}

// Of returns the product that a lock shows by itself. Prefer OfHolder where the
// holder has been traced.
func Of(l lock.Lock) Product { return OfHolder(l, Holder{}) }

// OfHolder returns the product that a lock and its holder show.
func OfHolder(l lock.Lock, h Holder) Product {
	name := l.Object.GetName()
	for i := range table {
		for j := range table[i].matches {
			if table[i].matches[j].fits(&l, name, &h) {
				p := table[i]
				if p.complete != nil {
					p.complete(&p, l)
				}
				return p
			}
		}
	}
	return Product{}
}

func (m *match) fits(l *lock.Lock, name string, h *Holder) bool {
	return (m.format == "" || m.format == l.Format) &&
		(m.namespace == "" || m.namespace == l.Object.GetNamespace()) &&
		anyOf(m.names, func(pattern string) bool { return fitsPattern(name, pattern) }) &&
		anyOf(m.versions, func(part string) bool { return strings.Contains(h.Version, part) }) &&
		(m.nodeLabel == "" || slices.Contains(h.NodeLabels, m.nodeLabel)) &&
		(len(m.managers) == 0 || slices.Contains(m.managers, l.Manager)) &&
		(!m.noPod || len(h.Images) == 0) &&
		anyOf(m.images, func(ending string) bool {
			return slices.ContainsFunc(h.Images, func(image string) bool { return isImage(Repository(image), ending) })
		}) &&
		(m.owner.Empty() || slices.ContainsFunc(l.Object.GetOwnerReferences(), func(o metav1.OwnerReference) bool {
			return schema.FromAPIVersionAndKind(o.APIVersion, o.Kind).GroupKind() == m.owner
		})) &&
		(m.when == nil || m.when(*l))
}

// anyOf is true for an empty list, which sets no condition.
func anyOf(list []string, fits func(string) bool) bool {
	return len(list) == 0 || slices.ContainsFunc(list, fits)
}

func fitsPattern(text, pattern string) bool {
	prefix, suffix, wild := strings.Cut(pattern, "*")
	rest, found := strings.CutPrefix(text, prefix)
	return found && (rest == suffix || wild && strings.HasSuffix(rest, suffix))
}

// named matches locks by name, in any namespace.
func named(patterns ...string) []match { return []match{{names: patterns}} }

// inKubeSystem matches locks by name, in kube-system.
func inKubeSystem(patterns ...string) []match {
	return []match{{namespace: metav1.NamespaceSystem, names: patterns}}
}

// RunsIn reports whether a container with this name and image runs the product.
func (p *Product) RunsIn(container, image string) bool { return p.runsIn(container, Repository(image)) }

func (p *Product) runsIn(container, repository string) bool {
	return container != "" && (container == p.Program || container == p.image) || isImage(repository, p.Program) || isImage(repository, p.image)
}

// InContainer returns the product that a container with this name and image runs.
func InContainer(container, image string) Product {
	repository := Repository(image)
	for i := range table {
		if table[i].runsIn(container, repository) {
			return table[i]
		}
	}
	return Product{}
}

func isImage(repository, ending string) bool {
	rest, ok := strings.CutSuffix(repository, ending)
	return ok && ending != "" && (rest == "" || strings.HasSuffix(rest, "/"))
}

// Repository returns the name of an image without its tag and digest.
func Repository(image string) string {
	image, _, _ = strings.Cut(image, "@")
	if i := strings.LastIndexByte(image, ':'); i > strings.LastIndexByte(image, '/') {
		return image[:i]
	}
	return image
}
