package cluster

import (
	"bytes"

	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Filter takes the items that are worth decoding: those that pass either function. The
// zero value takes all.
type Filter struct {
	ByName func(snapshot.Key) bool
	// BySpec is for pods, and may be nil. It must depend only on specFields.
	BySpec func(*corev1.PodSpec) bool
}

// specFields is a constant table: hostNetwork, and the name, image, command and args of
// containers and initContainers.
var specFields = keptFields{2: {1: nil, 2: nil, 3: nil, 4: nil}, 11: nil, 20: {1: nil, 2: nil, 3: nil, 4: nil}}

// selection applies a Filter to one list.
type selection struct {
	Filter
	// Replicas usually follow one another, so the answer for the last spec is kept.
	spec, lastSpec []byte
	lastAnswer     bool
}

func (s *selection) takes(obj snapshot.Object) bool {
	if s.ByName == nil || s.ByName(snapshot.KeyOf(obj)) {
		return true
	}
	pod, isPod := obj.(*corev1.Pod)
	return isPod && s.BySpec != nil && s.BySpec(&pod.Spec)
}

// takesProtobuf decodes no more of an item than the filters need. It takes a pod whose
// spec is damaged, for the decoder to report.
func (s *selection) takesProtobuf(item []byte) bool {
	if s.ByName == nil || s.ByName(peekKey(item)) {
		return true
	}
	if s.BySpec == nil {
		return false
	}
	s.spec = specFields.trim(s.spec[:0], peekField(item, 2))
	if len(s.spec) == 0 || !bytes.Equal(s.spec, s.lastSpec) {
		var spec corev1.PodSpec
		s.lastAnswer = spec.Unmarshal(s.spec) != nil || s.BySpec(&spec)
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
