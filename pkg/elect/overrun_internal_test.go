package elect

import (
	"strings"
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

func TestAPauseIsLoggedEvenIfTheWorkStopsAtOnce(t *testing.T) {
	for overdue, want := range map[time.Duration]bool{time.Second: true, -time.Second: false} {
		synctest.Test(t, func(t *testing.T) {
			ended := newTerm(t.Context(), 1)
			ended.extend(time.Now().Add(-2*time.Second), time.Now().Add(-overdue))
			close(ended.served)
			var log strings.Builder
			new(Elector).watchOverrun(ended, textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(&log))))
			if got := log.String(); strings.Contains(got, "was paused") != want || strings.Contains(got, "exiting=true") {
				t.Errorf("%s overdue: the log is %q", overdue, got)
			}
		})
	}
}
