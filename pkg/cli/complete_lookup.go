package cli

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/rest"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// completionTimeout is the longest that a press of Tab holds the shell up.
const completionTimeout = 3 * time.Second

// completer looks candidates up where the command line so far points: in a cluster,
// files or the kubeconfig. What it cannot read it leaves out, and says nothing.
type completer struct{ env *environment }

// newCompleter keeps env off the terminal, which is the shell's.
func newCompleter(env *environment) completer {
	env.config.WrapConfigFn = func(config *rest.Config) *rest.Config {
		if config.ExecProvider != nil {
			config.ExecProvider.StdinUnavailable = true
		}
		return config
	}
	env.IOStreams = genericiooptions.IOStreams{In: strings.NewReader(""), Out: io.Discard, ErrOut: io.Discard}
	env.status = env.newStatusLine()
	return completer{env}
}

// inTime returns what find does, or nothing if that is too slow. It does not wait for find
// to notice the deadline, since a credential plugin cannot be cancelled.
func inTime(cmd *cobra.Command, find func(context.Context) []string) []string {
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	found := make(chan []string, 1)
	go func() { found <- find(ctx) }()
	select {
	case words := <-found:
		return words
	case <-ctx.Done():
		return nil
	}
}

// ask reads the named elections, or all, as cmd would. It returns an empty answer
// if it cannot.
func (c completer) ask(ctx context.Context, cmd *cobra.Command, names []string, depth election.Depth) *election.Answer {
	// A flag that the command does not have keeps its zero value.
	f := newScopeFlags()
	f.allNamespaces, _ = cmd.Flags().GetBool("all-namespaces")
	f.files.recursive, _ = cmd.Flags().GetBool("recursive")
	f.files.paths, _ = cmd.Flags().GetStringArray("filename")
	s, err := f.toScope(c.env, names)
	if err != nil {
		return &election.Answer{}
	}
	answer, err := s.ask(ctx, depth)
	if err != nil {
		return &election.Answer{}
	}
	return answer
}

// names completes NAME: elections or, once a type has been typed, what is of it.
func (c completer) names(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if all, _ := cmd.Flags().GetBool("all-namespaces"); all && !cmd.Flags().Changed("filename") && cmd.Flag("all-namespaces").Annotations[takesNames] == nil {
		return offer(nil, typed) // Names cannot go with -A.
	}
	prefix := typed[:strings.Index(typed, "/")+1]
	like, err := election.ParseRef(prefix + "name")
	if err != nil {
		return offer(nil, typed)
	}
	depth := election.DepthLocks
	if like.WorkloadKind != "" {
		depth = election.DepthDetails
	}
	var words []string
	for _, name := range inTime(cmd, func(ctx context.Context) []string { return c.ask(ctx, cmd, nil, depth).NamesLike(like) }) {
		if !slices.Contains(args, prefix+name) {
			words = append(words, prefix+name)
		}
	}
	words, directive := offer(words, typed)
	if len(words) == 0 && typed != "" && prefix == "" {
		return offer([]string{"lease/", "configmap/", "endpoints/", "deploy/", "sts/", "ds/", "pod/"}, typed)
	}
	return words, directive
}

// standbys finds those of the elections that have been named.
func (c completer) standbys(ctx context.Context, cmd *cobra.Command, args []string) (names []string) {
	if len(args) == 0 {
		return nil
	}
	answer := c.ask(ctx, cmd, args, election.DepthDetails)
	for _, e := range answer.Elections {
		standbys, _ := answer.PodIndex.Standbys(e, e.Primary())
		for _, h := range standbys {
			names = append(names, h.Name())
		}
	}
	return names
}

// leaders finds one fact about each holder of the named elections, or of all.
func (c completer) leaders(ctx context.Context, cmd *cobra.Command, args []string, fact func(election.Holder) string) (facts []string) {
	for _, e := range c.ask(ctx, cmd, args, election.DepthDetails).Elections {
		for _, l := range e.Live() {
			facts = append(facts, fact(l.Who))
		}
	}
	return facts
}

// namespaces falls back on those in the kubeconfig, for a user who may not list them.
func (c completer) namespaces(ctx context.Context) (names []string) {
	client, err := c.env.connect()
	if err != nil {
		return nil
	}
	query := cluster.Query{Resource: snapshot.Namespaces, Brief: true, Cached: true}
	if _, err := client.List(ctx, query, func(obj snapshot.Object, _ snapshot.Origin) { names = append(names, obj.GetName()) }); err != nil {
		return c.env.config.KnownNamespaces()
	}
	return names
}
