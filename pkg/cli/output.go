package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
)

// output is -o and its companions, for a command that prints a List.
type output struct {
	format    string
	noHeaders bool
	templates *genericclioptions.KubeTemplatePrintFlags
	// own has the formats that the command prints by itself.
	own []string

	// complete sets one of these, if the format needs it.
	printer printers.ResourcePrinter
	columns []render.Column
}

func (o *output) addFlags(cmd *cobra.Command, own ...string) {
	o.own, o.templates = own, genericclioptions.NewKubeTemplatePrintFlags()
	o.templates.AddFlags(cmd)
	cmd.Flags().Lookup("template").Usage = "Template, or path of one, for -o go-template and -o go-template-file"
	cmd.Flags().Lookup("allow-missing-template-keys").Hidden = true
	cmd.Flags().StringVarP(&o.format, "output", "o", "", "Output format: "+o.formats())
	cmd.Flags().Lookup("output").Annotations = map[string][]string{offered: o.names()}
	cmd.Flags().BoolVar(&o.noHeaders, "no-headers", false, "Leave out the headers of a table")
}

func (o *output) names() []string {
	return append(slices.Clone(o.own), "json", "yaml", "jsonpath=", "go-template=", "custom-columns=")
}

func (o *output) formats() string {
	return strings.Join(o.names(), ", ") + ", or one of the last three with -file="
}

func (o *output) complete() (err error) {
	if o.format == "" && *o.templates.TemplateArgument != "" {
		o.format = "go-template"
	}
	switch name, argument, _ := strings.Cut(o.format, "="); name {
	case "", "json":
	case "yaml":
		o.printer = &printers.YAMLPrinter{}
	case "kyaml":
		o.printer = &printers.KYAMLPrinter{}
	case "custom-columns":
		o.columns, err = render.ParseColumns(argument)
	case "custom-columns-file":
		var text []byte
		if text, err = os.ReadFile(argument); err == nil {
			o.columns, err = render.ParseColumnsFile(string(text))
		}
	default:
		if slices.Contains(o.own, o.format) {
			return nil
		}
		if o.printer, err = o.templates.ToPrinter(o.format); genericclioptions.IsNoCompatiblePrinterError(err) {
			return usagef("unknown output format %q: use %s", o.format, o.formats())
		}
	}
	if err != nil {
		return usagef("-o %s: %w", o.format, err)
	}
	return nil
}

// structured reports whether the format is one for printList.
func (o *output) structured() bool { return o.format == "json" || o.printer != nil || o.columns != nil }

func printList[Item any](w io.Writer, o output, list report.List[Item]) error {
	if o.columns != nil {
		return render.CustomColumns(w, o.columns, o.noHeaders, list.Items)
	}
	return printObject(w, o, list)
}

// printObject is for the structured formats other than custom columns.
func printObject[T any](w io.Writer, o output, object T) error {
	switch {
	case o.printer == nil:
		return render.JSON(w, object)
	case strings.HasSuffix(o.format, "yaml") && !strings.Contains(o.format, "="):
		return render.YAML(w, o.printer, object)
	}
	if err := render.Template(w, o.printer, object); err != nil {
		first, _, _ := strings.Cut(err.Error(), "\n") // The rest is a dump of the whole object.
		return fmt.Errorf("-o %s: %.300s", o.format, first)
	}
	return nil
}
