package cli

import (
	"errors"

	"github.com/spf13/pflag"
	"golang.org/x/sync/semaphore"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/kubeconfig"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
)

// addContexts lets a command read several clusters.
func (f *scopeFlags) addContexts(flags *pflag.FlagSet) {
	flags.BoolVar(&f.allContexts, "all-contexts", false, "Read every context of the kubeconfig")
	flags.StringSliceVar(&f.contexts, "contexts", nil, "Read these contexts: names, or patterns such as 'prod-*', with commas between them")
}

// toFleet returns the scopes that the flags ask for: one, or one for each context.
func (f *scopeFlags) toFleet(env *environment, args []string) (*fleet, error) {
	if !f.allContexts && f.contexts == nil {
		s, err := f.toScope(env, args)
		return &fleet{env: env, members: []*member{{scope: s}}}, err
	}
	sources, err := f.chooseContexts(env.config)
	if err != nil {
		return nil, err
	}

	fl := &fleet{env: env, several: true, prompting: semaphore.NewWeighted(1)}
	first := map[string]*member{}
	for _, source := range sources {
		name := source.ContextName()
		m := &member{name: name}
		m.scope, m.err = f.toScope(env.inContext(source), args)
		if errors.As(m.err, new(usageError)) {
			return nil, m.err
		}
		if m.err == nil {
			key := source.SameAnswerKey(m.question.Namespace)
			if other, seen := first[key]; seen {
				render.Line(env.ErrOut, "Context %s has the same server and user as %s, and is not read again.", name, other.name)
				other.question.Fallback = append(other.question.Fallback, m.question.Fallback...)
				continue
			}
			first[key] = m
		}
		fl.members = append(fl.members, m)
	}
	return fl, nil
}

func (f *scopeFlags) chooseContexts(config *kubeconfig.Source) ([]*kubeconfig.Source, error) {
	switch {
	case f.allContexts && f.contexts != nil:
		return nil, usagef("give either --all-contexts or --contexts")
	case len(f.files.paths) > 0:
		return nil, usagef("--filename cannot be used with --all-contexts or --contexts")
	case config.FlagForOneCluster() != "":
		return nil, usagef("%s cannot be used with --all-contexts or --contexts", config.FlagForOneCluster())
	case f.allContexts:
		return config.Contexts([]string{"*"})
	case len(f.contexts) == 0:
		return nil, usagef("--contexts needs names or patterns, such as 'prod-*'")
	}
	return config.Contexts(f.contexts)
}

// inContext returns the environment for one of several contexts. Each line of its
// standard error begins with the context's name.
func (e *environment) inContext(source *kubeconfig.Source) *environment {
	one := *e
	one.config, one.ErrOut = source, render.Prefixed(e.status, source.ContextName()+": ")
	one.status = one.newStatusLine()
	return &one
}
