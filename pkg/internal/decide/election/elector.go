package election

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/lockname"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// A pod may have several containers that elect, each through a lock of its own. This
// file works out which container a lock belongs to.

// certainty says how well a container is known to be the elector of a lock.
type certainty int

const (
	guessed certainty = iota
	// likely goes by names.
	likely
	// exclusive is for a container all of whose locks can be recognised as its own.
	exclusive
)

// Elector returns the container of pod that most likely elects through l; zero if
// the pod has none. l is nil for a lock that does not exist.
func Elector(pod *snapshot.Pod, l *Lock) snapshot.Container {
	if l == nil || len(pod.Containers) < 2 {
		return mainContainer(pod.Template)
	}
	c, _ := electorOf(pod.Template, pod.Namespace, l.Lock)
	return c
}

// ElectorStatus returns the status of that container; zero if not known.
func ElectorStatus(pod *snapshot.Pod, l *Lock) snapshot.ContainerStatus {
	return pod.StatusOf(Elector(pod, l))
}

// Elector returns the container of the holder's pod that most likely holds l; zero if not known.
func (l *Lock) Elector() snapshot.Container {
	if l.Who.Pod == nil {
		return snapshot.Container{}
	}
	return Elector(l.Who.Pod, l)
}

func electorOf(t *snapshot.Template, namespace string, l lock.Lock) (snapshot.Container, certainty) {
	known, key := product.Of(l), snapshot.KeyOf(l.Object)
	for _, clue := range []struct {
		certainty
		fits func(snapshot.Container) bool
	}{
		{exclusive, func(c snapshot.Container) bool {
			intent, _ := intentOf(c, namespace)
			return intent.Lock == key || known.LockPrefix != "" && known.RunsIn(c.Name, c.Image) || known.Essential && c.Name == key.Name
		}},
		{likely, func(c snapshot.Container) bool { return known.RunsIn(c.Name, c.Image) }},
		{likely, func(c snapshot.Container) bool { return slices.Contains(lockname.Stems(key.Name), c.Name) }},
		{likely, func(c snapshot.Container) bool { return c.Name == l.Manager }},
		{guessed, func(c snapshot.Container) bool { return mayTake(c, namespace, l) }},
	} {
		if i := slices.IndexFunc(t.Containers, clue.fits); i >= 0 {
			return t.Containers[i], clue.certainty
		}
	}
	return mainContainer(t), guessed
}

// mainContainer returns the container that most likely elects, whatever the lock.
func mainContainer(t *snapshot.Template) snapshot.Container {
	if i := slices.IndexFunc(t.Containers, func(c snapshot.Container) bool { return len(c.Flags) > 0 }); i >= 0 {
		return t.Containers[i]
	}
	if i := slices.IndexFunc(t.Containers, func(c snapshot.Container) bool { return !product.IsSidecar(c.Name) }); i >= 0 {
		return t.Containers[i]
	}
	return snapshot.Container{}
}

// mayTake reports whether a container of a pod in namespace has election switched
// on, and is not known to use another lock than l.
func mayTake(c snapshot.Container, namespace string, l lock.Lock) bool {
	intent, _ := intentOf(c, namespace)
	name := l.Object.GetName()
	return intent.Certain && intent.Lock.Namespace == l.Object.GetNamespace() && cmp.Or(intent.Lock.Name, name) == name &&
		strings.HasPrefix(name, product.InContainer(c.Name, c.Image).LockPrefix)
}

// electsIn reports whether any container of p mayTake l.
func electsIn(p *snapshot.Pod, l lock.Lock) bool {
	return slices.ContainsFunc(p.Containers, func(c snapshot.Container) bool { return mayTake(c, p.Namespace, l) })
}

// electsOnlyElsewhere reports whether the flags of each container, sidecars aside,
// switch its election off or name another lock than l.
func electsOnlyElsewhere(p *snapshot.Pod, l lock.Lock) bool {
	return len(mainContainer(p.Template).Flags) > 0 && !slices.ContainsFunc(p.Containers, func(c snapshot.Container) bool {
		intent, _ := intentOf(c, p.Namespace)
		return !product.IsSidecar(c.Name) && !SwitchOf(c).Off() && (intent.Lock.Name == "" || intent.Lock.Name == l.Object.GetName())
	})
}

// stillWants reports whether a pod has an elector for the vacant lock, although its
// workload holds others. If not, it has left that lock behind.
func stillWants(pod *snapshot.Pod, vacant *Lock, held []*Lock) bool {
	if NamesLock(pod, vacant.Key().Key) {
		return true
	}
	if len(pod.Containers) < 2 {
		return false
	}
	// busy has the containers that hold a lock. Each lock in others is held by one more.
	busy, others := sets.New[string](), sets.New[snapshot.Key]()
	for _, l := range held {
		if c, how := electorOf(pod.Template, pod.Namespace, l.Lock); how > guessed {
			busy.Insert(c.Name)
		} else {
			others.Insert(l.Key().Key)
		}
	}
	own, how := electorOf(pod.Template, pod.Namespace, vacant.Lock)
	if how > guessed && (busy.Has(own.Name) || SwitchOf(own).Off()) {
		return false
	}
	idle := filter(pod.Containers, func(c snapshot.Container) bool {
		return !busy.Has(c.Name) && (mayTake(c, pod.Namespace, vacant.Lock) || how > guessed && c.Name == own.Name)
	})
	return how == exclusive || len(idle) > len(others)
}
