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
	ReasonRelease  = "LeaderRelease"  // by kubectl leader auto-release
)

// ReportedByElect is the reporting controller in the Events of pkg/elect.
const ReportedByElect = "kubectl-leader.io/elect"

// EventLife is how long the API server keeps an Event by default.
const EventLife = time.Hour

// Event is an Event about a lock.
type Event struct {
	Key
	Lock        LockKey
	Reason      string
	Message     string
	Count       int32
	First, Last time.Time
	// ByElect is set if pkg/elect wrote it.
	ByElect bool
}

// Announcement is what an Event says of an identity.
type Announcement int

// The announcements.
const (
	BecameLeader Announcement = iota + 1
	StoppedLeading
	Yielded
	// Released is for a holder whose lock was released for it, after its process had ended.
	Released
)

// Subject returns the identity that the Event is about, and what it says of it. Both
// are zero for another message.
func (e *Event) Subject() (identity string, says Announcement) {
	if _, rest, found := strings.Cut(e.Message, " yielded the lock from "); found && e.Reason == ReasonYield {
		identity, _, _ = strings.Cut(rest, " to ")
		return identity, Yielded
	}
	if _, rest, found := strings.Cut(e.Message, releasedWords); found && e.Reason == ReasonRelease {
		identity, _, _ = strings.Cut(rest, endedWords)
		return identity, Released
	}
	if identity, found := strings.CutSuffix(e.Message, " stopped leading"); found {
		return identity, StoppedLeading
	}
	if identity, found := strings.CutSuffix(e.Message, " became leader"); found {
		return identity, BecameLeader
	}
	return "", 0
}

// NotRenewing ends the message of a yield whose holder was late to renew its lock. That
// holder may have stopped leading before.
const NotRenewing = "; the holder was not renewing it"

// HolderLed reports whether the holder that a yield names is known to have led until then.
// A yield that released the lock found its holder dead.
func (e *Event) HolderLed() bool {
	return !strings.HasSuffix(e.Message, NotRenewing) && !strings.HasSuffix(e.Message, "(method: release)")
}

// Successor returns, for a yield, the identity that was seen to lead after it, or "".
func (e *Event) Successor() string {
	_, rest, _ := strings.Cut(e.Message, " yielded the lock from ")
	_, rest, _ = strings.Cut(rest, " to ")
	identity, _, _ := strings.Cut(rest, " (method: ")
	if strings.Contains(identity, " ") || lock.IsPlaceholder(identity) {
		return ""
	}
	return identity
}

// Elected returns the identity that the Event announces as leader, or "".
func (e *Event) Elected() string {
	if identity, says := e.Subject(); says == BecameLeader {
		return identity
	}
	return ""
}

const releasedWords, endedWords = " released the lock of ", ", whose process ended at "

// ReleaseMessage returns the message of an Event with ReasonRelease.
func ReleaseMessage(user, identity string, ended time.Time, how string) string {
	return user + releasedWords + identity + endedWords + ended.UTC().Format(time.RFC3339) + " (" + how + ")"
}

// Ended returns when the process of a Released subject ended, on its node's clock and
// rounded down. It is zero for another Event.
func (e *Event) Ended() time.Time {
	_, rest, _ := strings.Cut(e.Message, endedWords)
	text, _, _ := strings.Cut(rest, " ")
	at, _ := time.Parse(time.RFC3339, text)
	return at
}

func (s *Snapshot) addEvent(in *corev1.Event) {
	if in.Reason != ReasonElection && in.Reason != ReasonYield && in.Reason != ReasonRelease {
		return
	}
	about := in.InvolvedObject
	event := &Event{
		Key:     KeyOf(in),
		Lock:    LockKey{Kind: lock.Kind(about.Kind), Key: Key{Namespace: cmp.Or(about.Namespace, in.Namespace), Name: about.Name}},
		Reason:  in.Reason,
		Message: in.Message,
		ByElect: in.ReportingController == ReportedByElect,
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
