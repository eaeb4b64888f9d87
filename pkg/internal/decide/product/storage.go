package product

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

func storage() []Product {
	// The provisioner's lock has just its driver's name, so only an identity of the
	// form MILLISECONDS-RANDOM-DRIVER shows it.
	started := regexp.MustCompile(`^(\d{13})-\d{1,4}-.`)
	return []Product{csiSidecar("csi-attacher", "external-attacher", "external-attacher-leader-"),
		csiSidecar("csi-resizer", "external-resizer", "external-resizer-"),
		csiSidecar("csi-snapshotter", "external-snapshotter", "external-snapshotter-leader-"),
		csiSidecar("csi-external-health-monitor-controller", "external-health-monitor-controller", "external-health-monitor-leader-"), {
			Name: "csi-provisioner", Program: "csi-provisioner", image: "external-provisioner", EnableFlag: csiFlag, DefaultRetry: 5 * time.Second,
			matches: []match{{when: func(l lock.Lock) bool { return strings.IndexByte(l.Holder, '-') == 13 && started.MatchString(l.Holder) }}},
			complete: func(p *Product, l lock.Lock) {
				milliseconds, _ := strconv.ParseInt(l.Holder[:13], 10, 64) // They are digits.
				p.StartedAt, p.Driver = time.UnixMilli(milliseconds), DriverInLock(l.Object.GetName())
			},
		}, {
			Name:        "Longhorn",
			matches:     named("longhorn-manager-*-lock", "longhorn-manager-lock"),
			OnDemand:    true,
			Untouchable: "Longhorn takes this lock to upgrade and to set up its webhooks, and must not be interrupted",
			Instead:     "restart the longhorn-manager pod that holds it",
		}}
}

const csiFlag = "leader-election"

func csiSidecar(program, image, prefix string) Product {
	return Product{
		Name: program, Program: program, image: image, matches: named(prefix + "*"), LockPrefix: prefix, EnableFlag: csiFlag, DefaultRetry: 5 * time.Second,
		complete: func(p *Product, l lock.Lock) { p.Driver = DriverInLock(strings.TrimPrefix(l.Object.GetName(), prefix)) },
	}
}

// DriverInLock returns the name of a CSI driver as the sidecars write it in the
// names of their locks.
func DriverInLock(driver string) string { return strings.ToLower(strings.ReplaceAll(driver, ".", "-")) }
