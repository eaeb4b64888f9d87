package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

type logsOptions struct {
	*scope
	container                    string
	tail                         int64
	since                        time.Duration
	follow, previous, timestamps bool
}

func newLogsCommand(env *environment) *cobra.Command {
	scope, o := newScopeFlags(), &logsOptions{}
	cmd := &cobra.Command{
		Use:   "logs NAME",
		Short: "Print the log of the leader, or of the last leader before it",
		Long: `Print the leader's log, from the container that elects. With -f, it follows the log,
and moves to each new leader. With --previous, it prints the log of the last leader
before this one, whichever pod that was.

Standard error says whose log it is. Control characters are spelled out.

` + nameHelp,
		Example: examples(`
			# Follow the leader's log through failovers
			kubectl leader logs deploy/cart -n shop -f

			# See how the last leader ended
			kubectl leader logs kube-scheduler -A --previous --tail 30`),
		Args:              arguments(cobra.ExactArgs(1)),
		ValidArgsFunction: firstOnly(completer{env}.names),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			switch {
			case o.follow && o.previous:
				return usagef("give either --follow or --previous")
			case o.tail < -1:
				return usagef("--tail must be -1, for all lines, or more")
			case o.since < 0:
				return usagef("--since must not be negative")
			}
			if o.scope, err = scope.toScope(env, args); err != nil {
				return err
			}
			if o.follow {
				return untilInterrupted(cmd.Context(), o.run)
			}
			return o.run(cmd.Context())
		},
	}
	scope.addAnyNamespace(cmd.Flags())
	cmd.Flags().StringVarP(&o.container, "container", "c", "", "Print the log of this container, and not of the one that elects")
	cmd.Flags().BoolVarP(&o.follow, "follow", "f", false, "Follow the log, and move to each new leader")
	cmd.Flags().BoolVarP(&o.previous, "previous", "p", false, "Print the log of the last leader before this one")
	cmd.Flags().Int64Var(&o.tail, "tail", -1, "Print only this many of the last lines; -1 for all")
	cmd.Flags().DurationVar(&o.since, "since", 0, "Print only the lines that are newer than this, such as 5m")
	cmd.Flags().BoolVar(&o.timestamps, "timestamps", false, "Begin each line with its time")
	return cmd
}

func (o *logsOptions) run(ctx context.Context) error {
	depth := election.DepthDetails
	if o.previous {
		depth = election.DepthLogs
	}
	answer, err := o.readAll(ctx, depth)
	if err == nil {
		err = onlyElections(answer)
	}
	if err != nil {
		return err
	}
	e, err := o.oneElection(answer)
	switch {
	case err != nil:
		return err
	case o.follow:
		return o.followLeaders(ctx, e)
	case o.previous:
		return o.printFormer(ctx, history.NewPast(answer).Story(e))
	}
	leader, err := o.leaderOf(e)
	if err != nil {
		return fmt.Errorf("%w; for the log of the last leader, give --previous", err)
	}
	source := o.sourceIn(leader.Pod, e)
	render.Line(o.env.ErrOut, "Log of the leader: %s", source)
	return o.print(ctx, source, o.request())
}

// logSource is a container.
type logSource struct {
	pod       snapshot.Key
	container string
	// after is the time of the last line that was printed.
	after time.Time
}

func (s *logSource) String() string { return fmt.Sprintf("pod %s, container %s", s.pod, s.container) }

func (o *logsOptions) sourceIn(pod *snapshot.Pod, e *election.Election) *logSource {
	return &logSource{pod: pod.Key, container: cmp.Or(o.container, election.Elector(pod, e.Primary()).Name)}
}

// request returns what the flags ask for.
func (o *logsOptions) request() (request corev1.PodLogOptions) {
	if o.tail >= 0 {
		request.TailLines = &o.tail
	}
	if o.since > 0 {
		request.SinceSeconds = ptr.To(int64(math.Ceil(o.since.Seconds())))
	}
	return request
}

func (o *logsOptions) printFormer(ctx context.Context, story *history.Story) error {
	term := story.Former()
	switch {
	case term == nil:
		return fmt.Errorf("%s: no earlier leader is known from Events, container statuses or logs; to see the present one's log, leave out --previous", story.Key)
	case term.Holder.Match == election.Vanished:
		return fmt.Errorf("%s: the last leader, pod %s, is gone, and its log with it; look for that name in your log store", story.Key, term.Holder.Name())
	case term.Holder.Pod == nil:
		return fmt.Errorf("%s: the last leader was %s, whose pod is not known; look for that name in your log store", story.Key, term.Holder.Name())
	}

	pod, request := term.Holder.Pod, o.request()
	source := o.sourceIn(pod, story.Election)
	switch term.RunIn(pod.StatusOf(snapshot.Container{Name: source.container})) {
	case history.OlderRun:
		return fmt.Errorf("%s: the last leader, pod %s, has restarted more than once since it led, and the kubelet no longer has that log; look for it in your log store", story.Key, pod.Name)
	case history.PreviousRun:
		request.Previous = true
	case history.LatestRun:
	}
	who := "the last leader"
	if term.Inferred {
		who = "the probable last leader"
	}
	render.Line(o.env.ErrOut, "Log of %s: %s; %s", who, source, term.Outcome())
	return o.print(ctx, source, request)
}

// print writes the lines of a log that are newer than those printed so far.
func (o *logsOptions) print(ctx context.Context, source *logSource, request corev1.PodLogOptions) error {
	request.Container = source.container
	log, err := o.client.Log(ctx, source.pod.Namespace, source.pod.Name, request)
	if err != nil {
		return err
	}
	defer log.Close()
	source.after, err = render.Log(o.env.Out, log, source.after, o.timestamps)
	if err != nil {
		return fmt.Errorf("cannot read the log of %s to its end: %w", source, err)
	}
	return nil
}
