package elect_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

func configMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

func errorOf[T any](_ T, err error) error { return err }

func TestGateOnAFollower(t *testing.T) {
	e := newElection(t)
	e.lead(spec{pod: "a", options: longTimings()})
	gated := e.follow(spec{pod: "b", options: longTimings()}).Gate(e.Config)
	client, ctx, dry := clientFor(t, gated), t.Context(), []string{metav1.DryRunAll}
	configMaps := client.CoreV1().ConfigMaps(e.Namespace)
	untyped := dynamic.NewForConfigOrDie(gated).Resource(corev1.SchemeGroupVersion.WithResource("configmaps")).Namespace(e.Namespace)
	raw := func(r *rest.Request, resource string) *rest.Request {
		return r.Namespace(e.Namespace).Resource(resource).Name("x").Param("dryRun", "All")
	}
	core := client.CoreV1().RESTClient()
	existing, err := e.Client.CoreV1().ConfigMaps(e.Namespace).Create(ctx, configMap("x"), metav1.CreateOptions{})
	check(t, err)

	for name, err := range map[string]error{
		"create":     errorOf(configMaps.Create(ctx, configMap("y"), metav1.CreateOptions{})),
		"update":     errorOf(configMaps.Update(ctx, existing, metav1.UpdateOptions{})),
		"patch":      errorOf(configMaps.Patch(ctx, "x", "application/merge-patch+json", []byte("{}"), metav1.PatchOptions{})),
		"delete":     configMaps.Delete(ctx, "x", metav1.DeleteOptions{}),
		"delete all": configMaps.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}),
		"delete whose body overrides its dry run": raw(core.Delete(), "configmaps").Body([]byte("{}")).Do(ctx).Error(),
		"dry run through a proxy":                 raw(core.Post(), "pods").SubResource("proxy").Do(ctx).Error(),
		"exec by its path":                        raw(core.Get(), "pods").SubResource("exec").Do(ctx).Error(),
		"attach by its path":                      raw(core.Get(), "pods").SubResource("attach").Do(ctx).Error(),
		"port-forward by its path":                raw(core.Post(), "pods").SubResource("portforward").Do(ctx).Error(),
		"SPDY":                                    raw(core.Get(), "services").SetHeader("X-Stream-Protocol-Version", "v4.channel.k8s.io").Do(ctx).Error(),
		"exec":                                    raw(core.Get(), "pods").SubResource("exec").SetHeader("Upgrade", "websocket").Do(ctx).Error(),
	} {
		if !errors.Is(err, elect.ErrNotLeader) {
			t.Errorf("%s was not refused: %v", name, err)
		}
	}

	access := authorizationv1.SubjectAccessReviewSpec{User: "u", ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: e.Namespace, Verb: "get"}}
	for name, err := range map[string]error{
		"get":                errorOf(configMaps.Get(ctx, "x", metav1.GetOptions{})),
		"dry create":         errorOf(configMaps.Create(ctx, configMap("y"), metav1.CreateOptions{DryRun: dry})),
		"dry delete":         configMaps.Delete(ctx, "x", metav1.DeleteOptions{DryRun: dry}),
		"dry untyped delete": untyped.Delete(ctx, "x", metav1.DeleteOptions{DryRun: dry}),
		"access review": errorOf(client.AuthorizationV1().SubjectAccessReviews().Create(ctx,
			&authorizationv1.SubjectAccessReview{Spec: access}, metav1.CreateOptions{})),
		"local access review": errorOf(client.AuthorizationV1().LocalSubjectAccessReviews(e.Namespace).Create(ctx,
			&authorizationv1.LocalSubjectAccessReview{Spec: access}, metav1.CreateOptions{})),
		"token review": errorOf(client.AuthenticationV1().TokenReviews().Create(ctx,
			&authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: "none"}}, metav1.CreateOptions{})),
	} {
		if err != nil {
			t.Errorf("%s failed: %v", name, err)
		}
	}
	check(t, errorOf(configMaps.Get(ctx, "x", metav1.GetOptions{})))

	other, err := elect.New(gated, elect.Options{Name: "other", Namespace: e.Namespace})
	check(t, err)
	limited, cancel := context.WithTimeout(ctx, labtest.Patience)
	defer cancel()
	elected := errors.New("elected")
	if err := other.Run(limited, func(context.Context) error { return elected }); !errors.Is(err, elected) {
		t.Errorf("an elector behind the gate: %v", err)
	}
}

// heldWrite starts a gated write, and returns once a proxy is holding it back.
func (e *election) heldWrite(ctx context.Context, r *replica) (release func(), result <-chan error) {
	arrived, done := make(chan struct{}), make(chan error, 1)
	released, release := context.WithCancel(e.t.Context())
	proxy := e.Proxy(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			close(arrived)
			<-released.Done()
			next.ServeHTTP(w, request)
		})
	})
	configMaps := clientFor(e.t, r.Gate(proxy.Config)).CoreV1().ConfigMaps(e.Namespace)
	go func() { done <- errorOf(configMaps.Create(ctx, configMap("x"), metav1.CreateOptions{})) }()
	receive(e.t, "the write", arrived)
	return release, done
}

