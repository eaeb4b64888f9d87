package elect

import (
	"os"
	"time"

	"k8s.io/klog/v2"
)

// logTimeout is how long the last log line may take.
const logTimeout = 100 * time.Millisecond

// watchOverrun acts if the work of t still runs when another replica could lead.
// It does not depend on the driver or the logger, since either may be stuck.
func (e *Elector) watchOverrun(t *term, logger klog.Logger) {
	<-t.held.Done()
	if left := t.timeToStop(); t.servedWithin(left / 2) {
		if left <= 0 { // Without this line, the log shows a leader that worked up to its loss.
			logOverrun(logger, left, false)
		}
		return
	}

	// The line is written ahead of the exit. Only after a pause of the process is
	// there no time left for it, and then it is awaited for a moment.
	logged, giveUp := make(chan struct{}), time.After(logTimeout)
	go func() {
		defer close(logged)
		logOverrun(logger, t.timeToStop(), e.options.OnOverrun == nil)
	}()
	for !t.overrun() {
		if t.servedWithin(t.timeToStop()) {
			return
		}
	}
	select {
	case <-logged:
	case <-giveUp:
	}
	switch {
	case t.servedWithin(0):
		logger.Info("The work has stopped after all, so this process goes on")
	case e.options.OnOverrun != nil:
		go logger.Error(errOverrun, "Leader overran its term")
		e.options.OnOverrun()
	default:
		os.Exit(1)
	}
}

func logOverrun(logger klog.Logger, left time.Duration, exiting bool) {
	if left > 0 {
		logger.Error(nil, "The term is over, but its work has not stopped", "timeLeft", left, "thenExiting", exiting)
	} else {
		logger.Error(nil, "The term ended while this process was paused or had no CPU, and another replica may lead by now", "overdue", -left, "exiting", exiting)
	}
	klog.Flush()
}

// servedWithin reports whether the work has ended, or does within d.
func (t *term) servedWithin(d time.Duration) bool {
	select {
	case <-t.served:
	case <-time.After(d):
	}
	select {
	case <-t.served:
		return true
	default:
		return false
	}
}
