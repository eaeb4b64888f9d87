package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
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
}

func newWaitCommand(env *environment) *cobra.Command {
	scope, o := newScopeFlags(), &waitOptions{}
	cmd := &cobra.Command{
		Use:   "wait NAME... --for=(leader|change)",
		Short: "Wait until somebody leads, or somebody else does",
		Long: `Wait until each election has exactly one leader (--for=leader), or until it has
another one than now (--for=change). The same pod after a restart is not another.
--for=leader also waits for a lock that does not exist yet.

` + nameHelp,
		Example: examples(`
			# After a rollout, wait until the controller works again
			kubectl leader wait deploy/cart -n shop --for=leader --timeout=2m

			# Wait for a failover
			kubectl leader wait cart -n shop --for=change`),
		Args: arguments(cobra.MinimumNArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if o.condition != forLeader && o.condition != forChange {
				return usagef("unknown condition %q: use --for=leader or --for=change", o.condition)
			}
			if o.scope, err = scope.toScope(env, args); err != nil {
				return err
			}
			return o.run(cmd.Context())
		},
	}
	cmd.Flags().StringVar(&o.condition, "for", forLeader, "What to wait for: leader or change")
	cmd.Flags().DurationVar(&o.timeout, "timeout", 30*time.Second, "How long to wait; 0 checks once, and a negative value waits for a week")
	return cmd
}

// waiting is an election that has not met the condition yet.
type waiting struct {
	// before is the holder that does not count.
	before election.Holder
	state  election.State
}

func (w waiting) satisfiedBy(identity string) bool {
	return identity != "" && identity != w.before.Identity && (w.before.PodKey.Name == "" || election.Host(identity) != w.before.PodKey.Name)
}

var errSatisfied = errors.New("the condition is met")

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

	pending := map[snapshot.Key]waiting{}
	meet := func(key snapshot.Key, leader string) {
		delete(pending, key)
		render.Line(o.env.Out, "%s condition met: %s leads", key.Name, leader)
	}
	for _, e := range answer.Elections {
		switch {
		case o.condition == forChange:
			pending[e.Key] = waiting{before: e.Primary().Who, state: e.State}
		case e.State == election.Held:
			meet(e.Key, e.Leader().Identity)
		default:
			pending[e.Key] = waiting{state: e.State}
		}
	}
	if len(pending) == 0 {
		return nil
	}

	options := monitor.About(answer.Elections)
	options.OnChange = func(c history.Change) error {
		if c.Type == history.Blind {
			o.env.warn("%s", c.Message)
		}
		if w, found := pending[c.Election]; found {
			pending[c.Election] = waiting{w.before, c.State}
			if c.State == election.Held && w.satisfiedBy(c.To) {
				meet(c.Election, c.To)
			}
		}
		if len(pending) == 0 {
			return errSatisfied
		}
		return nil
	}
	switch err := monitor.New(o.client, options).Run(limited); {
	case errors.Is(err, errSatisfied):
		return nil
	case limited.Err() == nil || ctx.Err() != nil:
		return err
	}
	return o.timedOut(pending)
}

// find reads the elections. A leader may be waited for before its lock exists, and
// which lock a workload will make cannot be known, so it then looks again and again.
func (o *waitOptions) find(ctx, limited context.Context) (*election.Answer, error) {
	answer, err := o.read(ctx, election.DepthNames)
	for pause := time.Second / 2; err == nil && len(answer.Missing) > 0; pause = min(pause*3/2, 5*time.Second) {
		if o.condition == forChange || o.timeout == 0 {
			return nil, missing(answer)
		}
		if pause < time.Second*3/4 {
			o.env.warn("waiting for it to appear: %v", answer.Missing[0])
		}
		select {
		case <-limited.Done():
			return nil, fmt.Errorf("timed out after %s: %w", o.timeout, answer.Missing[0])
		case <-time.After(pause):
		}
		if next, failure := o.ask(limited, election.DepthNames); failure == nil {
			answer = next
		}
	}
	return answer, err
}

func (o *waitOptions) timedOut(pending map[snapshot.Key]waiting) error {
	var errs multiError
	for _, key := range slices.SortedFunc(maps.Keys(pending), election.CompareKeys) {
		state := "it was last seen " + string(pending[key].state)
		if pending[key].state == "" {
			state = "its lock was deleted"
		}
		errs = append(errs, fmt.Errorf("timed out after %s waiting for a %s of %s: %s; see: %s",
			o.timeout, o.condition, key, state, o.env.kubectl().Line(key.Namespace, "leader", "describe", key.Name)))
	}
	return errs
}
