package elect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Elector is one replica in one election. Its methods may be called
// concurrently, and before Run.
type Elector struct {
	options  Options
	identity string
	// client is nil if there is no election.
	client *client
	// running is set while Run is active, and ran from its first call on.
	running, ran atomic.Bool
	// retired ends when this process must not lead again. Its cause says why.
	retired context.Context
	retire  context.CancelCauseFunc
	// stillLocked keeps an IdentityFile open that could not be emptied.
	stillLocked *os.File
	// newLeader takes holders for OnNewLeader, if that is set. Only Run's goroutine uses it.
	newLeader chan string

	mu     sync.Mutex
	term   *term // nil while no work runs
	holder string
	// promotion is closed, and replaced, when a term begins.
	promotion chan struct{}
}

// New checks the options and returns an elector. It sends no request. config
// may be nil if the election is [Options.Disabled].
func New(config *rest.Config, options Options) (*Elector, error) {
	if err := options.validate(); err != nil {
		return nil, invalid(err)
	}
	here, err := locate(serviceAccountNamespace, options.Namespace, options.Pod)
	if err != nil && !options.Disabled {
		return nil, invalid(err)
	}
	options.Namespace, options.Pod = here.namespace, here.pod
	if options.Metric == nil {
		options.Metric = clientGoMetric{}
	}

	e := &Elector{options: options, identity: newIdentity(here.pod), promotion: make(chan struct{})}
	e.retired, e.retire = context.WithCancelCause(context.Background())
	if !options.Disabled {
		key := types.NamespacedName{Namespace: here.namespace, Name: options.Name}
		if e.client, err = newClient(config, key, options.timings().RequestTimeout()); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func newIdentity(pod string) string { return pod + "_" + string(uuid.NewUUID()) }

// Run campaigns, and calls work each time that this replica is elected. work
// must stop all that it has started, and return, once its context ends;
// [context.Cause] then says why. The lock is not given up before that.
//
// When ctx ends, as it should on SIGTERM, Run waits for work, releases the lock
// and returns nil. When work returns unasked, or with an error other than that
// of having been stopped, Run releases the lock and returns what work did.
// After a loss or a handover it campaigns again, unless [Options.SingleTerm].
//
// Errors of the API server are logged and retried, except those that keep [Auto]
// from choosing or [Options.LabelPod] from working. Only one Run may be active at a time.
func (e *Elector) Run(ctx context.Context, work func(ctx context.Context) error) error {
	if work == nil {
		return errors.New("elect: Run needs a function to run")
	}
	if !e.running.CompareAndSwap(false, true) {
		return fmt.Errorf("elect: the elector for %s is already running", e.options.Name)
	}
	defer e.running.Store(false)
	e.ran.Store(true)
	if ctx.Err() != nil {
		return nil
	}
	defer e.notifyOfLeaders()()
	if e.client == nil {
		return e.runUnelected(ctx, work)
	}

	campaign, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(e.retired, func() { stop(context.Cause(e.retired)) })()
	err := e.runElected(campaign, work)
	if ctx.Err() == nil {
		err = cmp.Or(err, context.Cause(e.retired))
	}
	return err
}

func (e *Elector) runElected(ctx context.Context, work func(context.Context) error) error {
	e.options.Metric.Off(e.options.Name)
	defer e.client.connection.close()
	predecessors, done, err := e.recordIdentity(klog.FromContext(ctx))
	if err != nil {
		return err
	}
	defer done()
	stores, err := e.client.stores(ctx, e.options.Lock)
	switch {
	case ctx.Err() != nil:
		return nil
	case err != nil:
		return fmt.Errorf("elect: %w", err)
	}
	stopLabelling, err := e.startLabelling(ctx)
	if err != nil {
		return err
	}
	defer stopLabelling()
	return newDriver(e, stores, predecessors, work).run(ctx)
}

func (e *Elector) runUnelected(ctx context.Context, work func(context.Context) error) error {
	klog.FromContext(ctx).Info("Running without an election, because it is disabled", "name", e.options.Name)
	t := newTerm(ctx, 0)
	defer context.AfterFunc(ctx, func() { t.stop(context.Cause(ctx)) })()
	e.setHolder(e.identity)
	defer e.setHolder("")
	e.begin(t)
	defer e.end()
	defer t.end(nil)
	return t.serve(work).err
}

// Identity returns the name under which this replica holds the lock: POD_UUID.
func (e *Elector) Identity() string { return e.identity }

// Leader returns the holder that the lock was last seen to name, or "". It may
// have died since. The text comes from the cluster, and is untrusted.
func (e *Elector) Leader() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.holder
}

// Leading reports whether this replica's work runs, in a term that is valid now.
func (e *Elector) Leading() bool {
	t, _ := e.current()
	return t != nil && t.valid()
}

// current returns the term, if any, and a channel that the next one closes.
func (e *Elector) current() (*term, <-chan struct{}) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.term, e.promotion
}

// forEachTerm calls f for the current term, if any, and for each later one,
// until ctx ends. A term that is over before f returns is skipped.
func (e *Elector) forEachTerm(ctx context.Context, f func(*term)) {
	for ctx.Err() == nil {
		t, promotion := e.current()
		if t != nil {
			f(t)
		}
		select {
		case <-promotion:
		case <-ctx.Done():
		}
	}
}

// notifyOfLeaders calls OnNewLeader, away from the driver, until stop is called.
func (e *Elector) notifyOfLeaders() (stop func()) {
	if e.options.OnNewLeader == nil {
		return func() {}
	}
	holders := make(chan string, 1)
	go func() {
		last := ""
		for holder := range holders {
			if holder != last {
				last = holder
				e.options.OnNewLeader(holder)
			}
		}
	}()
	e.newLeader = holders
	return func() { close(holders) }
}

func (e *Elector) setHolder(holder string) (changed bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	changed, e.holder = e.holder != holder, holder
	if changed && e.newLeader != nil && holder != "" && !lock.IsPlaceholder(holder) {
		select {
		case <-e.newLeader: // Not delivered yet, and out of date.
		default:
		}
		e.newLeader <- holder
	}
	return changed
}

func (e *Elector) begin(t *term) {
	e.options.Metric.On(e.options.Name)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.term = t
	close(e.promotion)
	e.promotion = make(chan struct{})
}

func (e *Elector) end() {
	e.options.Metric.Off(e.options.Name)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.term = nil
}
