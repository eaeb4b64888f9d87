package snapshot

import (
	"cmp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// The reasons of the Events that are kept. Others may say anything, secrets too.
const (
	ReasonElection = "LeaderElection" // by client-go's electors
	ReasonYield    = "LeaderYield"    // by kubectl leader yield
)

// Event is an Event about a lock.
type Event struct {
	Key
	Lock        LockKey
	Reason      string
	Message     string
	Count       int32
	First, Last time.Time
}

// Elected returns the identity that the Event announces as leader, or "".
func (e *Event) Elected() string {
	if identity, ok := strings.CutSuffix(e.Message, " became leader"); ok {
		return identity
	}
	return ""
}

func (s *Snapshot) addEvent(in *corev1.Event) {
	if in.Reason != ReasonElection && in.Reason != ReasonYield {
		return
	}
	about := in.InvolvedObject
	event := &Event{
		Key:     KeyOf(in),
		Lock:    LockKey{Kind: lock.Kind(about.Kind), Key: Key{Namespace: cmp.Or(about.Namespace, in.Namespace), Name: about.Name}},
		Reason:  in.Reason,
		Message: in.Message,
	}
	event.Count, event.First, event.Last = occurrences(in)
	s.Events[event.Key] = event
}

func occurrences(in *corev1.Event) (count int32, first, last time.Time) {
	first = cmp.Or(in.FirstTimestamp.UTC(), in.EventTime.UTC(), in.CreationTimestamp.UTC())
	if series := in.Series; series != nil {
		return series.Count, first, series.LastObservedTime.UTC()
	}
	return max(in.Count, 1), first, cmp.Or(in.LastTimestamp.UTC(), first)
}
