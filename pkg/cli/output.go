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

// outputFlags are -o and its companions, for a command that prints a List.
type outputFlags struct {
	format    string
	noHeaders bool
	templates *genericclioptions.KubeTemplatePrintFlags
	// own has the formats that the command prints by itself.
	own []string
}

func (f *outputFlags) addFlags(cmd *cobra.Command, own ...string) {
	f.own, f.templates = own, genericclioptions.NewKubeTemplatePrintFlags()
	f.templates.AddFlags(cmd)
	cmd.Flags().Lookup("template").Usage = "Template, or path of one, for -o go-template and -o go-template-file"
	cmd.Flags().Lookup("allow-missing-template-keys").Hidden = true
	cmd.Flags().StringVarP(&f.format, "output", "o", "", "Output format: "+f.formats())
	cmd.Flags().Lookup("output").Annotations = map[string][]string{offered: f.names()}
	cmd.Flags().BoolVar(&f.noHeaders, "no-headers", false, "Leave out the headers of a table")
}

func (f *outputFlags) names() []string {
	return append(slices.Clone(f.own), "json", "yaml", "jsonpath=", "go-template=", "custom-columns=")
}

func (f *outputFlags) formats() string {
	return strings.Join(f.names(), ", ") + ", or one of the last three with -file="
}

// output is a checked -o.
type output struct {
	format    string
	noHeaders bool
	printer   printers.ResourcePrinter
	columns   []render.Column
}

func (f *outputFlags) toOutput() (output, error) {
	o := output{format: f.format, noHeaders: f.noHeaders}
	if o.format == "" && *f.templates.TemplateArgument != "" {
		o.format = "go-template"
	}
	var err error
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
		if slices.Contains(f.own, o.format) {
			return o, nil
		}
		if o.printer, err = f.templates.ToPrinter(o.format); genericclioptions.IsNoCompatiblePrinterError(err) {
			return o, usagef("unknown output format %q: use %s", o.format, f.formats())
		}
	}
	if err != nil {
		return o, usagef("-o %s: %w", o.format, err)
	}
	return o, nil
}

// structured reports whether the format is one for printList.
func (o output) structured() bool { return o.format == "json" || o.printer != nil || o.columns != nil }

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
