package elect_test

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/ktesting"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
)

func TestInvalidOptionsAreNamed(t *testing.T) {
	t.Parallel()
	const s = time.Second
	for _, tc := range []struct {
		option  string
		options elect.Options
	}{
		{"Name", elect.Options{}},
		{"Name", elect.Options{Name: "a/b"}},
		{"Namespace", elect.Options{Name: "a", Namespace: "A"}},
		{"Pod", elect.Options{Name: "a", Pod: "\xff"}},
		{"Lock", elect.Options{Name: "a", Lock: "lease"}},
		{"LeaseDuration", elect.Options{Name: "a", LeaseDuration: -s}},
		{"LeaseDuration", elect.Options{Name: "a", LeaseDuration: 15*s + s/2}},
		{"RenewDeadline", elect.Options{Name: "a", RenewDeadline: 14 * s}},
		{"RenewDeadline", elect.Options{Name: "a", LeaseDuration: 10 * s}},
		{"RenewDeadline", elect.Options{Name: "a", RenewDeadline: -s}},
		{"RetryPeriod", elect.Options{Name: "a", RetryPeriod: 6 * s}},
		{"RetryPeriod", elect.Options{Name: "a", RetryPeriod: -s}},
		{"HandoverTimeout", elect.Options{Name: "a", HandoverTimeout: -s}},
		{"LockLabels", elect.Options{Name: "a", LockLabels: map[string]string{"a": "b c"}}},
		{"LabelPod", elect.Options{Name: strings.Repeat("a", 64), LabelPod: true}},
		{"DrainTimeout", elect.Options{Name: "a", DrainTimeout: -s}},
	} {
		if _, err := elect.New(&rest.Config{}, tc.options); err == nil || !strings.Contains(err.Error(), "option "+tc.option+" is") {
			t.Errorf("%+v: got %v, want an error about %s", tc.options, err, tc.option)
		}
	}
	for option, options := range map[string]elect.ForLifeOptions{
		"Name": {}, "MinBackoff": {Name: "a", MinBackoff: -s}, "MaxBackoff": {Name: "a", MaxBackoff: s / 2},
	} {
		if _, err := elect.Become(t.Context(), nil, options); err == nil || !strings.Contains(err.Error(), "option "+option+" is") {
			t.Errorf("%+v: got %v, want an error about %s", options, err, option)
		}
	}
	if _, err := elect.New(nil, elect.Options{Name: "a", Namespace: "a"}); err == nil {
		t.Error("an election without a config was accepted")
	}
}

func TestTheEnvironmentNamesTheReplica(t *testing.T) {
	t.Setenv("POD_NAME", "cart-0")
	t.Setenv("POD_NAMESPACE", "shop")
	resource, err := elect.NewResourceLock(&rest.Config{}, elect.Options{Name: "cart"})
	check(t, err)
	if !strings.HasPrefix(resource.Identity(), "cart-0_") || resource.Describe() != "shop/cart" {
		t.Errorf("identity %q, lock %q", resource.Identity(), resource.Describe())
	}
}

func TestWithTheElectionOffTheWorkJustRuns(t *testing.T) {
	t.Parallel()
	elector, err := elect.New(nil, elect.Options{Name: "cart", Namespace: "shop", Disabled: true})
	check(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	led := false
	check(t, elector.Run(ctx, func(ctx context.Context) error {
		_, numbered := elect.Term(ctx)
		led = elector.Leading() && !numbered
		cancel()
		<-ctx.Done()
		return ctx.Err()
	}))
	if !led || elector.Leading() {
		t.Errorf("led: %t, still leading: %t", led, elector.Leading())
	}
}

func TestAnElectionWithoutANamespaceIsAnError(t *testing.T) {
	t.Setenv("POD_NAMESPACE", "")
	_, err := os.Stat("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
	if err == nil {
		t.Skip("this test runs in a pod, which has a namespace; TestLocate covers the rule")
	}
	for call, err := range map[string]error{
		"New":             errorOf(elect.New(&rest.Config{}, elect.Options{Name: "cart"})),
		"NewResourceLock": errorOf(elect.NewResourceLock(&rest.Config{}, elect.Options{Name: "cart"})),
		"Become":          errorOf(elect.Become(t.Context(), &rest.Config{}, elect.ForLifeOptions{Name: "cart"})),
	} {
		if err == nil || !strings.Contains(err.Error(), "POD_NAMESPACE") {
			t.Errorf("%s: %v", call, err)
		}
	}
}

func TestWhatHasNoEffectIsLogged(t *testing.T) {
	logger := ktesting.NewLogger(t, ktesting.NewConfig(ktesting.BufferLogs(true)))
	klog.SetLoggerWithOptions(logger, klog.ContextualLogger(true))
	defer klog.SetLogger(klog.Logger{})

	want := []string{`ERROR NewResourceLock ignores some options`, `["Disabled","SingleTerm"]`}
	check(t, errorOf(elect.NewResourceLock(&rest.Config{}, elect.Options{Name: "cart", Namespace: "shop", Disabled: true, SingleTerm: true})))
	for _, text := range want {
		if log := logger.GetSink().(ktesting.Underlier).GetBuffer().String(); !strings.Contains(log, text) {
			t.Errorf("the log lacks %s:\n%s", text, log)
		}
	}
}

func TestTheLibraryImportsNothingOfTheCLI(t *testing.T) {
	t.Parallel()
	const module = "github.com/kubectl-leader/kubectl-leader/"
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", module+"pkg/elect", module+"pkg/lock").Output()
	check(t, err)
	if !strings.Contains(string(out), "k8s.io/client-go/rest\n") {
		t.Fatalf("go list printed %q", out)
	}
	for path := range strings.FieldsSeq(string(out)) {
		if path == module+"pkg/internal/lockname" {
			continue // pkg/lock shares it with the CLI. What it imports is still checked.
		}
		for _, banned := range []string{
			module + "pkg/cli", module + "pkg/internal", "github.com/spf13/cobra", "github.com/olekukonko", "github.com/fatih",
			"github.com/prometheus", "k8s.io/cli-runtime", "sigs.k8s.io/controller-runtime",
		} {
			if strings.HasPrefix(path, banned) {
				t.Errorf("the library depends on %s", path)
			}
		}
	}
}

// Importing the library moves an operator to at least these versions.
func TestTheModuleRequiresTheOldestSupportedVersions(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("../../go.mod")
	check(t, err)
	for _, want := range []string{"\ngo 1.25.0\n", "k8s.io/api v0.35.", "k8s.io/apimachinery v0.35.", "k8s.io/cli-runtime v0.35.", "k8s.io/client-go v0.35."} {
		if !strings.Contains(string(text), want) {
			t.Errorf("go.mod lacks %q", want)
		}
	}
	for _, banned := range []string{"controller-runtime", "\nreplace "} {
		if strings.Contains(string(text), banned) {
			t.Errorf("go.mod has %q", banned)
		}
	}
}
