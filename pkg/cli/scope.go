package cli

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/collect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/dump"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
)

// nameHelp ends the help of each command that takes a NAME.
const nameHelp = `NAME is an election's name, one of its locks (lease/NAME, configmap/NAME), or a
workload or pod that takes part in it (deploy/NAME, sts/NAME, ds/NAME, pod/NAME).`

// scopeFlags say, with the arguments, which elections a command is about. A command
// adds only the flags that it has use for.
type scopeFlags struct {
	allNamespaces bool
	// namesAnywhere is set if names may be given with allNamespaces.
	namesAnywhere bool
	selector      string
	chunkSize     int64
	files         fileFlags
	allContexts   bool
	contexts      []string
	// heartbeats asks also for the Leases that are not elections.
	heartbeats bool
}

func newScopeFlags() scopeFlags { return scopeFlags{chunkSize: 500} }

func (f *scopeFlags) addAllNamespaces(flags *pflag.FlagSet) {
	flags.BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "Look in all namespaces")
}

// takesNames marks, for completion, an -A that may be given with names.
const takesNames = "takes-names"

// addAnyNamespace adds -A to a command that takes names.
func (f *scopeFlags) addAnyNamespace(flags *pflag.FlagSet) {
	f.namesAnywhere = true
	flags.BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "Look for NAME in all namespaces")
	flags.Lookup("all-namespaces").Annotations = map[string][]string{takesNames: {"true"}}
}

func (f *scopeFlags) addSelector(flags *pflag.FlagSet) {
	flags.StringVarP(&f.selector, "selector", "l", "", "Keep elections of which a lock has these labels, such as app=cart")
}

func (f *scopeFlags) addChunkSize(flags *pflag.FlagSet) {
	flags.Int64Var(&f.chunkSize, "chunk-size", f.chunkSize, "Read consistent lists in pages of this size; 0 for no pages")
}

// scope is a question, and where to put it.
type scope struct {
	env *environment
	// Exactly one of client and files is set.
	client   *cluster.Client
	files    *dump.Input
	question election.Question
	selector labels.Selector
	// listUnused names the files that were passed over.
	listUnused bool
}

func (f *scopeFlags) toScope(env *environment, args []string) (*scope, error) {
	s := &scope{env: env, question: election.Question{Heartbeats: f.heartbeats}, listUnused: f.files.listUnused}
	for _, arg := range args {
		ref, err := election.ParseRef(arg)
		if err != nil {
			return nil, usageError{err}
		}
		s.question.Refs = append(s.question.Refs, ref)
	}
	var err error
	if s.selector, err = labels.Parse(f.selector); err != nil {
		return nil, usagef("--selector: %w", err)
	}
	if s.files, err = f.files.toInput(env); err != nil {
		return nil, err
	}
	switch {
	case len(args) > 0 && f.allNamespaces && s.files == nil && !f.namesAnywhere:
		return nil, usagef("an election cannot be retrieved by name across all namespaces; give -n instead of -A")
	case len(args) > 0 && f.selector != "":
		return nil, usagef("give either names or --selector")
	case f.chunkSize < 0:
		return nil, usagef("--chunk-size must not be negative")
	}

	if s.files != nil {
		// The kubeconfig's namespace belongs to some other cluster.
		if !f.allNamespaces {
			s.question.Namespace = *env.config.Namespace
		}
		return s, nil
	}
	if s.client, err = env.connect(); err != nil {
		return nil, err
	}
	s.client.ChunkSize = f.chunkSize
	if f.allNamespaces {
		s.question.Fallback = env.config.KnownNamespaces()
		return s, nil
	}
	s.question.Namespace, err = env.config.DefaultNamespace()
	return s, err
}

// runE returns the RunE of a command that reads one scope.
func (f *scopeFlags) runE(env *environment, run func(context.Context, *scope) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		s, err := f.toScope(env, args)
		if err != nil {
			return err
		}
		return run(cmd.Context(), s)
	}
}

// read answers the question, and warns of what the answer leaves out.
func (s *scope) read(ctx context.Context, depth election.Depth) (*election.Answer, error) {
	answer, err := s.ask(ctx, depth)
	if err != nil {
		return nil, err
	}
	s.warnOfLimits(answer)
	return answer, nil
}

func (s *scope) warnOfLimits(answer *election.Answer) {
	palette := s.env.palette(s.env.ErrOut)
	render.Clock(s.env.ErrOut, palette, answer.Snapshot.Clock, answer.Snapshot.Now)
	render.Gaps(s.env.ErrOut, palette, answer.Gaps)
}

func (s *scope) ask(ctx context.Context, depth election.Depth) (*election.Answer, error) {
	q := s.question
	q.Depth = depth
	if s.files != nil {
		return s.readFiles(ctx, q)
	}
	return collect.Live(ctx, s.client, q)
}

// readAll is read for a command that cannot go on if any name is unknown.
func (s *scope) readAll(ctx context.Context, depth election.Depth) (*election.Answer, error) {
	answer, err := s.read(ctx, depth)
	if err != nil {
		return nil, err
	}
	return answer, answer.MissingErr()
}

// readElections is readAll for a command that has no use for heartbeats.
func (s *scope) readElections(ctx context.Context, depth election.Depth) (*election.Answer, error) {
	answer, err := s.readAll(ctx, depth)
	if err != nil {
		return nil, err
	}
	return answer, answer.RefuseHeartbeats()
}

// command returns another of the plugin's, to suggest. It reads the same cluster or files.
func (s *scope) command(namespace string, args ...string) string {
	if in := s.files; in != nil {
		for _, path := range in.Paths {
			args = append(args, "-f", path)
		}
		if in.Recursive {
			args = append(args, "-R")
		}
		if !in.At.IsZero() {
			args = append(args, "--at", in.At.Format(time.RFC3339Nano))
		}
	}
	return s.env.kubectl().Line(namespace, append([]string{"leader"}, args...)...)
}

// selects applies --selector. That is not left to the server, which would hide the
// unlabelled half of a split brain.
func (s *scope) selects(e *election.Election) bool {
	return slices.ContainsFunc(e.Locks, func(l *election.Lock) bool { return s.selector.Matches(labels.Set(l.Object.GetLabels())) })
}

// sayEmpty says that there are no elections, and where else to look.
func (s *scope) sayEmpty() {
	switch namespace := s.question.Namespace; {
	case s.files != nil && namespace == "":
		render.Line(s.env.ErrOut, "No elections found in the files.")
	case s.files != nil:
		render.Line(s.env.ErrOut, "The files have no elections in %s namespace. Leave out -n to see all that they have.", namespace)
	case namespace == "":
		render.Line(s.env.ErrOut, "No elections found.")
	default:
		render.Line(s.env.ErrOut, "No elections found in %s namespace. Use -A to look in all namespaces.", namespace)
	}
}
