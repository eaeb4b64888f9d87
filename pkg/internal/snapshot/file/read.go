// Package file reads dumps of a cluster into a snapshot.
package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Input says what to read.
type Input struct {
	Paths     []string
	Recursive bool
	Stdin     io.Reader
	At        time.Time
}

// Dump is what was read.
type Dump struct {
	Snapshot *snapshot.Snapshot
	Warnings []string
}

// Read reads the input.
func Read(_ context.Context, in Input) (*Dump, error) {
	snap := snapshot.New()
	for _, path := range in.Paths {
		r := in.Stdin
		if path != "-" {
			f, err := os.Open(path)
			if err != nil {
				return nil, err
			}
			defer f.Close()
			r = f
		}
		add := func(o runtime.Object) error {
			u := o.(*unstructured.Unstructured)
			resource := snapshot.ResourceOf(u.GetKind())
			if resource == "" {
				return nil
			}
			obj, err := scheme.Scheme.New(resource.GroupVersionKind())
			if err != nil {
				return err
			}
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, obj); err != nil {
				return err
			}
			snap.Cover(resource, "")
			snap.Add(obj.(snapshot.Object), snapshot.Origin{})
			return nil
		}
		for dec := yaml.NewYAMLOrJSONDecoder(r, 4096); ; {
			u := &unstructured.Unstructured{}
			err := dec.Decode(&u.Object)
			if errors.Is(err, io.EOF) {
				break
			}
			if err == nil && u.IsList() {
				err = u.EachListItem(add)
			} else if err == nil {
				err = add(u)
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
		}
	}
	snap.Now, snap.Clock = in.At, snapshot.GivenClock
	if in.At.IsZero() {
		snap.Clock = snapshot.RenewalClock
		for _, r := range snap.Locks {
			if t := r.Locks[0].RenewTime; t.After(snap.Now) {
				snap.Now = t
			}
		}
	}
	for key, r := range snap.Locks {
		r.At = snap.Now
		snap.Locks[key] = r
	}
	return &Dump{Snapshot: snap}, nil
}
