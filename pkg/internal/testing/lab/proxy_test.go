package lab_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

// briefly is how long a test waits to see that nothing happens.
const briefly = 300 * time.Millisecond

func createConfigMap(ctx context.Context, t *testing.T, env *labtest.Env, config *rest.Config, name string) error {
	t.Helper()
	object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}
	_, err := clientFor(t, config).CoreV1().ConfigMaps(env.Namespace).Create(ctx, object, metav1.CreateOptions{})
	return err
}

// headerThrough returns the header of an answer that came through the proxy.
func headerThrough(t *testing.T, proxy *lab.Proxy) http.Header {
	t.Helper()
	client, err := rest.HTTPClientFor(proxy.Config)
	check(t, err)
	response, err := client.Get(proxy.Config.Host + "/version")
	check(t, err)
	defer response.Body.Close()
	return response.Header
}

func TestProxyPassesCredentialsOnAndCounts(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	proxy := env.Proxy()
	admin, err := clientcmd.BuildConfigFromFlags("", proxy.Kubeconfig)
	check(t, err)

	check(t, createConfigMap(t.Context(), t, env, admin, "a"))
	if err := createConfigMap(t.Context(), t, env, proxy.Route(env.User().Config), "b"); !apierrors.IsForbidden(err) {
		t.Errorf("create without rights: %v, want Forbidden", err)
	}

	if traffic := proxy.Traffic(); traffic.Requests != 2 || traffic.BytesFromClients == 0 || traffic.BytesToClients == 0 {
		t.Errorf("traffic = %+v, want 2 requests and their bytes", traffic)
	}
}

func TestWatchThroughProxy(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	proxy := env.Proxy(lab.DropDate()) // a fault that wraps the answer must not buffer it
	watcher, err := clientFor(t, proxy.Config).CoreV1().ConfigMaps(env.Namespace).Watch(t.Context(), metav1.ListOptions{ResourceVersion: "0"})
	check(t, err)
	defer watcher.Stop()
	added := func(within time.Duration) bool {
		select {
		case event := <-watcher.ResultChan():
			return event.Type == watch.Added
		case <-time.After(within):
			return false
		}
	}

	check(t, createConfigMap(t.Context(), t, env, env.Config, "a"))
	if !added(labtest.Patience) {
		t.Fatal("the watch does not stream")
	}

	resume := proxy.Silence()
	check(t, createConfigMap(t.Context(), t, env, env.Config, "b"))
	if added(briefly) {
		t.Fatal("an event passed a silent proxy")
	}
	resume()
	if !added(labtest.Patience) {
		t.Fatal("the event that was held back is lost")
	}

	proxy.CutConnections()
	labtest.Eventually(t, func(context.Context) error {
		select {
		case _, open := <-watcher.ResultChan():
			if !open {
				return nil
			}
		default:
		}
		return errors.New("the watch is open")
	})
	check(t, createConfigMap(t.Context(), t, env, proxy.Config, "c"))
}

func TestFailedWrite(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		fault     lab.Fault
		timeout   time.Duration
		failure   func(error) bool
		committed bool
	}{
		"Status":     {lab.Status(http.StatusServiceUnavailable, 0), labtest.Patience, apierrors.IsServiceUnavailable, false},
		"Status 410": {lab.Status(http.StatusGone, 0), labtest.Patience, apierrors.IsResourceExpired, false},
		"DropAnswer": {lab.DropAnswer(), labtest.Patience, func(err error) bool { return err != nil }, true},
		"Hang":       {lab.Hang(), briefly, func(err error) bool { return errors.Is(err, context.DeadlineExceeded) }, false},
		"Delay":      {lab.Delay(time.Hour), briefly, func(err error) bool { return errors.Is(err, context.DeadlineExceeded) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			env := suite.Env(t)
			proxy := env.Proxy()
			remove := proxy.Inject(lab.When(lab.Writes("configmaps"), test.fault))
			ctx, cancel := context.WithTimeout(t.Context(), test.timeout)
			defer cancel()

			if err := createConfigMap(ctx, t, env, proxy.Config, "a"); !test.failure(err) {
				t.Errorf("unexpected outcome: %v", err)
			}
			_, err := clientFor(t, proxy.Config).CoreV1().ConfigMaps(env.Namespace).Get(t.Context(), "a", metav1.GetOptions{})
			if (err == nil) != test.committed {
				t.Errorf("get afterwards: %v, want committed = %t", err, test.committed)
			}
			remove()
			check(t, createConfigMap(t.Context(), t, env, proxy.Config, "b"))
		})
	}
}

func TestSlowWrite(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]lab.Fault{
		"Delay":       lab.Delay(time.Second),
		"DelayAnswer": lab.DelayAnswer(time.Second),
		"Retry-After": lab.Times(1, lab.Status(http.StatusTooManyRequests, time.Second)),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			env := suite.Env(t)
			proxy := env.Proxy(fault)
			start := time.Now()
			check(t, createConfigMap(t.Context(), t, env, proxy.Config, "a"))
			if took := time.Since(start); took < time.Second {
				t.Errorf("took %s, want at least 1s", took)
			}
		})
	}
}

func TestDateFaults(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	if date := headerThrough(t, env.Proxy(lab.DropDate())).Get("Date"); date != "" {
		t.Errorf("Date = %s, want none", date)
	}
	date, err := http.ParseTime(headerThrough(t, env.Proxy(lab.ShiftDate(time.Hour))).Get("Date"))
	check(t, err)
	if ahead := time.Until(date); ahead > time.Hour || ahead < time.Hour-labtest.Patience {
		t.Errorf("Date is %s ahead, want an hour", ahead)
	}
}

func TestMatches(t *testing.T) {
	t.Parallel()
	const leases = "/apis/coordination.k8s.io/v1/namespaces/shop/leases"
	for _, test := range []struct {
		match          lab.Match
		method, target string
		want           bool
	}{
		{lab.Reads("leases"), http.MethodGet, leases + "/cart", true},
		{lab.Reads("leases"), http.MethodGet, "/apis/coordination.k8s.io/v1/leases", true},
		{lab.Reads("leases"), http.MethodGet, leases + "?watch=true", false},
		{lab.Reads("leases"), http.MethodGet, "/api/v1/namespaces/leases/configmaps/leases", false},
		{lab.Reads("leases"), http.MethodGet, "/", false},
		{lab.Reads("namespaces"), http.MethodGet, "/api/v1/namespaces/shop", true},
		{lab.Watches("leases"), http.MethodGet, leases + "?watch=1", true},
		{lab.Writes("leases"), http.MethodPatch, leases + "/cart", true},
		{lab.Writes("leases"), http.MethodGet, leases, false},
	} {
		if got := test.match(httptest.NewRequest(test.method, test.target, nil)); got != test.want {
			t.Errorf("%s %s: match = %t, want %t", test.method, test.target, got, test.want)
		}
	}
}
