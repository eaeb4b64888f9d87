package lock

import "time"

const (
	// rounding is the error allowed for when comparing times: the API server's
	// times and some records count whole seconds.
	rounding = 2 * time.Second
	// zoneStep divides the offset of every time zone.
	zoneStep = 15 * time.Minute
	// maxClockLag is more than a wrong time zone explains.
	maxClockLag = 24 * time.Hour
)

// Expired reports whether, at now, the holder has gone a whole Duration without
// renewing. It is the rule of kubectl leader, and allows 2 seconds for rounding.
// now should be the API server's time when the object was read. A lock that is
// released or never expires is not expired. If the object does not show the
// answer, known is false.
//
// Use it to report, never to take a lock: clocks differ, so an elector has to
// watch a lock stay unchanged for its Duration.
func (l Lock) Expired(now time.Time) (expired, known bool) {
	if l.Err == nil && (l.Holder == "" || !l.Expires()) {
		return false, true
	}
	renewed, _ := l.LastRenewal(now)
	if l.Err != nil || renewed.IsZero() || l.Duration == 0 {
		return false, false
	}
	return l.outlasted(renewed, now), true
}

// LastRenewal returns when the lock was last renewed, or zero if the object does
// not show that at now. The time is Stamp, and byServer is set, only where Stamp
// follows renewals: up to Kubernetes 1.24 they do not move it, and on any version
// an edit of a label does. Otherwise it is RenewTime.
func (l Lock) LastRenewal(now time.Time) (at time.Time, byServer bool) {
	ahead := l.RenewTime.Sub(l.Stamp)
	switch {
	case l.Stamp.IsZero() && l.Zoneless:
		return time.Time{}, false
	case l.Stamp.IsZero():
		return l.RenewTime, false
	case l.RenewTime.IsZero():
	case l.Zoneless:
		if l.outlasted(l.Stamp, now) && (ahead-ahead.Round(zoneStep)).Abs() > rounding {
			return time.Time{}, false
		}
	case ahead > rounding:
		return l.renewalAfterStamp(now)
	case ahead < -rounding && l.mayBeEdited():
		return l.renewalBeforeStamp(now)
	}
	return l.Stamp, true
}

// renewalAfterStamp tells an old API server from a holder with a fast clock.
func (l Lock) renewalAfterStamp(now time.Time) (at time.Time, byServer bool) {
	switch {
	case l.RenewTime.Sub(now) <= rounding:
		return l.RenewTime, false
	case !l.outlasted(l.Stamp, now), !l.AcquireTime.IsZero() && l.Stamp.Sub(l.AcquireTime) > rounding:
		return l.Stamp, true
	}
	return time.Time{}, false // It may be both.
}

// renewalBeforeStamp tells an edit from a holder with a slow clock.
func (l Lock) renewalBeforeStamp(now time.Time) (at time.Time, byServer bool) {
	sameVerdict := l.outlasted(l.Stamp, now) == l.outlasted(l.RenewTime, now)
	if sameVerdict || isEditor(l.Manager) || l.Stamp.Sub(l.RenewTime) > maxClockLag {
		return l.RenewTime, false
	}
	return time.Time{}, false
}

func (l Lock) outlasted(renewed, now time.Time) bool {
	return now.After(renewed.Add(l.Duration + rounding))
}
