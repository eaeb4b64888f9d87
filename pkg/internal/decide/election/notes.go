package election

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/steer"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Span formats a duration as kubectl formats an age.
func Span(d time.Duration) string { return duration.HumanDuration(d.Abs()) }

// FineSpan is Span with tenths of a second, or milliseconds, where they matter.
func FineSpan(d time.Duration) string {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return Span(d)
}

// Series returns such as "a, b or c".
func Series(words []string, conjunction string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
	}
	return strings.Join(words, "")
}

// Caveats returns those of the Notes that say what is not known, and why.
func (e *Election) Caveats() []string {
	if e.State == Heartbeat {
		return nil
	}
	if e.Unread() {
		return e.Notes
	}
	var caveats []string
	if e.Unconfirmed != "" {
		caveats = append(caveats, fmt.Sprintf("the API server's cache shows it as %s, but a consistent read failed", e.Unconfirmed))
	}
	for _, l := range e.Locks {
		caveats = append(caveats, l.whyUnknown(), l.clockNote())
	}
	return withoutEmpty(caveats)
}

func (e *Election) notes() []string {
	if e.State == Heartbeat {
		return []string{"not an election: " + e.Primary().Purpose}
	}
	notes := e.Caveats()
	for _, l := range e.Locks {
		notes = append(notes, e.staleNote(l), l.HolderNote(), l.SteerNote())
	}
	notes = append(notes, e.BlockNote())
	return slices.Compact(withoutEmpty(notes))
}

func withoutEmpty(texts []string) []string {
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

// whyUnknown says why the lock allows no verdict, or returns "".
func (l *Lock) whyUnknown() string {
	switch {
	case l.Status != LockUnknown:
		return ""
	case l.Err != nil:
		return fmt.Sprintf("%s cannot be decoded: %v", l.Key(), l.Err)
	case l.whyInexact == snapshot.FromTable:
		return fmt.Sprintf("%s is from a table, which has no renew time; run kubectl get again with -o yaml", l.Key())
	case l.Zoneless && l.Stamp.IsZero():
		return fmt.Sprintf("%s has times without a zone, and no managedFields that show the real time; dump it with --show-managed-fields", l.Key())
	case l.editedOrSlow():
		return fmt.Sprintf("%s was written %s after its renew time: either somebody edited it, or its holder's clock is slow; %s",
			l.Key(), Span(l.Stamp.Sub(l.RenewTime)), toSeeRenewals)
	case l.Renewed.IsZero() && !l.Stamp.IsZero():
		return fmt.Sprintf("%s has a renew time that does not fit the API server's clock, and before Kubernetes 1.25 managedFields do not show renewals; %s", l.Key(), toSeeRenewals)
	case l.Renewed.IsZero():
		return fmt.Sprintf("%s names a holder but no renew time", l.Key())
	case l.Length() == 0:
		return fmt.Sprintf("%s names a holder but no duration", l.Key())
	case l.undated():
		return fmt.Sprintf("%s was last renewed at %s, and the files do not show when it was read; give that time with --at",
			l.Key(), l.Renewed.Format(time.RFC3339))
	case l.whyInexact == snapshot.WrittenLater:
		return fmt.Sprintf("%s has an old renew time but a new resourceVersion: either somebody edited it, or its holder's clock is slow; dump it with --show-managed-fields", l.Key())
	}
	return fmt.Sprintf("the API server took %s to answer, and %s may have expired since; run the command again", Span(l.ReadWithin), l.Key())
}

// undated reports whether all that the lock lacks for a verdict is the time at which
// it was read.
func (l *Lock) undated() bool {
	_, known := l.ExpiredAt(l.Now)
	return l.Status == LockUnknown && l.Format != "" && known && (l.Now.IsZero() || l.whyInexact == snapshot.Undated)
}

// AllCaveats returns the Caveats of some elections, each after its election's name.
// Those that --at would settle are one sentence, since a slow dump has many.
func AllCaveats(elections []*Election) (caveats []string) {
	var undated []string
	for _, e := range elections {
		own, locks := e.Caveats(), filter(e.Locks, (*Lock).undated)
		for _, l := range locks {
			own = slices.DeleteFunc(own, func(caveat string) bool { return caveat == l.whyUnknown() })
		}
		if len(locks) > 0 && e.State == Unknown {
			undated = append(undated, fmt.Sprintf("%s: %s", e, locks[0].whyUnknown()))
		}
		for _, caveat := range own {
			caveats = append(caveats, fmt.Sprintf("%s: %s", e, caveat))
		}
	}
	if len(undated) > 1 {
		return append(caveats, fmt.Sprintf("%d elections are Unknown, as the files do not show when their locks were read; if all were read at one time, give it with --at", len(undated)))
	}
	return append(caveats, undated...)
}

const toSeeRenewals = "kubectl leader watch --renewals shows whether it is being renewed"

// Stale reports whether l is a vacant lock beside a live one, as a migration
// leaves behind.
func (e *Election) Stale(l *Lock) bool {
	return e.Primary().Status == LockLive && (l.Status == LockExpired || l.Status == LockReleased)
}

func (e *Election) staleNote(l *Lock) string {
	if !e.Stale(l) {
		return ""
	}
	if age, known := l.Age(); known && l.Holder != "" {
		return fmt.Sprintf("%s is stale: last renewed %s ago, by %s", l.Key(), Span(age), l.Holder)
	}
	return fmt.Sprintf("%s is stale: it was released", l.Key())
}

func (l *Lock) clockNote() string {
	switch ahead := l.Renewed.Sub(l.Now); {
	case l.Status == LockLive && l.Source == SourceHolder && ahead > Truncation:
		return fmt.Sprintf("%s has a renew time %s in the future, so whether it is being renewed is not known", l.Key(), Span(ahead))
	case l.Holder != "" && l.Duration == 0 && l.Length() > 0:
		return fmt.Sprintf("%s states no duration; its product's default of %s is assumed", l.Key(), Span(l.Length()))
	}
	return ""
}

// SteerNote says who alone may take a lock that yield steers, or returns "".
func (l *Lock) SteerNote() string {
	s, live := steer.Live(l.Lock, l.Now)
	if !live {
		return ""
	}
	return fmt.Sprintf("kubectl leader yield is handing %s to %s; the steering policy denies it to others for another %s", l.Key(), s.To, Span(s.Remaining(l.Now)))
}

// BlockNote says which side of a split brain yield blocks, or returns "".
func (e *Election) BlockNote() string {
	l := e.Blocked()
	if l == nil {
		return ""
	}
	return fmt.Sprintf("kubectl leader yield blocks %s, whose leader has to step down, for another %s unless it renews the block", l.Key(), Span(l.Remaining()))
}

// HolderNote says what is wrong with the holder of a live lock, or returns "".
func (l *Lock) HolderNote() string {
	switch h := l.Who; {
	case l.Status != LockLive || lock.IsPlaceholder(l.Holder):
		return ""
	case !l.Expires() && h.Match == NotChecked:
		return fmt.Sprintf("%s never expires, and its holder's pod was not checked", l.Key())
	case h.Condition == Healthy:
		return ""
	case !l.Expires() && l.Format != lock.FormatLeaderForLife:
		return fmt.Sprintf("%s, and no other replica has taken %s", h.Trouble(), l.Key())
	case !l.Expires():
		return fmt.Sprintf("%s, and %s never expires", h.Trouble(), l.Key())
	default:
		return fmt.Sprintf("%s; unless it renews, a standby can take over in %s", h.Trouble(), Span(l.Remaining()))
	}
}
