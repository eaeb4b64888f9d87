package cli

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/dump"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
)

// fileFlags make a command answer from dumps, and not from a cluster.
type fileFlags struct {
	paths     []string
	recursive bool
	at        string
	// listUnused is set by -o wide.
	listUnused bool
}

func (f *scopeFlags) addFiles(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&f.files.paths, "filename", "f", nil, "Read this file, archive, folder or - (standard input), and not a cluster; may be repeated")
	flags.BoolVarP(&f.files.recursive, "recursive", "R", false, "Read the folders within those of -f too")
	flags.StringVar(&f.files.at, "at", "", "Judge the files of -f as of this time, such as 2026-03-10T12:00:00Z, or now")
}

// toInput returns nil if the command is to read a cluster.
func (f *fileFlags) toInput(env *environment) (*dump.Input, error) {
	switch {
	case len(f.paths) == 0 && f.at != "":
		return nil, usagef("--at needs -f: a cluster is judged by its own clock")
	case len(f.paths) == 0 && f.recursive:
		return nil, usagef("--recursive needs -f")
	case len(f.paths) == 0:
		return nil, nil
	case slices.Contains(f.paths, ""):
		return nil, usagef("-f needs a file, a folder, or - for standard input")
	}
	in := &dump.Input{Paths: f.paths, Recursive: f.recursive, Stdin: env.In, Namespace: *env.config.Namespace}
	if f.at != "" {
		var err error
		if in.At, err = parseMoment(f.at); err != nil {
			return nil, usagef("--at %q: %w", f.at, err)
		}
	}
	return in, nil
}

// parseMoment takes RFC 3339, also with a space for the T or without seconds,
// and "now".
func parseMoment(text string) (time.Time, error) {
	text = strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	if text == "NOW" {
		return time.Now().UTC(), nil
	}
	for _, clock := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04"} {
		for _, zone := range []string{"Z07:00", "Z0700", " Z07:00", " Z0700", " UTC"} {
			if t, err := time.Parse(clock+zone, text); err == nil {
				return t.UTC(), nil
			}
		}
		if _, err := time.Parse(clock, text); err == nil {
			return time.Time{}, errors.New("the time has no zone; add Z for UTC, or an offset such as +01:00")
		}
	}
	return time.Time{}, errors.New("not a time such as 2026-03-10T12:00:00Z")
}

func (s *scope) readFiles(ctx context.Context, q election.Question) (*election.Answer, error) {
	in := *s.files
	in.Today = time.Now()
	dump, err := dump.Read(ctx, in)
	if err != nil {
		return nil, err
	}
	s.sayFilesUsed(dump)
	answer, limits, err := dump.Ask(q)
	for _, warning := range slices.Concat(dump.Warnings, limits) {
		s.env.warn("%s", warning)
	}
	return answer, err
}

// sayFilesUsed accounts for the files in folders and archives.
func (s *scope) sayFilesUsed(d *dump.Dump) {
	switch all := render.Count(d.Used+len(d.Unused), "file"); {
	case len(d.Unused) == 0 && d.Used == 0:
	case len(d.Unused) == 0:
		render.Line(s.env.ErrOut, "Used %s.", all)
	case !s.listUnused:
		render.Line(s.env.ErrOut, "Used %d of %s. To list the others, run ls or doctor with -o wide.", d.Used, all)
	default:
		render.Line(s.env.ErrOut, "Used %d of %s. Passed over:", d.Used, all)
		for _, f := range d.Unused {
			render.Line(s.env.ErrOut, "  %s: %s", f.Name, f.Reason)
		}
	}
}
