package cli

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/diagnose"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
)

// completionProgram is what kubectl runs to complete "kubectl leader". A link of
// that name to the plugin is enough.
const completionProgram = "kubectl_complete-leader"

// commandLine returns the arguments for cobra, and whether they ask for completions.
func commandLine(argv []string) (args []string, completing bool) {
	if len(argv) == 0 {
		return []string{}, false // For nil, cobra would read os.Args.
	}
	program, args := strings.ToLower(argv[0][strings.LastIndexAny(argv[0], `/\`)+1:]), argv[1:]
	if strings.TrimSuffix(program, ".exe") != completionProgram {
		return args, len(args) > 0 && (args[0] == cobra.ShellCompRequestCmd || args[0] == cobra.ShellCompNoDescRequestCmd)
	}
	if len(args) == 0 {
		args = []string{""}
	}
	return append([]string{cobra.ShellCompRequestCmd}, args...), true
}

// addCompletions gives cmd, and the commands below it, a completer for each flag. A flag's
// name means the same in every command. Each command declares how its arguments complete.
func addCompletions(cmd *cobra.Command, c completer) {
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		_ = cmd.RegisterFlagCompletionFunc(f.Name, c.forFlag(f)) // The flag exists, and has none yet.
	})
	for _, sub := range cmd.Commands() {
		addCompletions(sub, c)
	}
}

func (c completer) forFlag(flag *pflag.Flag) cobra.CompletionFunc {
	switch flag.Name {
	case "election":
		return c.names
	case "filename", "record", "template", "kubeconfig", "kuberc", "cache-dir", "certificate-authority", "client-certificate", "client-key":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	}
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		return offer(inTime(cmd, func(ctx context.Context) []string { return c.values(ctx, cmd, flag, args, typed) }), typed)
	}
}

// offered is the annotation of a flag that has fixed words, and takes more than a choice does.
const offered = "offered"

// values returns what a flag may be set to.
func (c completer) values(ctx context.Context, cmd *cobra.Command, flag *pflag.Flag, args []string, typed string) []string {
	if fixed, ok := flag.Value.(choice); ok {
		return fixed.words
	}
	switch config := c.env.config; flag.Name {
	case "namespace":
		return c.namespaces(ctx)
	case "cluster":
		return slices.Collect(maps.Keys(config.Raw().Clusters))
	case "user":
		return slices.Collect(maps.Keys(config.Raw().AuthInfos))
	case "context":
		return slices.Collect(maps.Keys(config.Raw().Contexts))
	case "contexts":
		return oneMore(typed, slices.Collect(maps.Keys(config.Raw().Contexts)))
	case "to":
		return c.standbys(ctx, cmd, args)
	case "expect":
		return c.leaders(ctx, cmd, args, election.Holder.Name)
	case "node":
		return c.leaders(ctx, cmd, args, func(h election.Holder) string { return h.Node })
	case "zone":
		return c.leaders(ctx, cmd, args, func(h election.Holder) string { return h.Zone })
	case "state":
		return oneMore(typed, election.States())
	case "ignore":
		return oneMore(typed, findingCodes())
	case "fail-on":
		return []string{diagnose.Info.String(), diagnose.Warning.String(), diagnose.Error.String(), failNever}
	}
	return flag.Annotations[offered]
}

func firstOnly(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return offer(nil, typed)
		}
		return complete(cmd, args, typed)
	}
}

// orFiles leaves it to the shell to offer files, if complete has nothing.
func orFiles(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if words, directive := complete(cmd, args, typed); len(words) > 0 {
			return words, directive
		}
		return nil, cobra.ShellCompDirectiveDefault
	}
}

// oneMore completes the last item of a comma-separated list.
func oneMore[Value ~string](typed string, values []Value) (lists []string) {
	before := typed[:strings.LastIndex(typed, ",")+1]
	for _, value := range values {
		if !slices.Contains(strings.Split(before, ","), string(value)) {
			lists = append(lists, before+string(value))
		}
	}
	return lists
}

// plainWord matches what no shell expands, no terminal obeys, and cobra's protocol
// does not take for a description or a directive. Whoever can write a lock chooses
// its holder, and completion scripts evaluate what they are given.
var plainWord = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.,:/@+=-]*$`)

// offer returns the plain words that begin with typed. Every candidate passes here.
func offer(words []string, typed string) ([]string, cobra.ShellCompDirective) {
	words = slices.DeleteFunc(slices.Clone(words), func(w string) bool { return !strings.HasPrefix(w, typed) || !plainWord.MatchString(w) })
	slices.Sort(words)
	words = slices.Compact(words)
	directive := cobra.ShellCompDirectiveNoFileComp
	if len(words) == 1 && (strings.HasSuffix(words[0], "/") || strings.HasSuffix(words[0], "=")) {
		directive |= cobra.ShellCompDirectiveNoSpace
	}
	return words, directive
}
