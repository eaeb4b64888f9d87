package cli

import (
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
		// This fails only for a flag that has a completer already.
		_ = cmd.RegisterFlagCompletionFunc(f.Name, c.forFlag(f))
	})
	for _, sub := range cmd.Commands() {
		addCompletions(sub, c)
	}
}

func (c completer) forFlag(flag *pflag.Flag) cobra.CompletionFunc {
	if fixed, ok := flag.Value.(choice); ok {
		return oneOf(fixed.words...)
	}
	switch flag.Name {
	case "namespace":
		return c.limited(c.namespaces)
	case "context", "cluster", "user":
		return c.kubeconfigEntries(flag.Name)
	case "contexts":
		return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			names, _ := c.kubeconfigEntries("context")(cmd, args, "")
			return severalOf(names)(cmd, args, typed)
		}
	case "election":
		return c.names
	case "to":
		return c.limited(c.standbys)
	case "expect":
		return c.limited(c.leaders(election.Holder.Name))
	case "node":
		return c.limited(c.leaders(func(h election.Holder) string { return h.Node }))
	case "zone":
		return c.limited(c.leaders(func(h election.Holder) string { return h.Zone }))
	case "state":
		return severalOf(election.States())
	case "ignore":
		return severalOf(findingCodes())
	case "fail-on":
		return oneOf(diagnose.Info.String(), diagnose.Warning.String(), diagnose.Error.String(), failNever)
	case "filename", "record", "template", "kubeconfig", "kuberc", "cache-dir", "certificate-authority", "client-certificate", "client-key":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	}
	return cobra.NoFileCompletions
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

func oneOf(words ...string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return offer(words, typed)
	}
}

// severalOf completes the last item of a comma-separated list.
func severalOf[Value ~string](values []Value) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		before := typed[:strings.LastIndex(typed, ",")+1]
		var words []string
		for _, value := range values {
			if !slices.Contains(strings.Split(before, ","), string(value)) {
				words = append(words, before+string(value))
			}
		}
		return offer(words, typed)
	}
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