func TestAWriteInFlightDelaysTheRelease(t *testing.T) {
	e := newElection(t)
	a := e.lead(spec{pod: "a", options: shortTimings()})
	release, result := e.heldWrite(t.Context(), a)
	a.terminate()
	e.awaitRenewals(time.Second)
	if holder := e.lease().Holder; holder != a.Identity() {
		t.Errorf("with a write in flight, the holder is %q", holder)
	}
	release()
	check(t, receive(t, "the write's result", result))
	a.stop(t)
	if holder := e.lease().Holder; holder != "" {
		t.Errorf("after the write, the holder is %q", holder)
	}
}

func TestAnAbandonedWriteDelaysTheRelease(t *testing.T) {
	e := newElection(t)
	options := longTimings()
	options.RetryPeriod = shortTimings().RetryPeriod
	a := e.lead(spec{pod: "a", options: options})
	ctx, abandon := context.WithCancel(t.Context())
	release, result := e.heldWrite(ctx, a)
	abandon()
	a.terminate()
	if err := receive(t, "the caller to return", result); !errors.Is(err, context.Canceled) {
		t.Errorf("the caller got %v", err)
	}
	e.awaitRenewals(time.Second)
	release()
	a.stop(t)
	check(t, errorOf(e.Client.CoreV1().ConfigMaps(e.Namespace).Get(t.Context(), "x", metav1.GetOptions{})))
}

func TestAnAbandonedWriteIsNotAwaitedForEver(t *testing.T) {
	e := newElection(t)
	options := shortTimings()
	options.DrainTimeout = time.Hour
	a := e.lead(spec{pod: "a", options: options})
	ctx, abandon := context.WithCancel(t.Context())
	e.heldWrite(ctx, a)
	abandon()
	a.stop(t)
	if holder := e.lease().Holder; holder != "" {
		t.Errorf("the holder is %q", holder)
	}
}

func TestAWriteInFlightIsCancelledByALoss(t *testing.T) {
	e := newElection(t)
	_, result := e.heldWrite(t.Context(), e.lead(spec{pod: "a", options: longTimings()}))
	e.editRecord(func(r *lock.Record) { r.Holder = "other" })
	if err := receive(t, "the write's result", result); err == nil {
		t.Error("the write succeeded")
	}
}

func TestFollowersWaitForWhatTheLeaderMakes(t *testing.T) {
	e := newElection(t)
	ctx, cancel := context.WithTimeout(t.Context(), labtest.Patience)
	defer cancel()
	a := e.lead(spec{pod: "a", options: shortTimings()})
	b := e.follow(spec{pod: "b", options: shortTimings()})

	var looks, creations atomic.Int32
	results := make(chan error, 2)
	ensure := func(r *replica) {
		configMaps := clientFor(t, r.Gate(e.Config)).CoreV1().ConfigMaps(e.Namespace)
		go func() {
			results <- r.Ensure(ctx, func(ctx context.Context) (bool, error) {
				defer looks.Add(1)
				_, err := configMaps.Get(ctx, "certificate", metav1.GetOptions{})
				if apierrors.IsNotFound(err) {
					return false, nil
				}
				return err == nil, err
			}, func(ctx context.Context) error {
				creations.Add(1)
				return errorOf(configMaps.Create(ctx, configMap("certificate"), metav1.CreateOptions{}))
			})
		}()
	}
	ensure(b)
	until(t, "the follower has looked twice", func() bool { return looks.Load() >= 2 })
	ensure(a)
	check(t, errors.Join(<-results, <-results))
	if creations.Load() != 1 || b.Leading() {
		t.Errorf("%d creations; the follower leads: %t", creations.Load(), b.Leading())
	}
}

// Recorders retry every error but the server's own.
func TestAFollowersEventIsRefusedForGood(t *testing.T) {
	e := newElection(t)
	e.lead(spec{pod: "a", options: longTimings()})
	client := clientFor(t, e.follow(spec{pod: "b", options: longTimings()}).Gate(e.Config))
	meta, core, events := metav1.ObjectMeta{Name: "x"}, client.CoreV1().Events(e.Namespace), client.EventsV1().Events(e.Namespace)
	for name, err := range map[string]error{
		"core create":   errorOf(core.Create(t.Context(), &corev1.Event{ObjectMeta: meta}, metav1.CreateOptions{})),
		"core patch":    errorOf(core.Patch(t.Context(), "x", "application/merge-patch+json", []byte("{}"), metav1.PatchOptions{})),
		"events create": errorOf(events.Create(t.Context(), &eventsv1.Event{ObjectMeta: meta}, metav1.CreateOptions{})),
		"events patch":  errorOf(events.Patch(t.Context(), "x", "application/merge-patch+json", []byte("{}"), metav1.PatchOptions{})),
	} {
		//nolint:errorlint // Recorders do not unwrap either.
		if _, final := err.(*apierrors.StatusError); !final || !strings.Contains(err.Error(), elect.ErrNotLeader.Error()) {
			t.Errorf("%s: got %T: %v", name, err, err)
		}
	}
}
