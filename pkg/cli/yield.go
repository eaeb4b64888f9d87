package cli

import (
	"io"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubectl-leader/kubectl-leader/plugins/steering"
)

func newYieldCommand(env *environment) *cobra.Command {
	scope, o, printPolicy := newScopeFlags(), &yieldOptions{}, false
	cmd := &cobra.Command{
		Use:     "yield (NAME... | --node NODE | --zone ZONE | --all | -l SELECTOR)",
		Aliases: []string{"step-down"},
		Short:   "Stop a leader, and then let a standby take over",
		Long: `Step a leader down, and wait until another pod has shown that it leads.

It prints a plan and asks first. For most locks it writes a placeholder holder, and
lets that expire: the old leader stops, and most likely restarts, before a standby
starts. No leader works for about half the lease duration. A leader that is paused,
or that ignores the loss of its lock, is not stopped. If yield is interrupted or
killed, there is nothing to clean up.

--evict is faster: the pod shuts down, and its lock is released as soon as the
kubelet reports that. It respects disruption budgets, and also stops a leader that
ignores the loss of its lock.

Most controllers add a random part to their identity. To choose their successor,
yield needs an admission policy, which an administrator installs once. Where that is
in force, yield also keeps the old leader's pod from winning again.

Exit status: 0 the leader moved; 1 refused, the wrong pod leads, --max-gap was
exceeded, or the node or zone may still have leaders; 3 it wrote, and could not
confirm the result.

` + nameHelp,
		Example: examples(`
			# See what would be done
			kubectl leader yield cart -n shop --dry-run

			# Replace the leader's pod, with no leader for about a second
			kubectl leader yield cart -n shop --evict

			# Step down, but only this pod, and without being asked
			kubectl leader yield cart -n shop --expect cart-6d5f7c9b4-x2k7q --yes

			# End a split brain: block one of the two locks while you scale its workload down
			kubectl leader yield configmap/cart -n shop --hold 10m

			# Move every leader off a node before maintenance
			kubectl leader yield --node node-3 -A --evict

			# A drill: prove that each controller of a namespace fails over within 30s
			kubectl leader yield --all -n shop --max-gap 30s

			# Install the steering policy; then choose the successor, and shorten the vacancy
			kubectl leader yield --print-policy | kubectl apply -f -
			kubectl leader yield cart -n shop --to cart-6d5f7c9b4-m9q4z --fast`),
		ValidArgsFunction: completer{env}.names,
		RunE: func(cmd *cobra.Command, args []string) error {
			if printPolicy {
				return o.printSteeringPolicy(env, args)
			}
			if err := o.complete(env, scope, args); err != nil {
				return err
			}
			return o.run(cmd.Context())
		},
	}
	flags := cmd.Flags()
	scope.addAllNamespaces(flags)
	scope.addSelector(flags)
	flags.BoolVar(&o.all, "all", false, "Run a drill: step every leader down, one after another, until one fails")
	flags.DurationVar(&o.options.MaxGap, "max-gap", 0, "Fail if nobody may have led for longer than this; 0 for no limit")
	o.addWriteFlags(flags)
	flags.BoolVar(&o.options.Force, "force", false, "Continue where yield refuses and suggests --force, such as when there is no standby")
	flags.StringVar(&o.options.Expect, "expect", "", "Refuse unless this pod or identity leads")
	flags.StringVar(&o.options.To, "to", "", "The successor: a pod, the standby on a node, or an identity in full")
	flags.DurationVar(&o.options.Hold, "hold", 0, "Block the lock for this long, so that no replica can take it")
	flags.BoolVar(&o.options.Cautious, "cautious", false, "Block the lock for two lease durations, in case the leader's process is frozen for one lease duration")
	flags.BoolVar(&o.options.Evict, "evict", false, "Evict the leader's pod instead of blocking the lock, and release the lock as soon as the pod has ended")
	flags.BoolVar(&o.options.Fast, "fast", false, "End the block as soon as the kubelet reports that the leader's container has exited; needs the steering policy")
	flags.BoolVar(&printPolicy, "print-policy", false, "Print the steering policy, for kubectl apply, and do nothing else")
	flags.BoolVar(&o.options.NoWait, "no-wait", false, "Do not wait for a successor")
	flags.DurationVar(&o.options.Timeout, "timeout", 0, "How long to wait for a successor after the write, not counting a hold; 0 derives it from the lock's duration")
	flags.StringArrayVar(&o.options.Avoid.Nodes, "node", nil, "Move every leader off this node; may be repeated")
	flags.StringArrayVar(&o.options.Avoid.Zones, "zone", nil, "Move every leader out of this zone; may be repeated")
	flags.VarP(newChoice(&o.output, "json"), "output", "o", "Output format: json")
	return cmd
}

func (o *yieldOptions) printSteeringPolicy(env *environment, args []string) error {
	if len(args) > 0 || !o.options.Avoid.IsZero() || o.output != "" {
		return usagef("--print-policy prints YAML for the whole cluster, and cannot go with a name, --node, --zone or --output")
	}
	_, err := io.WriteString(env.Out, steering.Policy())
	return err
}

func (o *yieldOptions) complete(env *environment, scope scopeFlags, args []string) (err error) {
	if o.all || scope.selector != "" {
		if o.options.Drill, err = labels.Parse(scope.selector); err != nil {
			return usagef("--selector: %w", err)
		}
	}
	if err := o.options.Validate(len(args) > 0); err != nil {
		return usageError{err}
	}
	o.options.Kubectl = env.kubectl()
	o.scope, err = scope.toScope(env, args)
	return err
}
