// Package act carries out the plans of yield and prune.
//
// Every write is a compare-and-swap, and leaves a record that expires by itself,
// so a run that is killed needs no cleaning up after.
package act

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/collect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Runner carries plans out.
type Runner struct {
	Client *cluster.Client
	// Progress may be called from several goroutines.
	Progress Progress
	// Done is told of each result as it comes.
	Done func(*plan.Result)

	// writers has one for each lock that Plan found the user may write.
	writers map[*election.Lock]cluster.LockWriter
}

// Progress is told of each step as it begins, and about how long that takes; zero if that
// is not known.
type Progress func(text string, expected time.Duration)

func quiet(string, time.Duration) {}

// Plan decides what to do about the elections of an answer. It makes only dry runs.
func (r *Runner) Plan(ctx context.Context, answer *election.Answer, options plan.Options) (*plan.Selection, error) {
	if unknown := collect.UnknownPlaces(ctx, r.Client, options.Avoid, answer.Elections); len(unknown) > 0 {
		return nil, plan.NoSuchPlace(unknown[0])
	}
	options.Policies = r.policies(ctx, plan.WouldSteer(answer, options))
	selection, err := plan.Select(answer, options)
	if err != nil {
		return nil, err
	}
	r.writers = map[*election.Lock]cluster.LockWriter{}
	selection.Restrict(func(p *plan.Plan) error { return r.authorize(ctx, p) })
	return selection, nil
}

func (r *Runner) run(ctx context.Context, a *attempt) *plan.Result {
	began, beganOnServer := time.Now(), r.Client.Now()
	result := &plan.Result{Election: a.Election, Plan: a.Plan}

	a.notePod(ctx)
	successor, err := r.act(ctx, a)
	confirmed := time.Now()
	stillWorks := a.checkOldLeader(ctx, result, err == nil)
	if err == nil && successor != "" {
		a.exited = cmp.Or(a.exited, result.OldLeader.Exited)
		if !a.Side {
			result.NoLeader = a.measure(confirmed)
		}
		proven := a.current
		if proven.Object == nil { // It was deleted, and the successor holds its other half.
			proven = a.Lock.Lock
		}
		proven.Holder = successor
		result.Successor = r.identify(ctx, proven)
		if a.HoldsSide() {
			err = r.judgeHeldSide(ctx, a, result.Successor)
		} else {
			err = a.judge(result.Successor)
		}
	}
	result.Idle = a.idle(result.Successor, err)
	err = cmp.Or(err, stillWorks)
	result.Outcome, result.Err = a.conclude(ctx, successor, err)
	result.CheckGap()
	result.Warnings, result.Course = a.notes, a.Course
	if a.wrote() {
		if err := r.recordEvent(ctx, a, result, beganOnServer.Add(max(a.stopping.Sub(began), 0))); err != nil {
			result.Warnings = append(result.Warnings, "could not record an Event on the lock: "+cluster.Reason(err))
		}
	}
	result.Took = time.Since(began)
	return result
}

func (r *Runner) act(ctx context.Context, a *attempt) (successor string, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	roundTrip, err := a.start(ctx)
	if err != nil {
		return "", err
	}
	switch a.Method {
	case plan.Ask:
		successor, err = a.askOrFence(ctx, roundTrip)
	case plan.Fence:
		successor, err = a.runFence(ctx, roundTrip)
	case plan.Prefer:
		successor, err = a.runPrefer(ctx)
	case plan.Evict:
		successor, err = r.runEvict(ctx, a, roundTrip)
	case plan.Release:
		successor, err = a.runRelease(ctx, roundTrip)
	}
	if a.mayMove() && errors.Is(err, errMoved) {
		a.signalReady()
		return a.awaitOther(ctx)
	}
	return successor, err
}

// mayMove reports whether it will do for the leader to have gone without this
// attempt's doing: off an area, or because another of its locks was taken.
func (a *attempt) mayMove() bool {
	return a.Hold == 0 && !a.Cautious && a.To == "" && (!a.Avoid.IsZero() || a.batchState.size > 1 && a.batchState.wrote.Load())
}

// identify traces a successor. If that fails it is known by its identity alone.
func (r *Runner) identify(ctx context.Context, l lock.Lock) election.Holder {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	return collect.Trace(ctx, r.Client, []snapshot.Reading{{Locks: []lock.Lock{l}, At: r.Client.Now()}}, election.DepthDetails).Elections[0].Primary().Who
}

// wrongLeaderError is a result that is known, but not the one asked for.
type wrongLeaderError struct{ error }

// judge goes by the pod, since a process that restarts takes a new identity.
func (a *attempt) judge(successor election.Holder) error {
	old := a.Leader()
	likeness := election.Compare(old, successor)
	// A StatefulSet's new pod has the old one's name, and so perhaps its identity.
	replaced := old.Pod != nil && successor.Pod != nil && old.Pod.UID != successor.Pod.UID
	samePod := likeness >= election.SamePod && !replaced
	passed := len(a.Chosen()) > 0 && !a.IsTarget(successor)
	switch {
	case passed && (samePod || a.To != ""):
		return wrongLeaderError{fmt.Errorf("%s leads, because %s", successor.Name(), a.WhyNotTaken())}
	case passed:
		a.notes = append(a.notes, a.WhyNotTaken())
	case a.Method == plan.Release: // Any leader is better than a dead one.
	case samePod:
		return wrongLeaderError{fmt.Errorf("the same pod, %s, won the election again; run it once more, or choose the successor with --to", old.Name())}
	case likeness == election.SameHost:
		a.notes = append(a.notes, fmt.Sprintf("the successor runs on the same host, %s, and may be the old leader restarted", election.Host(old.Identity)))
	}
	return nil
}

func (a *attempt) conclude(ctx context.Context, successor string, err error) (plan.Outcome, error) {
	if errors.As(err, &wrongLeaderError{}) {
		return plan.Failed, fmt.Errorf("%s: %w", a.Election.Key, err)
	}
	if err != nil && ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	var refusal *plan.RefusalError
	switch {
	case err == nil && successor != "":
		return plan.Moved, nil
	case err == nil && a.HoldsSide():
		return plan.Vacated, nil
	case err == nil:
		return plan.Started, nil
	case !a.wrote() && errors.As(err, &refusal):
		return plan.Refused, err
	case !a.wrote():
		return plan.Failed, fmt.Errorf("%s: %w; nothing was written", a.Election.Key, err)
	case errors.Is(err, errNoSuccessor):
		return plan.Unconfirmed, fmt.Errorf("%s: no successor was seen in time%s. Follow it with: %s; if none comes, check the standbys with: %s",
			a.Election.Key, a.leftBehind(), a.Command("watch"), a.Command("doctor"))
	}
	return plan.Unconfirmed, fmt.Errorf("%s: %w. The result is not confirmed%s. Follow it with: %s", a.Election.Key, err, a.leftBehind(), a.Command("watch"))
}

// leftBehind says what becomes of a fence that is left behind.
func (a *attempt) leftBehind() string {
	if !lock.IsPlaceholder(a.current.Holder) {
		return ""
	}
	if left := a.current.Duration - time.Since(a.currentAt); left > 0 {
		return fmt.Sprintf("; the block ends by itself in %s, and needs no cleaning up", span(left))
	}
	return "; the block has ended, so any standby may take the lock"
}
