package cluster

import (
	"bytes"

	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Filter says by an item's name whether it is worth decoding. Nil takes all.
type Filter func(snapshot.Key) bool

// SpecFilter says by its spec whether a pod is worth decoding. It must depend only on
// hostNetwork, and on the name, image, command and args of containers and initContainers.
type SpecFilter func(*corev1.PodSpec) bool

// selection takes the items of one list that pass either filter.
type selection struct {
	byName Filter
	// bySpec is nil except for pods.
	bySpec SpecFilter
	// specFields has the fields that bySpec may depend on.
	specFields keptFields

	// Replicas usually follow one another, so the answer for the last spec is kept.
	spec, lastSpec []byte
	lastAnswer     bool
}

func selectPods(byName Filter, bySpec SpecFilter) *selection {
	container := keptFields{1: nil, 2: nil, 3: nil, 4: nil}
	return &selection{byName: byName, bySpec: bySpec, specFields: keptFields{2: container, 11: nil, 20: container}}
}

func (s *selection) takes(obj snapshot.Object) bool {
	if s.byName == nil || s.byName(snapshot.KeyOf(obj)) {
		return true
	}
	pod, isPod := obj.(*corev1.Pod)
	return isPod && s.bySpec != nil && s.bySpec(&pod.Spec)
}

// takesProtobuf decodes no more of an item than the filters need. It takes a pod whose
// spec is damaged, for the decoder to report.
func (s *selection) takesProtobuf(item []byte) bool {
	if s.byName == nil || s.byName(peekKey(item)) {
		return true
	}
	if s.bySpec == nil {
		return false
	}
	s.spec = s.specFields.trim(s.spec[:0], peekField(item, 2))
	if len(s.spec) == 0 || !bytes.Equal(s.spec, s.lastSpec) {
		var spec corev1.PodSpec
		s.lastAnswer = spec.Unmarshal(s.spec) != nil || s.bySpec(&spec)
		s.spec, s.lastSpec = s.lastSpec, s.spec
	}
	return s.lastAnswer
}

// peekKey finds the name and namespace, fields 1 and 3 of the metadata.
func peekKey(object []byte) snapshot.Key {
	metadata := peekField(object, 1)
	return snapshot.Key{Name: string(peekField(metadata, 1)), Namespace: string(peekField(metadata, 3))}
}

func peekField(message []byte, wanted protowire.Number) []byte {
	for len(message) > 0 {
		number, wireType, size := protowire.ConsumeField(message)
		if size < 0 {
			return nil
		}
		if number == wanted && wireType == protowire.BytesType {
			value, _ := protowire.ConsumeBytes(message[protowire.SizeTag(number):])
			return value
		}
		message = message[size:]
	}
	return nil
}
