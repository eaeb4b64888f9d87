package elect

import (
	"os"
	"time"

	"k8s.io/klog/v2"
)

// watchOverrun acts if the work of t still runs when another replica could lead. It
// waits for neither the driver nor the logger, since either may be stuck.
func (e *Elector) watchOverrun(t *term, logger klog.Logger) {
	<-t.held.Done()
	exiting := e.options.OnOverrun == nil
	// An exit leaves no time for last words, so they are said beforehand.
	defer time.AfterFunc(t.timeToStop()/2, func() {
		logger.Error(nil, "The term is over, but its work has not stopped", "timeLeft", t.timeToStop(), "thenExiting", exiting)
		klog.Flush()
	}).Stop()

	for {
		select {
		case <-t.served:
			return
		default:
		}
		if t.overrun() {
			break
		}
		select {
		case <-t.served:
		case <-time.After(t.timeToStop()):
		}
	}
	if exiting {
		os.Exit(1) //nolint:gocritic // The deferred call only stops a timer.
	}
	go logger.Error(errOverrun, "Leader overran its term")
	e.options.OnOverrun()
}
