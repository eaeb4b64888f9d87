package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/diagnose"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/live"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/monitor"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

const (
	forLeader = "leader"
	forChange = "change"
)

type waitOptions struct {
	*scope
	condition string
	timeout   time.Duration
	all       bool

	// told has the elections that were reported as met, and have not lost their leader since.
	told sets.Set[*live.Goal]
}

func newWaitCommand(env *environment) *cobra.Command {
	scope, o := newScopeFlags(), &waitOptions{condition: forLeader, told: sets.New[*live.Goal]()}
	cmd := &cobra.Command{
		Use:   "wait (NAME... | --all | -l SELECTOR) --for=(leader|change)",
		Short: "Wait until an election has a leader, or a new leader",
		Long: `Wait until all the elections have exactly one leader (--for=leader), or have a
different leader (--for=change), at the same time. A restart of the same pod is
not a change. --for=leader also waits for a lock that does not exist yet. --all
and -l take the elections that exist at the start, but not abandoned locks.

A lock outlives its holder, so --for=leader waits until it sees a renewal. If none
is due within 15s, a holder whose container runs is enough. If the API server is
down, wait keeps trying until --timeout.

` + nameHelp,
		Example: examples(`
			# After a rollout, wait until the controller works again
			kubectl leader wait deploy/cart -n shop --for=leader --timeout=2m

			# After an upgrade, wait until everything has a leader again
			kubectl leader wait --all -A --timeout=5m

			# Wait for a failover
			kubectl leader wait cart -n shop --for=change`),
		ValidArgsFunction: completer{env}.names,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if named := len(args) > 0; named == o.all && scope.selector == "" || named && o.all {
				return usagef("give names, --all or --selector")
			}
			if o.scope, err = scope.toScope(env, args); err != nil {
				return err
			}
			return o.run(cmd.Context())
		},
	}
	scope.addAllNamespaces(cmd.Flags())
	scope.addSelector(cmd.Flags())
	cmd.Flags().BoolVar(&o.all, "all", false, "Wait for every election in the namespace, or with -A in the cluster")
	cmd.Flags().Var(newChoice(&o.condition, forLeader, forChange), "for", "What to wait for: leader or change")
	cmd.Flags().DurationVar(&o.timeout, "timeout", 30*time.Second, "How long to wait; 0 checks once, and a negative value waits for a week")
	return cmd
}

func (o *waitOptions) run(ctx context.Context) error {
	if o.timeout < 0 {
		o.timeout = 7 * 24 * time.Hour
	}
	limited, cancel := context.WithTimeout(ctx, o.timeout)
	defer cancel()
	answer, err := o.find(ctx, limited)
	if err == nil {
		err = onlyElections(answer)
	}
	if err != nil {
		return err
	}

	elections, err := o.choose(answer)
	if err != nil {
		return err
	}

	wait := live.NewWait(elections, o.condition == forChange, o.timeout)
	waiter := &monitor.Waiter{
		Client: o.client, Wait: wait, Question: o.question,
		OnGoals: func(goals ...*live.Goal) { o.tell(wait, goals) },
		OnAbandoned: func(g *live.Goal, f diagnose.Finding) {
			o.env.warn("not waiting for %s, which is abandoned. %s", g.Key, f.Message)
		},
		Warn: func(message string) { o.env.warn("%s", message) },
	}
	o.tell(wait, wait.Goals)
	if o.timeout == 0 {
		waiter.DropAbandoned(ctx)
	} else {
		waiter.DropAbandoned(limited)
	}
	if !wait.Met() {
		waiter.Run(limited, elections)
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case len(wait.Goals) == 0:
		return errors.New("no elections to wait for: all the locks are abandoned")
	}
	return o.timedOut(wait, waiter.Lost)
}

// tell prints a line when an election meets the condition, and when it stops doing so.
func (o *waitOptions) tell(wait *live.Wait, goals []*live.Goal) {
	for _, g := range goals {
		switch why := wait.Why(g); {
		case why == "" && !o.told.Has(g):
			if doubt := wait.WhyUnproven(g); doubt != "" {
				o.env.warn("%s: %s", g.Key, doubt)
			}
			name := g.Name
			if o.question.Namespace == "" {
				name = g.String()
			}
			render.Line(o.env.Out, "%s condition met: %s leads", name, g.Leader)
			o.told.Insert(g)
		case !g.Led() && o.told.Has(g):
			o.env.warn("waiting for %s again: %s", g.Key, why)
			o.told.Delete(g)
		}
	}
}

