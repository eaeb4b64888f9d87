package election

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Intent is what a container's flags and image say of the lock that it takes.
type Intent struct {
	// Lock has no name if they do not give it.
	Lock snapshot.Key
	// Kinds is empty if they do not give it.
	Kinds []lock.Kind
	// Certain is set if the election is known to be switched on.
	Certain bool
	// HasKubeconfig is set if the container is given a kubeconfig, and so may not act as
	// its ServiceAccount, or in this cluster.
	HasKubeconfig bool
}

// Intents returns one for each container of a pod in namespace that shows signs
// of electing. A namespace taken from the environment is assumed to be the pod's.
func Intents(t *snapshot.Template, namespace string) []Intent {
	var intents []Intent
	for _, c := range t.Containers {
		if intent, elects := intentOf(c, namespace); elects {
			intents = append(intents, intent)
		}
	}
	return intents
}

func intentOf(c snapshot.Container, namespace string) (intent Intent, elects bool) {
	key := product.InContainer(c.Name, c.Image).DefaultLock
	switched := SwitchOf(c)
	if switched.Off() || key.Name == "" && len(c.Flags) == 0 {
		return Intent{}, false
	}
	intent = Intent{Lock: snapshot.Key{Namespace: cmp.Or(key.Namespace, namespace), Name: key.Name}, Certain: switched.On || key.Name != ""}
	if name, _ := c.Flag(product.LockName); strings.Contains(name, "$") {
		intent.Lock.Name = ""
	} else if name != "" {
		intent.Lock.Name = name
	}
	if other, _ := c.Flag(product.LockNamespace); strings.Contains(other, "$") {
		intent.Lock.Namespace = namespace
	} else if other != "" {
		intent.Lock.Namespace = other
	}
	kinds, _ := c.Flag(product.LockKind)
	for _, kind := range snapshot.LockKinds() {
		if strings.Contains(strings.ToLower(kinds), strings.ToLower(string(kind))) {
			intent.Kinds = append(intent.Kinds, kind)
		}
	}
	_, intent.HasKubeconfig = c.Flag(product.Kubeconfig)
	return intent, true
}

// Switch is the last flag that turns a container's election on or off. It is zero if none does.
type Switch struct {
	Flag snapshot.Flag
	On   bool
}

// Off is false where no flag says so.
func (s Switch) Off() bool { return s.Flag.Name != "" && !s.On }

// SwitchOf returns the Switch of c.
func SwitchOf(c snapshot.Container) Switch {
	for _, f := range slices.Backward(c.Flags) {
		if setting := f.Setting(); setting == product.Enabled || setting == product.Disabled {
			if value, err := strconv.ParseBool(f.Value); err == nil {
				return Switch{f, value == (setting == product.Enabled)}
			}
		}
	}
	return Switch{}
}

// SwitchedOff returns the flag that keeps a pod out of all elections, if there is
// one.
func SwitchedOff(t *snapshot.Template) (flag snapshot.Flag, off bool) {
	for _, c := range t.Containers {
		switch s := SwitchOf(c); {
		case s.On:
			return snapshot.Flag{}, false
		case s.Off():
			flag, off = s.Flag, true
		}
	}
	return flag, off
}

// LocksNamedBy returns the locks in this cluster that the flags or defaults of a
// pod in namespace name.
func LocksNamedBy(t *snapshot.Template, namespace string) []snapshot.Key {
	var keys []snapshot.Key
	for _, intent := range Intents(t, namespace) {
		// Hosted control planes all name kube-system, each in a cluster of its own.
		if intent.Lock.Name != "" && (!intent.HasKubeconfig || intent.Lock.Namespace == namespace) {
			keys = append(keys, intent.Lock)
		}
	}
	return keys
}

// NamesLock reports whether a lock is among the LocksNamedBy a pod.
func NamesLock(p *snapshot.Pod, lock snapshot.Key) bool {
	return slices.Contains(LocksNamedBy(p.Template, p.Namespace), lock)
}
