package lab

import (
	"context"
	"encoding/json"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// legacyRecord is the annotation's value. client-go's own type has since gained
// fields that no legacy lock ever wrote.
type legacyRecord struct {
	HolderIdentity       string      `json:"holderIdentity"`
	LeaseDurationSeconds int         `json:"leaseDurationSeconds"`
	AcquireTime          metav1.Time `json:"acquireTime"`
	RenewTime            metav1.Time `json:"renewTime"`
	LeaderTransitions    int         `json:"leaderTransitions"`
}

type legacyObject interface {
	metav1.Object
	runtime.Object
}

type legacyClient[T legacyObject] interface {
	Get(context.Context, string, metav1.GetOptions) (T, error)
	Create(context.Context, T, metav1.CreateOptions) (T, error)
	Update(context.Context, T, metav1.UpdateOptions) (T, error)
}

// legacyLock keeps the record in an annotation, with the same requests as the
// ConfigMap and Endpoints locks that client-go has dropped.
type legacyLock[T legacyObject] struct {
	client legacyClient[T]
	config resourcelock.ResourceLockConfig
	blank  T // has only a namespace and a name
	latest T // as last read or written; blank before that
}

func newConfigMapLock(client kubernetes.Interface, meta metav1.ObjectMeta, config resourcelock.ResourceLockConfig) resourcelock.Interface {
	return newLegacyLock(client.CoreV1().ConfigMaps(meta.Namespace), &corev1.ConfigMap{ObjectMeta: meta}, config)
}

func newEndpointsLock(client kubernetes.Interface, meta metav1.ObjectMeta, config resourcelock.ResourceLockConfig) resourcelock.Interface {
	//nolint:staticcheck // Endpoints are deprecated, and old electors use them all the same.
	return newLegacyLock(client.CoreV1().Endpoints(meta.Namespace), &corev1.Endpoints{ObjectMeta: meta}, config)
}

func newLegacyLock[T legacyObject](client legacyClient[T], blank T, config resourcelock.ResourceLockConfig) *legacyLock[T] {
	return &legacyLock[T]{client: client, config: config, blank: blank, latest: blank}
}

func (l *legacyLock[T]) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	object, err := l.client.Get(ctx, l.blank.GetName(), metav1.GetOptions{})
	if err != nil {
		return nil, nil, err
	}
	l.latest = object
	var record resourcelock.LeaderElectionRecord
	raw, found := object.GetAnnotations()[resourcelock.LeaderElectionRecordAnnotationKey]
	if found {
		if err := json.Unmarshal([]byte(raw), &record); err != nil {
			return nil, nil, err
		}
	}
	return &record, []byte(raw), nil
}

func (l *legacyLock[T]) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(l.blank, record, func(object T) (T, error) { return l.client.Create(ctx, object, metav1.CreateOptions{}) })
}

func (l *legacyLock[T]) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	if l.latest.GetResourceVersion() == "" {
		return errors.New("the lock must be read or created before it is updated")
	}
	return l.write(l.latest, record, func(object T) (T, error) { return l.client.Update(ctx, object, metav1.UpdateOptions{}) })
}

// write sends a copy of base that carries the record.
func (l *legacyLock[T]) write(base T, record resourcelock.LeaderElectionRecord, send func(T) (T, error)) error {
	raw, err := json.Marshal(legacyRecord{
		HolderIdentity:       record.HolderIdentity,
		LeaseDurationSeconds: record.LeaseDurationSeconds,
		AcquireTime:          record.AcquireTime,
		RenewTime:            record.RenewTime,
		LeaderTransitions:    record.LeaderTransitions,
	})
	if err != nil {
		return err
	}
	object := base.DeepCopyObject().(T)
	annotations := object.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[resourcelock.LeaderElectionRecordAnnotationKey] = string(raw)
	object.SetAnnotations(annotations)
	if object, err = send(object); err != nil {
		return err
	}
	l.latest = object
	return nil
}

func (l *legacyLock[T]) RecordEvent(what string) {
	if l.config.EventRecorder != nil {
		l.config.EventRecorder.Eventf(l.latest, corev1.EventTypeNormal, "LeaderElection", "%s %s", l.config.Identity, what)
	}
}

func (l *legacyLock[T]) Identity() string { return l.config.Identity }

func (l *legacyLock[T]) Describe() string { return l.blank.GetNamespace() + "/" + l.blank.GetName() }
