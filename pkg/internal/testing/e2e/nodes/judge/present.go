package judge

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/e2e/nodes/truth"
)

// rounding is how long after its end a term may still look live. The API server
// tells both its own time and that of a write in whole seconds.
const rounding = 3 * time.Second

// facts judges claims about one scene.
type facts struct{ *truth.Scene }

func verdictOf(isTrue bool) Verdict {
	if isTrue {
		return True
	}
	return False
}

func (f facts) lockWas(span truth.Span, fits func(truth.Lock) bool) bool {
	return slices.ContainsFunc(f.LocksIn(span), fits)
}

// holds reports whether the lock names the pod, or any if pod is "", and may look live.
func holds(pod string, lock truth.Lock, span truth.Span) bool {
	return lock.Pod != "" && (pod == "" || lock.Pod == pod) && !span.From.After(lock.Seen.Add(lock.Duration+rounding))
}

// leads judges "this pod leads", or "somebody leads" if pod is "".
//
// The one allowance: a holder that does not work looks like one that does, until its
// term runs out or the API shows that its process has ended.
func (f facts) leads(pod string, span truth.Span) Verdict {
	if workers := f.Workers(span); slices.Contains(workers, pod) || pod == "" && len(workers) > 0 {
		return True
	}
	looksAlive := f.lockWas(span, func(lock truth.Lock) bool {
		run, _ := f.RunAt(lock.Pod, lock.Written)
		return holds(pod, lock, span) && !f.ShownEnded(run, span.From)
	})
	if looksAlive {
		return Unknowable
	}
	return False
}

// nobodyLeads judges that claim. The API does not show a replica that works on after
// its term has run out, or after another has released its lock.
func (f facts) nobodyLeads(span truth.Span) Verdict {
	worker := f.SteadyWorker(span)
	switch {
	case worker == "":
		return True
	case f.releasedByAnother(worker, span) && f.lockWas(span, truth.Lock.Released):
	case slices.ContainsFunc(f.Locks(), func(lock truth.Lock) bool {
		return lock.Pod == worker && lock.Seen.Before(span.From) && !expired(lock, span)
	}):
		return False
	}
	return Unknowable
}

func expired(lock truth.Lock, span truth.Span) bool {
	return lock.Holder != "" && !span.To.Before(lock.Written.Add(lock.Duration))
}

// state judges the state of the lock. Who leads is a claim of its own.
func (f facts) state(state string, span truth.Span) Verdict {
	var fits func(truth.Lock) bool
	switch state {
	case "Unknown":
		return NotKnown
	case "SplitBrain":
		return f.twoLead(span)
	case "Held":
		fits = func(lock truth.Lock) bool { return holds("", lock, span) }
	case "Expired":
		fits = func(lock truth.Lock) bool { return expired(lock, span) }
	case "Released":
		fits = truth.Lock.Released
	case "Yielding":
		fits = func(lock truth.Lock) bool { return lock.Blocked() || lock.Asked }
	case "Deleted":
		fits = func(lock truth.Lock) bool { return lock.Missing }
	default: // One Lease with a short term is never Stuck or Disputed.
		return False
	}
	return verdictOf(f.lockWas(span, fits))
}

// twoLead judges that claim. The API does not show that one of two is paused.
func (f facts) twoLead(span truth.Span) Verdict {
	verdict, terms := False, f.Terms()
	for i, first := range terms {
		for _, second := range terms[i+1:] {
			both := first.Within(second.Span).Within(span)
			switch {
			case both.From.After(both.To):
			case len(f.Workers(both)) > 1:
				return True
			default:
				verdict = Unknowable
			}
		}
	}
	return verdict
}

// condition judges what is said of the pod of a holder.
func (f facts) condition(pod, condition string, span truth.Span) Verdict {
	// The test's own watch may get a change later than the command did.
	by := span.To.Add(rounding)
	podWas := func(fits func(*corev1.Pod) bool) bool {
		return f.PodWas(pod, by, func(v truth.PodVersion) bool { return fits(v.Object) })
	}
	run, _ := f.RunAt(pod, span.To)
	switch condition {
	case "terminating":
		return verdictOf(podWas(func(p *corev1.Pod) bool { return p.DeletionTimestamp != nil }))
	case "unreachable":
		return verdictOf(run.Log != nil && f.NotReady(run.Node(), span.Widen(0, rounding)))
	case "exited", "container-exited":
		return f.holderEnded(pod, span)
	case "restarted":
		restarted := podWas(func(p *corev1.Pod) bool {
			return slices.ContainsFunc(truth.Statuses(p), func(s corev1.ContainerStatus) bool { return s.RestartCount > 0 })
		})
		return max(f.holderEnded(pod, span), verdictOf(restarted))
	case "gone":
		return verdictOf(f.PodWas(pod, by, func(v truth.PodVersion) bool { return v.Deleted }))
	case "finished":
		return verdictOf(podWas(func(p *corev1.Pod) bool {
			return p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed
		}))
	case "evicted":
		return verdictOf(podWas(func(p *corev1.Pod) bool { return p.Status.Reason == "Evicted" }))
	}
	return False
}

// holderEnded judges "the process of this pod that holds the lock has ended".
func (f facts) holderEnded(pod string, span truth.Span) Verdict {
	return verdictOf(f.lockWas(span, func(lock truth.Lock) bool {
		run, found := f.RunAt(pod, lock.Written)
		return lock.Pod == pod && found && f.endedBy(run, span.To)
	}))
}

// endedBy tells an exit from a pause by whether the kubelet ever reported one.
func (f facts) endedBy(run truth.Run, by time.Time) bool {
	return !run.Life().To.After(by) && f.ShownEnded(run, truth.Forever())
}

// namesEnd reports whether the condition says that the holder does not lead.
func namesEnd(condition string) bool {
	return slices.Contains([]string{"exited", "restarted", "finished", "evicted", "gone", "replaced"}, condition)
}
