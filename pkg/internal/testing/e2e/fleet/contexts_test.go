package fleet_test

import (
	"context"
	"net/http"
	"path/filepath"
	"slices"
	"testing"
	"time"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

const eks = "arn:aws:eks:eu-west-1:1:cluster/prod-b"

func TestContextsAreReadSideBySide(t *testing.T) {
	t.Parallel()
	a, b := suite.Env(t), labtest.Private(t, lab.Options{})
	cart, mail := a.Leader(a.Fleet(steady("cart"))), b.Leader(b.Fleet(steady("mail")))
	k := newKubeconfig(t)
	k.add("prod-a", a.Config, a.Namespace)
	k.add("prod-a-again", a.Config, a.Namespace)
	k.add(eks, b.Config, b.Namespace)
	plugin := k.plugin()

	plugin.Run("ls", "--all-contexts").Exits(0).
		Says("^CONTEXT +NAMESPACE +NAME", "^prod-a +"+a.Namespace+" +cart .*"+cart.Name, "^"+eks+" +"+b.Namespace+" +mail .*"+mail.Name, "prod-a-again has the same server and user as prod-a").
		NeverSays("^prod-a-again ")
	plugin.Run("ls", "--contexts", "arn*prod-?").Exits(0).Says("^CONTEXT +NAME", "mail").NeverSays("cart")
	plugin.Run("ls", "--contexts", "prod-a,test-*").Exits(1).Says(`no context matches "test-\*"`)
	plugin.Run("ls", "--all-contexts", "--token=secret").Exits(1).Says("--token cannot be used").NeverSays("secret")
	plugin.Run("ls", "cart", "--all-contexts").Exits(0).Says(cart.Name, eks+`: Warning: election "cart" not found`)
	plugin.Run("ls", "nothing", "--all-contexts").Exits(1)
	plugin.Run("ls", "--all-contexts", "--node", cart.Node, "-o", "name").Exits(0).Says("^prod-a lease.coordination.k8s.io/cart$")
	for _, command := range []string{"yield", "prune"} {
		plugin.Run(command, "cart", "--all-contexts").Exits(1).Says("unknown flag")
	}

	list := clitest.JSON[report.List[report.Election]](plugin.Run("ls", "--all-contexts", "-o", "json").Exits(0))
	if len(list.Items) != 2 || list.Items[0].Context != eks || list.Items[1].Context != "prod-a" {
		t.Errorf("got %+v", list)
	}
	plugin.Run("ls", "--context", "prod-a", "-o", "json").Exits(0).NeverSays(`"context"`)
}

func TestAWorkingContextIsNoDuplicateOfABrokenOne(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	env.Leader(env.Fleet(steady("cart")))
	k := newKubeconfig(t)
	for _, name := range []string{"a-without-ca", "b-with-a-lost-ca", "c-insecure", "d"} {
		k.add(name, env.Config, env.Namespace)
	}
	for name, cluster := range k.config.Clusters {
		if name != "d" {
			cluster.CertificateAuthorityData, cluster.InsecureSkipTLSVerify = nil, name == "c-insecure"
		}
	}
	k.config.Clusters["b-with-a-lost-ca"].CertificateAuthority = filepath.Join(t.TempDir(), "ca.crt")
	k.plugin().Run("ls", "--all-contexts").Exits(1).Says("context a-without-ca: cannot trust", "context b-with-a-lost-ca: ", "^c-insecure +cart", "^d +cart").NeverSays("not read again")
}

func TestGlobalFlagsApplyToEachContext(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	env.Leader(env.Fleet(steady("cart")))
	onlyAsAudit := func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			h := r.Header
			if h.Get("Impersonate-User") != "audit" || h.Get("Impersonate-Uid") != "7" || h.Get("Impersonate-Extra-Reason") != "a=b" || h.Get("Accept-Encoding") != "" {
				t.Errorf("%s lacks what the flags ask for", r.URL)
			}
			next.ServeHTTP(w, r)
		})
	}
	k := newKubeconfig(t)
	k.add("a", env.Proxy(onlyAsAudit).Config, "elsewhere")
	k.add("b", env.Proxy(onlyAsAudit).Config, "")
	k.config.Clusters["b"].CertificateAuthorityData = nil
	k.plugin().Run("ls", "--all-contexts", "-n", env.Namespace, "--insecure-skip-tls-verify", "--disable-compression",
		"--as=audit", "--as-uid=7", "--as-group=system:masters", "--as-user-extra=reason=a=b").Exits(0).Says("^a +cart", "^b +cart")
}

