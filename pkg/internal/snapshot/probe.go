package snapshot

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// The reasons of the kubelet's Events about probes.
const (
	reasonUnhealthy = "Unhealthy"
	reasonKilling   = "Killing"
)

// ProbeFailure is an Event of the kubelet about a probe that can restart a container.
// Its message has the output of the probe, and so is not kept.
type ProbeFailure struct {
	Key
	Pod    Key
	PodUID types.UID
	// Container is empty if the Event does not name it.
	Container string
	// Probe is "liveness" or "startup".
	Probe string
	// Killed is set if the kubelet stopped the container for it.
	Killed      bool
	Count       int32
	First, Last time.Time
}

var (
	probeFailed   = regexp.MustCompile(`^(Liveness|Startup) probe failed`)
	probeKilled   = regexp.MustCompile(`(?:Init c|C)ontainer (\S*) failed (liveness|startup) probe`)
	containerPath = regexp.MustCompile(`\{(.*)\}`)
)

func (s *Snapshot) addProbeFailure(in *corev1.Event) {
	about := in.InvolvedObject
	if about.Kind != "Pod" {
		return
	}
	f := &ProbeFailure{Key: KeyOf(in), Pod: Key{Namespace: cmp.Or(about.Namespace, in.Namespace), Name: about.Name}, PodUID: about.UID}
	if match := probeKilled.FindStringSubmatch(in.Message); match != nil && in.Reason == reasonKilling {
		f.Container, f.Probe, f.Killed = match[1], match[2], true
	} else if match := probeFailed.FindStringSubmatch(in.Message); match != nil && in.Reason == reasonUnhealthy {
		f.Probe = strings.ToLower(match[1])
	} else {
		return
	}
	if match := containerPath.FindStringSubmatch(about.FieldPath); match != nil {
		f.Container = match[1]
	}
	f.Count, f.First, f.Last = occurrences(in)
	s.ProbeFailures[f.Key] = f
}

// About reports whether f is about a container of pod, and not of an earlier pod of its name.
// The Events of a static pod have the hash of its manifest as UID, and not the UID of its mirror.
func (f *ProbeFailure) About(pod *Pod, container string) bool {
	samePod := f.PodUID == "" || pod.UID == "" || f.PodUID == pod.UID || pod.Owner.Kind == "Node"
	return samePod && (f.Container == "" || container == "" || f.Container == container)
}

func (f *ProbeFailure) object() (Resource, Object) {
	event := &corev1.Event{
		ObjectMeta:     named(f.Key),
		InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: f.Pod.Namespace, Name: f.Pod.Name, UID: f.PodUID, FieldPath: "spec.containers{" + f.Container + "}"},
		Reason:         reasonUnhealthy, Message: strings.ToUpper(f.Probe[:1]) + f.Probe[1:] + " probe failed", Count: f.Count,
		FirstTimestamp: metav1.NewTime(f.First), LastTimestamp: metav1.NewTime(f.Last),
	}
	if f.Killed {
		event.Reason, event.Message = reasonKilling, "Container "+f.Container+" failed "+f.Probe+" probe"
	}
	return Events, event
}
