package elect

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/klog/v2/textlogger"
)

// onWrite is a log that calls a function for each line.
type onWrite func()

func (f onWrite) Write(line []byte) (int, error) {
	f()
	return len(line), nil
}

func TestWorkThatStopsWhileAnOverrunIsLoggedIsNoOverrun(t *testing.T) {
	for _, stops := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			overrun := false
			e := &Elector{options: Options{OnOverrun: func() { overrun = true }}}
			paused := newTerm(t.Context(), 1)
			paused.extend(time.Now().Add(-2*time.Second), time.Now().Add(-time.Second))
			log := onWrite(sync.OnceFunc(func() {
				if stops {
					close(paused.served)
				}
			}))
			e.watchOverrun(paused, textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(log))))
			if overrun == stops {
				t.Errorf("the work stops: %t, and OnOverrun is called: %t", stops, overrun)
			}
		})
	}
}
