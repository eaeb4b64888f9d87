package cluster

import (
	"encoding/binary"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Most of a pod or a node is of no use to a snapshot. Leaving that out before decoding
// saves most of the time and of the garbage: see BenchmarkDecodePod. A test checks that
// the snapshot is the same.

// keptFields has, by protobuf number, the fields of a message that are decoded. A nil
// value keeps all that is within the field.
type keptFields map[protowire.Number]keptFields

// fieldsToKeep returns nil for a resource that is decoded whole.
func fieldsToKeep(r snapshot.Resource) keptFields {
	var (
		// name, namespace, uid, resourceVersion, creationTimestamp, deletionTimestamp, labels, ownerReferences
		metadata = keptFields{1: nil, 3: nil, 5: nil, 6: nil, 8: nil, 9: nil, 11: nil, 13: nil}
		// name, image, command, args, restartPolicy
		container = keptFields{1: nil, 2: nil, 3: nil, 4: nil, 24: nil}
		// name, state, lastState, ready, restartCount
		containerStatus = keptFields{1: nil, 2: nil, 3: nil, 4: nil, 5: nil}
		// type, status, lastTransitionTime, reason
		condition = keptFields{1: nil, 2: nil, 4: nil, 5: nil}
		// emptyDir, persistentVolumeClaim
		volume = keptFields{2: {2: nil, 10: nil}}
	)
	switch r {
	case snapshot.Pods:
		return keptFields{
			1: metadata,
			// volumes, containers, restartPolicy, serviceAccountName, serviceAccount, nodeName, hostNetwork,
			// hostname, initContainers, ephemeralContainers
			2: {1: volume, 2: container, 3: nil, 8: nil, 9: nil, 10: nil, 11: nil, 16: nil, 20: container, 34: nil},
			// phase, conditions, reason, podIP, startTime, containerStatuses, initContainerStatuses
			3: {1: nil, 2: condition, 4: nil, 6: nil, 7: nil, 8: containerStatus, 10: containerStatus},
		}
	case snapshot.Nodes:
		return keptFields{1: metadata, 2: {4: nil}, 3: {4: condition, 7: nil}} // unschedulable, conditions, nodeInfo
	}
	return nil
}

// trim appends the kept fields of a message to out. It leaves out a field of which nothing
// is kept. From a field that is damaged on it copies all, for the decoder to report.
func (k keptFields) trim(out, message []byte) []byte {
	for len(message) > 0 {
		number, wireType, size := protowire.ConsumeField(message)
		if size < 0 {
			return append(out, message...)
		}
		field := message[:size]
		message = message[size:]
		switch within, kept := k[number]; {
		case !kept:
		case within == nil || wireType != protowire.BytesType:
			out = append(out, field...)
		default:
			value, _ := protowire.ConsumeBytes(field[protowire.SizeTag(number):])
			start := len(out)
			if out = within.trim(out, value); len(out) > start {
				var header [2 * binary.MaxVarintLen64]byte
				out = slices.Insert(out, start, protowire.AppendVarint(protowire.AppendTag(header[:0], number, wireType), uint64(len(out)-start))...)
			}
		}
	}
	return out
}