// timedOut returns an error for each election that does not meet the condition.
// Those that met it, and only wait for the others, are left out.
func (o *waitOptions) timedOut(wait *live.Wait, lost string) error {
	goals := slices.DeleteFunc(slices.Clone(wait.Goals), o.told.Has)
	if len(goals) == 0 {
		goals = wait.Goals
	}
	var errs []error
	for _, g := range goals {
		why := wait.Why(g)
		if lost != "" {
			why = cmp.Or(why, "it was last seen with a leader") + "; after that: " + lost
		}
		if why != "" {
			errs = append(errs, fmt.Errorf("timed out after %s waiting for a %s of %s: %s; see: %s",
				o.timeout, o.condition, g.Key, why, o.env.kubectl().Line(g.Namespace, "leader", "describe", g.Name)))
		}
	}
	return utilerrors.NewAggregate(errs)
}

// choose applies --all and --selector. Those leave out the locks that are taken only on
// demand, and fail if some Leases could not be read: success would say too much.
func (o *waitOptions) choose(answer *election.Answer) ([]*election.Election, error) {
	if len(o.question.Refs) > 0 {
		return answer.Elections, nil
	}
	for _, gap := range answer.Gaps {
		if gap.Resource == snapshot.Leases || gap.Resource.HoldsLocks() && !gap.Forbidden() {
			return nil, fmt.Errorf("cannot read all %s (%s), so not every election is known; give names, or a namespace that you may read", gap.Resource, gap.Reason)
		}
	}
	elections := slices.DeleteFunc(slices.Clone(answer.Elections), func(e *election.Election) bool { return !o.selects(e) || e.Primary().Product().OnDemand })
	if len(elections) == 0 {
		return nil, errors.New("no elections found to wait for; check -n and --selector, or give -A")
	}
	return elections, nil
}

// find reads the elections. It tries again while the server is down and, for a
// leader, while a lock does not exist: which lock a workload will make is not known,
// so it cannot be watched.
func (o *waitOptions) find(ctx, limited context.Context) (*election.Answer, error) {
	if o.timeout == 0 {
		return o.readAll(ctx, election.DepthNames)
	}
	var (
		backoff cluster.Backoff
		// last is why the last attempt failed.
		last              error
		warned, wasAbsent bool
	)
	for limited.Err() == nil {
		read, began := o.ask, time.Now()
		if !warned {
			read = o.read
		}
		answer, err := read(limited, election.DepthNames)
		switch {
		case err == nil && (len(answer.Missing) == 0 || o.condition == forChange && readFailure(answer) == nil):
			return answer, missing(answer)
		case limited.Err() != nil:
			// The timeout also cuts a normal read short, which says nothing of the server.
			if last == nil || wasAbsent && time.Since(began) > 2*time.Second {
				last = errors.New("the API server did not answer in that time")
			}
			continue
		case err != nil && last == nil && cluster.NeedsUser(err):
			return nil, err // Later these errors may pass: a server that is starting gives them too.
		case err != nil:
			if last == nil || wasAbsent {
				o.env.warn("will keep trying: %v", err)
			}
			last, wasAbsent = err, false
		default:
			if !warned {
				o.env.warn("waiting for it to appear: %v", answer.Missing[0])
			}
			last, warned, wasAbsent = cmp.Or(readFailure(answer), error(answer.Missing[0])), true, true
		}
		_ = o.client.WaitToReconnect(limited, &backoff) // The loop checks the timeout.
	}
	return nil, fmt.Errorf("timed out after %s waiting for a %s: %w", o.timeout, o.condition, cmp.Or(last, limited.Err()))
}

// readFailure returns the failed read that may hide a missing lock, or nil.
func readFailure(answer *election.Answer) error {
	for _, gap := range answer.Gaps {
		if gap.Resource.HoldsLocks() && !gap.Forbidden() {
			return fmt.Errorf("cannot read %s (%s), so it is not known whether %s exists", gap.Resource, gap.Reason, answer.Missing[0].Ref)
		}
	}
	return nil
}
