package cluster

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Client-go decodes a list whole, which for the pods of a large cluster takes
// hundreds of megabytes. These functions decode one item at a time.
//
// Metadata is field 1 of every kind, in protobuf and in JSON alike, so a
// PartialObjectMetadata decodes into the full type.

const (
	protobufMagic = "k8s\x00"
	// maxObjectSize is well above what etcd stores.
	maxObjectSize = 64 << 20
)

var errNotKubernetes = errors.New("the answer is not from a Kubernetes API server")

func decodeObject(q Query, body []byte) (snapshot.Object, error) {
	if wrapped, ok := bytes.CutPrefix(body, []byte(protobufMagic)); ok {
		var envelope runtime.Unknown
		if err := envelope.Unmarshal(wrapped); err != nil {
			return nil, err
		}
		return decodeProtobuf(envelope.Raw, NewObject(q.Resource))
	}
	obj := NewObject(q.Resource)
	if err := json.Unmarshal(body, obj); err != nil {
		return nil, fmt.Errorf("%w: %w", errNotKubernetes, err)
	}
	return obj, nil
}

// decodeProtobuf overwrites obj.
func decodeProtobuf(message []byte, obj snapshot.Object) (snapshot.Object, error) {
	target, ok := obj.(interface {
		Reset()
		Unmarshal([]byte) error
	})
	if !ok {
		return nil, fmt.Errorf("%T cannot be read from protobuf", obj)
	}
	target.Reset()
	return obj, target.Unmarshal(message)
}

func decodeList(q Query, body io.Reader, visit func(snapshot.Object)) (meta metav1.ListMeta, err error) {
	r := bufio.NewReaderSize(body, 64<<10)
	magic, err := r.Peek(len(protobufMagic))
	switch {
	case err != nil && !errors.Is(err, io.EOF):
	case string(magic) == protobufMagic:
		_, _ = r.Discard(len(magic)) // They were just peeked at.
		meta, err = decodeProtobufList(q, r, visit)
	default:
		meta, err = decodeJSONList(q, json.NewDecoder(r), visit)
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF // A list that is cut short must not pass for a short one.
	}
	return meta, err
}

// decodeProtobufList reads a runtime.Unknown whose field 2 is a list, whose own
// field 1 is its metadata and field 2 each item.
func decodeProtobufList(q Query, r *bufio.Reader, visit func(snapshot.Object)) (meta metav1.ListMeta, err error) {
	var buffer, trimmed []byte
	obj, kept := NewObject(q.Resource), fieldsToKeep(q.Resource)
	if q.Annotated {
		kept = nil
	}
	number, remaining, _, err := readFieldHeader(r)
	for ; err == nil && number != 2; number, remaining, _, err = readFieldHeader(r) {
		if buffer, err = readBytes(r, buffer, remaining); err != nil {
			return meta, err
		}
	}
	for err == nil && remaining > 0 {
		number, size, headerSize, err := readFieldHeader(r)
		if err != nil {
			return meta, err
		}
		if buffer, err = readBytes(r, buffer, size); err != nil {
			return meta, err
		}
		remaining -= headerSize + size
		switch number {
		case 1:
			if err := meta.Unmarshal(buffer); err != nil {
				return meta, err
			}
		case 2:
			if kept == nil {
				obj, err = decodeProtobuf(buffer, NewObject(q.Resource))
			} else {
				trimmed = kept.trim(trimmed[:0], buffer)
				obj, err = decodeProtobuf(trimmed, obj)
			}
			if err != nil {
				return meta, err
			}
			visit(obj)
		}
	}
	if err == nil {
		_, err = io.Copy(io.Discard, r) // Lets the connection be used again.
	}
	return meta, err
}

// readFieldHeader reads the tag and length of a length-delimited field.
func readFieldHeader(r *bufio.Reader) (number protowire.Number, size, headerSize int64, err error) {
	tag, err := binary.ReadUvarint(r)
	if err != nil {
		return 0, 0, 0, err
	}
	length, err := binary.ReadUvarint(r)
	if err != nil {
		return 0, 0, 0, err
	}
	number, wireType := protowire.DecodeTag(tag)
	if wireType != protowire.BytesType || length > 1<<40 {
		return 0, 0, 0, errNotKubernetes
	}
	return number, int64(length), int64(protowire.SizeVarint(tag) + protowire.SizeVarint(length)), nil
}

func readBytes(r io.Reader, buffer []byte, size int64) ([]byte, error) {
	if size > maxObjectSize {
		return nil, fmt.Errorf("an object of %d bytes is larger than any that Kubernetes stores", size)
	}
	buffer = slices.Grow(buffer[:0], int(size))[:size]
	_, err := io.ReadFull(r, buffer)
	return buffer, err
}

func decodeJSONList(q Query, dec *json.Decoder, visit func(snapshot.Object)) (meta metav1.ListMeta, err error) {
	if open, err := dec.Token(); err != nil || open != json.Delim('{') {
		return meta, errNotKubernetes
	}
	hasItems := false
	for dec.More() {
		key, err := dec.Token()
		switch {
		case err != nil:
		case key == "metadata":
			err = dec.Decode(&meta)
		case key == "items":
			hasItems, err = true, decodeJSONItems(q, dec, visit)
		default:
			err = dec.Decode(new(json.RawMessage))
		}
		if err != nil {
			return meta, err
		}
	}
	if _, err = dec.Token(); err == nil && !hasItems {
		err = errNotKubernetes
	}
	return meta, err
}

func decodeJSONItems(q Query, dec *json.Decoder, visit func(snapshot.Object)) error {
	if open, err := dec.Token(); err != nil || open == nil {
		return err
	}
	for dec.More() {
		obj := NewObject(q.Resource)
		if err := dec.Decode(obj); err != nil {
			return err
		}
		visit(obj)
	}
	_, err := dec.Token()
	return err
}
