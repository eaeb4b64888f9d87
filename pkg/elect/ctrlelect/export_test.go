package ctrlelect

import (
	"time"

	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// SetBrokenAfter spares a test a short RenewDeadline, which a busy machine would miss.
func SetBrokenAfter(mgr manager.Manager, d time.Duration) {
	mgr.(*electedManager).caches.brokenAfter = d
}
