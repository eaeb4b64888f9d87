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
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// fileFlags make a command answer from dumps, and not from a cluster.
type fileFlags struct {
	paths     []string
	recursive bool
	at        string
}

func (f *scopeFlags) addFiles(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&f.files.paths, "filename", "f", nil, "Read this file, folder or - (standard input), and not a cluster; may be repeated")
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

// readFiles reads the files whole. depth only decides which gaps are worth a word.
func (s *scope) readFiles(ctx context.Context, depth election.Depth) (*election.Answer, error) {
	in := *s.files
	in.Logs, in.Today = depth >= election.DepthHistory, time.Now()
	dump, err := dump.Read(ctx, in)
	if err != nil {
		return nil, err
	}
	for _, warning := range dump.Warnings {
		s.env.warn("%s", warning)
	}
	answer := election.Ask(dump.Snapshot, s.question)

	found := len(answer.Elections)
	answer.Elections = slices.DeleteFunc(answer.Elections, func(e *election.Election) bool {
		return !slices.ContainsFunc(e.Locks, func(l *election.Lock) bool { return !dump.Incidental.Has(l.Key()) })
	})
	named := len(s.question.Refs) > 0
	switch {
	case named && len(answer.Elections) < found:
		return nil, errors.New("the snapshot covers other elections, and has too little data about this one; to list those that it covers, run ls without NAME")
	case len(dump.OnlyOf) > 0 && (!named || len(answer.Missing) > 0):
		s.env.warn("the snapshot was taken only of %s", strings.Join(dump.OnlyOf, ", "))
	}
	if dump.Snapshot.Dumped(snapshot.Pods) && slices.ContainsFunc(answer.Elections, hasVanishedHolder) {
		s.env.warn("a holder counts as gone if the files have other pods of its namespace but not its own; that is wrong if they were filtered, or dumped at another time")
	}

	answer.Gaps = slices.DeleteFunc(slices.Clone(answer.Gaps), func(g snapshot.Gap) bool {
		elsewhere := s.question.Namespace != "" && g.Namespace != "" && g.Namespace != s.question.Namespace
		return depth < depthThatReads(g.Resource) || elsewhere && depthThatReads(g.Resource) == election.DepthLocks && !named
	})
	return answer, nil
}

func hasVanishedHolder(e *election.Election) bool {
	return slices.ContainsFunc(e.Live(), func(l *election.Lock) bool { return l.Who.Match == election.Vanished })
}

// depthThatReads returns the least depth at which a cluster would have reported a
// gap in r.
func depthThatReads(r snapshot.Resource) election.Depth {
	switch r {
	case snapshot.Leases, snapshot.ConfigMaps, snapshot.Endpoints, snapshot.Namespaces:
		return election.DepthLocks
	case snapshot.Pods, snapshot.Nodes:
		return election.DepthNames
	case snapshot.LeaseCandidates:
		return election.DepthDetails
	case snapshot.Events:
		return election.DepthHistory
	case snapshot.PodLogs:
		return election.DepthLogs
	default:
		return election.DepthEverything
	}
}
