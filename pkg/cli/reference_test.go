package cli

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericiooptions"
)

var update = flag.Bool("update", false, "rewrite docs/commands.md")

func TestReferenceIsCurrent(t *testing.T) {
	const path = "../../docs/commands.md"
	want := reference()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, strings.ReplaceAll(string(got), "\r\n", "\n")); diff != "" {
		t.Errorf("docs/commands.md is stale; run make docs (-help +file):\n%s", diff)
	}
}

func TestReferenceIsTheSameOnEveryMachine(t *testing.T) {
	want := reference()
	for _, name := range []string{"HOME", "KUBECACHEDIR", "KUBECONFIG"} {
		t.Setenv(name, t.TempDir())
	}
	if diff := cmp.Diff(want, reference()); diff != "" {
		t.Errorf("the reference depends on the environment:\n%s", diff)
	}
}

// reference writes every command's help as Markdown.
func reference() string {
	root := newRootCommand(newEnvironment(genericiooptions.NewTestIOStreamsDiscard()))
	root.PersistentFlags().Lookup("cache-dir").DefValue = "~/.kube/cache"
	root.PersistentFlags().VisitAll(func(f *pflag.Flag) { f.Hidden = false })

	var b strings.Builder
	fmt.Fprintf(&b, "# Commands\n\n<!-- Generated from the commands' help by `make docs`. Do not edit. -->\n\n%s\n", prose(root.Long))
	b.WriteString("| command | what it does |\n|---|---|\n")
	for _, cmd := range root.Commands() {
		fmt.Fprintf(&b, "| [`%s`](#%[1]s) | %s |\n", cmd.Name(), inline(cmd.Short))
	}
	for _, cmd := range root.Commands() {
		writeCommand(&b, cmd)
	}
	b.WriteString("\n## Global flags\n\nThey go after `kubectl leader`, as kubectl passes none on from before it.\n")
	listFlagsOf(&b, root.PersistentFlags())
	return b.String()
}

func writeCommand(b *strings.Builder, cmd *cobra.Command) {
	fmt.Fprintf(b, "\n## %s\n\n```\n%s %s\n```\n\n", cmd.Name(), cmd.Root().DisplayName(), cmd.Use)
	if cmd.Long != "" {
		fmt.Fprintf(b, "%s\n", prose(cmd.Long))
	} else {
		fmt.Fprintf(b, "%s.\n\n", inline(cmd.Short))
	}
	if len(cmd.Aliases) > 0 {
		fmt.Fprintf(b, "Also called `%s`.\n\n", strings.Join(cmd.Aliases, "`, `"))
	}
	fmt.Fprintf(b, "```sh%s\n```\n", strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n"))
	listFlagsOf(b, cmd.LocalFlags())
}

func listFlagsOf(b *strings.Builder, flags *pflag.FlagSet) {
	if !flags.HasAvailableFlags() {
		return
	}
	b.WriteString("\n| flag | default | meaning |\n|---|---|---|\n")
	flags.VisitAll(func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		name, value := "`--"+f.Name+"`", "`"+f.DefValue+"`"
		if f.Shorthand != "" {
			name = "`-" + f.Shorthand + "`, " + name
		}
		switch f.DefValue {
		case "", "false", "[]", "0", "0s":
			value = ""
		}
		fmt.Fprintf(b, "| %s | %s | %s |\n", name, value, inline(strings.Join(strings.Fields(f.Usage), " ")))
	})
}

// prose keeps the layout of the paragraphs that have indented lines.
func prose(help string) string {
	var paragraphs []string
	for paragraph := range strings.SplitSeq(help, "\n\n") {
		if strings.Contains("\n"+paragraph, "\n ") {
			paragraphs = append(paragraphs, "```\n"+paragraph+"\n```\n")
		} else {
			paragraphs = append(paragraphs, inline(paragraph)+"\n")
		}
	}
	return strings.Join(paragraphs, "\n")
}

func inline(text string) string {
	return strings.NewReplacer("<", `\<`, "|", `\|`, "*", `\*`, "$", `\$`).Replace(text)
}
