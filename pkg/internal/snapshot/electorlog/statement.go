package electorlog

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog/dialect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog/unwrap"
)

// statement is a dialect's, with its cause and without what may not be kept.
type statement struct {
	dialect.Message
	logsLoss, rejoins bool
	lock              types.NamespacedName
	holder, identity  string
	cause             Cause
	user, text        string
	// inLimiter is set for a request that failed before it was sent.
	inLimiter bool
}

func isMessage(r unwrap.Record) bool {
	_, ok := dialect.Recognise(r)
	return ok
}

// recognise returns nil for a record that is not an elector's. It joins the lines after
// the record only as far as they give a message, or a cause to its error.
func recognise(r unwrap.Record) (first *statement) {
	for _, reading := range r.Readings() {
		s, ok := dialect.Recognise(reading)
		if !ok {
			continue
		}
		if end := strings.IndexAny(s.Error, ",;"); r.Row && end >= 0 {
			s.Error = s.Error[:end]
		}
		said := newStatement(s)
		if !said.Event.IsFailure() || said.cause != "" {
			return said
		}
		first = cmp.Or(first, said)
	}
	return first
}

func newStatement(s dialect.Statement) *statement {
	said := &statement{
		Message: s.Message, logsLoss: s.LogsLoss, rejoins: s.Rejoins, holder: strings.Clone(s.Holder), identity: strings.Clone(s.Identity), text: quote(s),
		lock: types.NamespacedName{Namespace: strings.Clone(s.Lock.Namespace), Name: strings.Clone(s.Lock.Name)},
	}
	switch canceled := strings.Contains(s.Error, "context canceled"); {
	case strings.Contains(s.Error, "kubectl-leader-steer"): // A yield is handing the lock to another pod.
		said.Event = dialect.Mentioned
	case canceled && s.Event == dialect.Lost:
		said.Event = dialect.Stopped
	case canceled:
		said.Event = dialect.ShuttingDown
	case strings.HasPrefix(s.Words, "Failed to update") && strings.HasPrefix(s.Error, "resource name may not be empty"):
		// After a request has failed, client-go may have an empty object in place of the lock.
	case s.Event.IsFailure():
		said.cause, said.user = classify(s.Error), userOf(s.Error)
		said.inLimiter = strings.Contains(s.Error, "rate limiter Wait")
	case s.Event != dialect.Lost:
	case classify(s.Error) != Timeout, strings.Contains(s.Error, "tryAcquireOrRenew"):
		// Each loss ends in a timeout. Only this one says that a request was still under way.
		said.cause = classify(s.Error)
	}
	return said
}
