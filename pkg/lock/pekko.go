package lock

import (
	"net"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
)

// FormatPekko is Apache Pekko's native Lease. It has only a holder and an
// acquireTime, which is the heartbeat and so is decoded as the renew time.
const FormatPekko Format = "pekko"

func pekkoFormat() format {
	return format{
		name: FormatPekko,
		decode: func(obj Object) []Lock {
			lease, ok := obj.(*coordinationv1.Lease)
			if !ok {
				return nil
			}
			if s := lease.Spec; s.AcquireTime == nil || s.RenewTime != nil || s.LeaseDurationSeconds != nil || s.LeaseTransitions != nil {
				return nil
			}
			l := decodeLease(lease)
			l.RenewTime, l.AcquireTime = l.AcquireTime, l.RenewTime
			if _, address, ok := strings.Cut(l.Holder, "@"); ok { // system@host:port
				l.HolderHost, _, _ = net.SplitHostPort(address)
			}
			return []Lock{l}
		},
		encode: func(obj Object, was Lock, to Record) error {
			was.RenewTime, was.AcquireTime = was.AcquireTime, was.RenewTime
			to.RenewTime, to.AcquireTime = to.AcquireTime, to.RenewTime
			return encodeLease(obj, was, to)
		},
		writable:     holderField | renewField,
		renewalField: "acquireTime",
	}
}
