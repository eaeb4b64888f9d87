package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"k8s.io/cli-runtime/pkg/printers"

	utilerrors "k8s.io/apimachinery/pkg/util/errors"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
)

const (
	// maxContexts is how many clusters are read at the same time.
	maxContexts = 32
	// unattendedLogin is how long a credential plugin may take if nobody can answer it.
	unattendedLogin = 30 * time.Second
)

// fleet is where a command reads: one cluster, some files, or several contexts.
type fleet struct {
	env     *environment
	members []*member
	// several is set by --contexts and --all-contexts, even if they give only one.
	several bool
	// prompting is held while a credential plugin runs that may ask the user.
	prompting *semaphore.Weighted
}

// member is one scope of a fleet.
type member struct {
	*scope
	// name is that of the context; empty unless the fleet is of several.
	name string
	// err is why it could not be read. scope may then be nil.
	err error
	// followed is set once a watch has reported its elections.
	followed bool
	// missing has the names that match no election in it.
	missing []*election.NotFoundError
	// unknownPlaces has the nodes and zones of ls that it is known not to have.
	unknownPlaces []string
}

func (m *member) failure(err error) error { return fmt.Errorf("context %s: %w", m.name, err) }

// readEach returns what read does for each member, side by side. With several contexts it
// fails only if ctx ends, and keeps the failure of each in its member.
func readEach[Result any](ctx context.Context, f *fleet, read func(*member) (Result, error)) ([]Result, error) {
	if !f.several {
		result, err := read(f.members[0])
		return []Result{result}, err
	}
	var (
		results = make([]Result, len(f.members))
		group   sync.WaitGroup
		slots   = semaphore.NewWeighted(maxContexts)
		mu      sync.Mutex
		waiting []string
	)
	done := func(m *member) {
		mu.Lock()
		defer mu.Unlock()
		waiting = slices.DeleteFunc(waiting, func(name string) bool { return name == m.name })
		f.env.status.Set(fmt.Sprintf("Read %d of %d contexts; waiting for %s", len(f.members)-len(waiting), len(f.members), strings.Join(waiting, ", ")))
	}
	for _, m := range f.members {
		waiting = append(waiting, m.name)
	}
	done(&member{})
	defer f.env.status.Set("")
	for i, m := range f.members {
		group.Go(func() {
			defer done(m)
			m.err = f.login(ctx, m)
			if m.err == nil {
				m.err = slots.Acquire(ctx, 1)
			}
			if m.err == nil {
				defer slots.Release(1)
				results[i], m.err = read(m)
			}
		})
	}
	group.Wait()
	return results, context.Cause(ctx)
}

// login runs the context's credential plugin, if it has one. Those that may prompt
// take turns. A plugin cannot be stopped, so one that takes too long is
// left running.
func (f *fleet) login(ctx context.Context, m *member) error {
	if m.err != nil {
		return m.err
	}
	if m.client.MayPrompt() {
		if f.prompting.Acquire(ctx, 1) != nil {
			return context.Cause(ctx)
		}
		defer f.prompting.Release(1)
		defer f.env.status.Hide()()
	}
	if limit := f.loginLimit(m); limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("the credential plugin gave no answer in %s; log in, or wait longer with --request-timeout", limit))
		defer cancel()
	}
	return m.client.Login(ctx)
}

// loginLimit returns how long the context's credential plugin may take; zero for no limit.
func (f *fleet) loginLimit(m *member) time.Duration {
	if m.client.Timeout() == 0 && (!m.client.MayPrompt() || !printers.IsTerminal(f.env.In)) {
		return unattendedLogin
	}
	return m.client.Timeout()
}

// failures returns the errors of the contexts that could not be read, and of the
// names that none has. It warns of a name that only some lack.
func (f *fleet) failures() error {
	var errs []error
	read, lacking := 0, map[election.Ref]int{}
	for _, m := range f.members {
		if m.err != nil {
			errs = append(errs, m.failure(m.err))
			continue
		}
		read++
		for _, err := range m.missing {
			lacking[err.Ref]++
		}
	}
	for _, m := range f.members {
		for _, err := range m.missing {
			switch {
			case !f.several:
				errs = append(errs, err)
			case lacking[err.Ref] >= read:
				errs = append(errs, m.failure(err))
			default:
				m.env.warn("%v", err)
			}
		}
	}
	return utilerrors.NewAggregate(errs)
}

// mergeLists returns the lists that the results of readEach make, as one.
func mergeLists[Result, Item any](f *fleet, results []Result, listOf func(Result) report.List[Item]) report.List[Item] {
	if !f.several {
		return listOf(results[0])
	}
	merged := report.NewList[Item](nil, nil)
	for i, m := range f.members {
		if m.err != nil {
			merged.NotChecked = append(merged.NotChecked, report.UnreadContext(m.name, m.err))
		} else {
			merged.Append(m.name, listOf(results[i]))
		}
	}
	return merged
}

// sayEmpty says that there are no elections, and where else to look.
func (f *fleet) sayEmpty() {
	for _, m := range f.members {
		if m.err == nil {
			m.sayEmpty()
		}
	}
}
