package read_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

func through(t *testing.T, env *labtest.Env, faults ...lab.Fault) (*lab.Proxy, clitest.Plugin) {
	proxy := env.Proxy(faults...)
	return proxy, clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(proxy.Config)}
}

func hasParam(name string) lab.Match {
	return func(r *http.Request) bool { return r.URL.Query().Has(name) }
}

func acceptsProtobuf(r *http.Request) bool {
	return strings.Contains(r.Header.Get("Accept"), "protobuf")
}

func plainJSON(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Accept", "application/json")
		next.ServeHTTP(w, r)
	})
}

// cutShort ends an answer after its first bytes.
func cutShort(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		whole := httptest.NewRecorder()
		next.ServeHTTP(whole, r)
		w.Header().Set("Content-Type", whole.Header().Get("Content-Type"))
		_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()/2])
	})
}

func TestListOutlastsASickServer(t *testing.T) {
	leases := lab.Reads("leases")
	for name, fault := range map[string]lab.Fault{
		"throttled":         lab.When(leases, lab.Times(2, lab.Status(http.StatusTooManyRequests, time.Second))),
		"failing":           lab.When(leases, lab.Times(2, lab.Status(http.StatusInternalServerError, 0))),
		"an expired page":   lab.When(hasParam("continue"), lab.Status(http.StatusGone, 0)),
		"a slow list":       lab.When(leases, lab.Times(1, lab.Delay(8*time.Second))),
		"a slow answer":     lab.When(leases, lab.Times(1, lab.DelayAnswer(8*time.Second))),
		"a list cut short":  lab.When(leases, lab.Times(1, cutShort)),
		"protobuf refused":  lab.When(acceptsProtobuf, lab.Status(http.StatusNotAcceptable, 0)),
		"protobuf ignored":  plainJSON,
		"no Date in answer": lab.DropDate(),
	} {
		t.Run(name, func(t *testing.T) {
			env, _ := setUp(t)
			var rows []string
			for lock, kind := range map[string]lab.LockKind{"a": lab.Lease, "b": lab.Lease, "c": lab.ConfigMap} {
				rows = append(rows, fmt.Sprintf(`^%s +\w+ +%s .* Held$`, lock, env.Leader(env.Fleet(lab.FleetOptions{Lock: lock, Kind: kind, Replicas: 1})).Name))
			}
			_, plugin := through(t, env, fault)
			c := plugin.Run("ls", "--chunk-size=1").Exits(0).Says(rows...)
			if strings.Contains(name, "Date") {
				c.Says("no Date header.*this machine's clock")
			} else if c.NeverSays("Warning"); strings.HasPrefix(name, "protobuf") {
				plugin.Start("watch", "--renewals").Await("a +Renewed", "c +Renewed").NeverSays("Blind")
			}
		})
	}
}

func TestListOnAServerWithoutLeases(t *testing.T) {
	env, _ := setUp(t)
	env.Leader(env.Fleet(lab.FleetOptions{Lock: "cart", Kind: lab.ConfigMap, Replicas: 1}))
	_, plugin := through(t, env, lab.When(func(r *http.Request) bool { return strings.Contains(r.URL.Path, "coordination") }, lab.Status(http.StatusNotFound, 0)))
	plugin.Run("ls").Exits(0).Says("^cart +ConfigMap .* Held$", "cannot read leases .*404")
	plugin.Start("watch", "--renewals").Await("cart +Renewed").NeverSays("Blind")
}

func TestBadNewsFromTheCacheIsNotAVerdict(t *testing.T) {
	env, _ := setUp(t)
	putLease(t, env, "cart", "")
	_, plugin := through(t, env, lab.When(func(r *http.Request) bool { return lab.Reads("leases")(r) && !r.URL.Query().Has("resourceVersion") }, lab.Status(http.StatusInternalServerError, 0)))
	eventually(t, plugin, []string{"ls", "-A"}, "^"+env.Namespace+" +cart .* Unknown$", env.Namespace+"/cart: .*cache shows it as Released")
}

func TestAServerThatCannotBeUsedGivesOneMessage(t *testing.T) {
	for name, test := range map[string]struct {
		spoil func(*lab.Proxy, *rest.Config)
		want  string
	}{
		"stopped":      {func(p *lab.Proxy, _ *rest.Config) { p.Stop() }, "cannot reach the server .*refused"},
		"silent":       {func(p *lab.Proxy, _ *rest.Config) { p.Silence() }, "did not answer in time"},
		"hanging":      {func(p *lab.Proxy, _ *rest.Config) { p.Inject(lab.Hang()) }, "did not answer in time"},
		"failing":      {func(p *lab.Proxy, _ *rest.Config) { p.Inject(lab.Status(http.StatusBadGateway, 0)) }, "cannot (list|get) leases"},
		"a wrong path": {func(_ *lab.Proxy, c *rest.Config) { c.Host += "/wrong" }, "answers 404 Not Found.*check the server's URL"},
		"only 404":     {func(p *lab.Proxy, _ *rest.Config) { p.Inject(lab.Status(http.StatusNotFound, 0)) }, "answers 404 Not Found"},
		"an old token": {func(_ *lab.Proxy, c *rest.Config) { c.BearerToken = "expired-secret" }, "must be logged in.*may have expired"},
	} {
		for _, args := range []string{"ls", "watch", "yield cart --yes", "doctor -A"} {
			t.Run(name+" "+args, func(t *testing.T) {
				env, _ := setUp(t)
				proxy := env.Proxy()
				config := rest.CopyConfig(proxy.Config)
				test.spoil(proxy, config)
				c := clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(config)}.Run(strings.Fields(args)...).Exits(1).Says("^error: .*" + test.want).NeverSays("expired-secret")
				if strings.Count(c.Stderr(), "\n")-strings.Count(c.Stderr(), "Waiting for ") != 1 || c.Stdout() != "" {
					t.Errorf("more than one line: %s", c)
				}
			})
		}
	}
}

