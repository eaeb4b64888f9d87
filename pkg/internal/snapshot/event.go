package snapshot

import (
	"cmp"
	"fmt"
	"regexp"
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

	// The rest is what Message says, and is zero for any other message.
	Says     Announcement
	Identity string
	// Successor is the identity that was seen to lead after a yield, if any.
	Successor string
	// HolderLed is set if the holder that a yield names is known to have led until then.
	HolderLed bool
	// Ended is when the process of a Released holder ended, on its node's clock and rounded down.
	Ended time.Time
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

// The messages of yield and auto-release. Released versions of both have written them.
var (
	yieldMessage   = regexp.MustCompile(`(?s) yielded the lock from (.*?) to (.*?) \(method: (\w+)\)`)
	releaseMessage = regexp.MustCompile(`(?s) released the lock of (.*?), whose process ended at (\S+)`)
)

// readMessage fills in what the message says.
func (e *Event) readMessage() {
	if match := yieldMessage.FindStringSubmatch(e.Message); match != nil && e.Reason == ReasonYield {
		e.Says, e.Identity = Yielded, match[1]
		// A yield that released the lock found its holder dead.
		e.HolderLed = match[3] != "release" && !strings.HasSuffix(e.Message, NotRenewing)
		if to := match[2]; !strings.Contains(to, " ") && !lock.IsPlaceholder(to) {
			e.Successor = to
		}
	} else if match := releaseMessage.FindStringSubmatch(e.Message); match != nil && e.Reason == ReasonRelease {
		e.Says, e.Identity = Released, match[1]
		e.Ended, _ = time.Parse(time.RFC3339, match[2])
	} else if identity, found := strings.CutSuffix(e.Message, " stopped leading"); found {
		e.Says, e.Identity = StoppedLeading, identity
	} else if identity, found := strings.CutSuffix(e.Message, " became leader"); found {
		e.Says, e.Identity = BecameLeader, identity
	}
}

// NotRenewing ends the message of a yield whose holder was late to renew its lock. That
// holder may have stopped leading before.
const NotRenewing = "; the holder was not renewing it"

// ReleaseMessage returns the message of an Event with ReasonRelease.
func ReleaseMessage(user, identity string, ended time.Time, how string) string {
	return fmt.Sprintf("%s released the lock of %s, whose process ended at %s (%s)", user, identity, ended.UTC().Format(time.RFC3339), how)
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
	event.readMessage()
	s.Events[event.Key] = event
}

func occurrences(in *corev1.Event) (count int32, first, last time.Time) {
	first = cmp.Or(in.FirstTimestamp.UTC(), in.EventTime.UTC(), in.CreationTimestamp.UTC())
	if series := in.Series; series != nil {
		return series.Count, first, series.LastObservedTime.UTC()
	}
	return max(in.Count, 1), first, cmp.Or(in.LastTimestamp.UTC(), first)
}