func TestEachContextHasItsOwnClock(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	env.Leader(env.Fleet(steady("cart")))
	k := newKubeconfig(t)
	k.add("right", env.Config, env.Namespace)
	k.add("ahead", env.Proxy(lab.ShiftDate(time.Hour)).Config, env.Namespace)
	k.plugin().Run("ls", "--all-contexts").Exits(0).Says("^right .*Held$", "^ahead .*Expired$", "kubectl leader doctor .*--context ahead")
}

func TestFailedContextsDoNotHideTheOthers(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	leader := env.Leader(env.Fleet(steady("cart")))
	down, k := env.Proxy(), newKubeconfig(t)
	down.Stop()
	k.add("up", env.Config, env.Namespace)
	k.add("down", down.Config, env.Namespace)
	k.add("slow", env.Proxy(lab.Hang()).Config, env.Namespace)
	k.add("expired", env.Config, env.Namespace).Token = "expired"
	k.config.Contexts["broken"] = &clientcmdapi.Context{Cluster: "missing"}
	plugin := k.plugin()
	run := func(args ...string) *clitest.Command {
		return plugin.Run(append(args, "--all-contexts", "--request-timeout=5s")...)
	}

	named := []string{"^error: context down: cannot reach", "^error: context slow: .*did not answer", "^error: context expired: you must be logged in", "^error: context broken: "}
	run("ls").Exits(1).Says(named...).Says("^up .*" + leader.Name)
	var unread []string
	for _, entry := range clitest.JSON[report.List[report.Finding]](run("doctor", "-o", "json").Exits(1).Says(named...)).NotChecked {
		unread = append(unread, entry.Context)
	}
	if want := []string{"broken", "down", "expired", "slow"}; !slices.Equal(unread, want) {
		t.Errorf("not checked: %q, want %q", unread, want)
	}

	env.Fleet(lab.FleetOptions{Lock: "cart", Workload: "cart-old", Kind: lab.ConfigMap, Replicas: 1})
	labtest.Eventually(t, func(context.Context) error { return plugin.Run("ls", "--context=up").Match("SplitBrain") })
	run("doctor").Exits(2).Says(named...).Says("^CONTEXT up\nERROR split-brain", "kubectl leader yield .*--context up")
}

func TestWatchKeepsContextsApart(t *testing.T) {
	t.Parallel()
	env, other := suite.Env(t), labtest.Private(t, lab.Options{})
	if err := other.EnsureNamespace(t.Context(), env.Namespace); err != nil {
		t.Fatal(err)
	}
	fleet := env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 2, ReleaseOnCancel: true, RestartDelay: time.Minute})
	options := steady("cart")
	options.Namespace = env.Namespace
	first, far := env.Leader(fleet), other.Leader(other.Fleet(options))
	late, k := env.Proxy(), newKubeconfig(t)
	mend := late.Inject(lab.Status(http.StatusUnauthorized, 0))
	k.add("a", env.Config, env.Namespace)
	k.add("b", other.Config, env.Namespace)
	k.add("late", late.Config, env.Namespace)
	plugin, recording := k.plugin(), filepath.Join(t.TempDir(), "recording")

	watch := plugin.Start("watch", "--all-contexts", "--record", recording).Await("^a +.*"+first.Name, "^b +.*"+far.Name, "^error: context late: ")
	first.Terminate()
	second := env.Successor(fleet, first)
	mend()
	watch.Await("^a +.*Elected.*"+second.Name, "^late +.*"+second.Name).Interrupt().Exits(1)

	plugin.Run("timeline", recording, "--width=120").Exits(0).Says(`^a: \S+/cart +1 `, `^b: \S+/cart +0 `, "of context\\s+late")
	plugin.Run("timeline", recording, "-o", "json").Exits(0).Says(`"context":"a".*"type":"Elected"`, `"notChecked":\[{"context":"late"`).NeverSays(`"metadata":{[^}]*},"time"`)
}