// TestWatchKnowsWhenItIsBlind hides a handover from the watch, and keeps it blind
// for longer than a term.
func TestWatchKnowsWhenItIsBlind(t *testing.T) {
	failing := func(code int) func(*lab.Proxy) func() {
		return func(p *lab.Proxy) func() {
			defer p.CutConnections()
			return p.Inject(lab.Status(code, 0))
		}
	}
	for name, blind := range map[string]func(*lab.Proxy) (heal func()){
		"silence":             (*lab.Proxy).Silence,
		"errors":              failing(http.StatusServiceUnavailable),
		"expired credentials": failing(http.StatusUnauthorized),
		"410":                 failing(http.StatusGone),
	} {
		t.Run(name, func(t *testing.T) {
			env, _ := setUp(t)
			env.Leader(env.Fleet(lab.FleetOptions{Lock: "steady", Replicas: 1}))
			fleet := env.Fleet(lab.FleetOptions{Lock: "cart", RestartDelay: time.Hour})
			first := env.Leader(fleet)
			proxy, plugin := through(t, env)
			watch := plugin.Start("watch").Await("steady +Held")

			heal := blind(proxy)
			first.Kill()
			second := env.Successor(fleet, first)
			watch.Await("Blind +cannot read from")
			heal()
			watch.Await(`Sighted`, `cart +Elected +`+second.Name+` .*while not watching`).NeverSays("Expired", "steady +[^H ]")
		})
	}
}

func TestWatchNoticesAWatchThatDeliversNothing(t *testing.T) {
	env, _ := setUp(t)
	env.Leader(env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 1}))
	_, plugin := through(t, env, lab.When(lab.Watches("leases"), lab.Times(1, func(http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		})
	})))
	plugin.Start("watch", "--renewals").Await(`(?s)Blind.*no longer delivers.*Sighted.*Renewed.*Renewed`).NeverSays("Expired")
}

func TestWatchStartsOverAfterAnErrorInTheStream(t *testing.T) {
	env, _ := setUp(t)
	putLease(t, env, "cart", "a")
	_, plugin := through(t, env, lab.When(lab.Watches("leases"), lab.Times(1, func(http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintln(w, `{"type":"ERROR","object":{"kind":"Status","apiVersion":"v1","status":"Failure","message":"too old resource version","reason":"Expired","code":410}}`)
		})
	})))
	watch := plugin.Start("watch").Await("Blind .*too old resource version", "Sighted")
	putLease(t, env, "later", "b")
	watch.Await("later +Elected")
}

func TestWatchOutlastsARestart(t *testing.T) {
	t.Parallel()
	env := labtest.Private(t, lab.Options{})
	putLease(t, env, "cart", "a")
	watch := clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(env.Config)}.Start("watch").Await("cart +Held")
	env.StopAPIServer()
	watch.Await("Blind")
	if err := env.StartAPIServer(t.Context()); err != nil {
		t.Fatal(err)
	}
	putLease(t, env, "later", "b")
	watch.Await("Sighted", "later +Elected").NeverSays("Deleted", "Expired")
}

func TestTheProcessEndsWhenItShould(t *testing.T) {
	env, plugin := setUp(t)
	plugin.Binary = must(lab.BuildPlugin(t.Context(), t.TempDir()))
	env.Leader(env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 1}))

	ctx, cancel := context.WithTimeout(t.Context(), labtest.Patience)
	defer cancel()
	piped := exec.CommandContext(ctx, plugin.Binary, "watch", "--renewals", "--kubeconfig", plugin.Kubeconfig)
	var stderr strings.Builder
	out := must(piped.StdoutPipe())
	if piped.Stderr = &stderr; piped.Start() != nil {
		t.Fatal("cannot start")
	}
	must(out.Read(make([]byte, 1)))
	_ = out.Close()
	if _ = piped.Wait(); ctx.Err() != nil || stderr.Len() > 0 {
		t.Errorf("after its pipe was closed: %v, %q", ctx.Err(), stderr.String())
	}

	// With a timeout of an hour, only the interrupt can end these.
	proxy := env.Proxy(lab.Hang())
	plugin.Kubeconfig = env.KubeconfigFor(proxy.Config)
	for _, args := range []string{"ls", "describe cart", "yield cart --yes", "wait cart", "doctor"} {
		before := proxy.Traffic().Requests
		c := plugin.Start(append(strings.Fields(args), "--request-timeout=1h")...)
		labtest.Eventually(t, func(context.Context) error {
			if proxy.Traffic().Requests == before {
				return fmt.Errorf("no request yet: %s", c)
			}
			return nil
		})
		c.Interrupt().Exits(1).Says("^error: interrupted$")
	}
}
