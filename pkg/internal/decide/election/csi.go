package election

import (
	"slices"
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// A CSI provisioner makes its identity once its driver answers. That is at most
// connectTime after its container starts, give or take clockError.
const (
	connectTime = 2 * time.Minute
	clockError  = 2 * time.Second
)

// byStartTime traces a holder whose identity has the start of its process, and no
// host name.
func (d *PodIndex) byStartTime(l lock.Lock, _ []string) (Holder, bool) {
	known, namespace := product.Of(l), l.Object.GetNamespace()
	if known.StartedAt.IsZero() {
		return Holder{}, false
	}
	pods := d.withSidecar(known, filter(d.withProgram(namespace, known.Program), func(p *snapshot.Pod) bool {
		return !p.Finished() && existedAtRenewal(p, l)
	}))
	evidence := "the identity is that of a " + known.Program + ", which the pod runs"
	startedThen := filter(pods, func(p *snapshot.Pod) bool {
		c, _ := electorOf(p.Template, p.Namespace, l)
		wait := known.StartedAt.Sub(p.StatusOf(c).Started)
		return wait >= -clockError && wait <= connectTime
	})
	if len(startedThen) > 0 {
		return d.oneOf(startedThen, evidence+", and its container started at about the time in the identity")
	}
	// The container has restarted since, or it is that of another driver.
	return d.oneOf(filter(pods, func(p *snapshot.Pod) bool {
		return len(p.Statuses) == 0 || driverOf(p) != "" || d.namedAfterDriver(p, known.Driver)
	}), evidence)
}

// withSidecar keeps the pods in which a CSI sidecar elects, for the lock's driver
// if any of them shows its driver.
func (d *PodIndex) withSidecar(sidecar product.Product, pods []*snapshot.Pod) []*snapshot.Pod {
	pods = filter(pods, func(p *snapshot.Pod) bool {
		return (driverOf(p) == "" || driverOf(p) == sidecar.Driver) && slices.ContainsFunc(p.Containers, func(c snapshot.Container) bool {
			return SwitchOf(c).On && sidecar.RunsIn(c.Name, c.Image)
		})
	})
	pods = prefer(pods, func(p *snapshot.Pod) bool { return driverOf(p) != "" })
	return prefer(pods, func(p *snapshot.Pod) bool { return d.namedAfterDriver(p, sidecar.Driver) })
}

// namedAfterDriver is for the many drivers that have their name built in. Their
// workload is named like ebs-csi-controller, for ebs.csi.aws.com.
func (d *PodIndex) namedAfterDriver(p *snapshot.Pod, driver string) bool {
	first, _, _ := strings.Cut(strings.TrimPrefix(driver, "csi-"), "-")
	workload, _ := d.WorkloadOf(p)
	return slices.Contains(strings.Split(workload.Name, "-"), first)
}

// driverOf returns the pod's CSI driver as lock names have it, or "" if no flag
// gives it.
func driverOf(p *snapshot.Pod) string {
	for _, c := range p.Containers {
		if c.Driver != "" {
			return product.DriverInLock(c.Driver)
		}
	}
	return ""
}
