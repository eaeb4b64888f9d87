package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

// In these scenes an operator goes wrong if it outlives its term, or if the port leaves something
// out. A ported scaffold must do as the stock one does.
func TestScenes(t *testing.T) {
	source := read(t, scaffoldMain)
	stock, ported := build{program: buildScaffold(t, source)}, build{program: buildScaffold(t, port(t, source)), ported: true}
	t.Parallel() // Only now, so that the compiler starves no elector.

	// A stock leader releases here only to save time.
	plain := map[string]build{"stock": stock.with("release"), "ported": ported}
	andWarm := map[string]build{"stock": plain["stock"], "ported": ported, "ported with warm-up": ported.with("warm")}
	for name, scene := range map[string]struct {
		play   func(*stage, build)
		builds map[string]build
	}{
		"work that a successor left halfway is redone":    {halfwayWork, andWarm},
		"a leader that was cut off pushes nothing old":    {cutOffLeader, andWarm},
		"changes are seen after an outage":                {outage, andWarm},
		"no memory of an earlier term misleads":           {staleMemory, andWarm},
		"a standby serves the webhook and nothing else":   {standbyWebhook, plain},
		"a reconcile that will not stop ends its process": {deafReconcile, plain},
		"a goroutine never works beside the successor":    {strayGoroutine, map[string]build{"stock": stock, "ported": ported}},
	} {
		for kind, b := range scene.builds {
			t.Run(name+"/"+kind, func(t *testing.T) { scene.play(newStage(t), b) })
		}
	}

	t.Run("stock and ported replicas take turns", func(t *testing.T) {
		s := newStage(t)
		old := s.start("old", stock.with("release"))
		s.expect("old", "1")
		next := s.start("new", ported)
		s.awaitCampaign(next)
		// With ReleaseOnCancel, the stock leader works on after its lease has run out.
		resume := old.proxy.Silence()
		s.expect("new", "1")
		resume()
		s.terminate(next)
		s.expect("old", "1")
	})
}

func halfwayWork(s *stage, b build) {
	first := s.start("a", b)
	s.expect("a", "1")
	second := s.start("b", b.with("slow"))
	if exit := s.depose(first); b.ported && exit != nil {
		s.t.Errorf("after a yield: %v", exit)
	}
	s.expect("b", "1")
	s.terminate(second)
	s.expect("a", "1")
}

func cutOffLeader(s *stage, b build) {
	first := s.start("a", b)
	s.expect("a", "1")
	heal := first.cutOff()
	s.set("2")
	second := s.start("b", b)
	s.expect("b", "2")
	heal()
	s.terminate(second)
	s.expect("a", "2")
}

func outage(s *stage, b build) {
	only := s.start("a", b)
	s.expect("a", "1")
	heal := only.cutOff()
	if receive(s.t, "the exit", only.exits) == nil {
		s.t.Error("after a lost term, the exit status is 0")
	}
	heal()
	s.expect("a", "1")
	s.set("2")
	s.expect("a", "2")
}

func staleMemory(s *stage, b build) {
	first := s.start("a", b)
	s.expect("a", "1")
	second := s.start("b", b)
	_ = s.depose(first)
	s.expect("b", "1")
	s.set("2")
	s.expect("b", "2")
	second.Stop()
	s.set("1")
	s.expect("a", "1")
}

func deafReconcile(s *stage, b build) {
	first := s.start("a", b.with("deaf"))
	s.expect("a", "1")
	s.start("b", b)
	if b.ported {
		s.yield("")
	} else {
		first.cutOff()
	}
	if receive(s.t, "the exit", first.exits) == nil {
		s.t.Error("the exit status is 0")
	}
	first.Stop()
	s.expect("b", "1")
}

// The stage finds the overlap, if there is one.
func strayGoroutine(s *stage, b build) {
	first := s.start("a", b.with("stray"))
	s.expect("a", "1")
	second := s.start("b", b.with("stray"))
	s.awaitCampaign(second)
	s.terminate(first)
	s.expect("b", "1")
	if b.ported {
		s.start("c", b)
		s.yield("")
		check(s.t, receive(s.t, "the exit", second.exits))
		second.Stop()
		s.expect("c", "1")
	}
}

func standbyWebhook(s *stage, b build) {
	s.start("a", b)
	s.expect("a", "1")

	dir := s.t.TempDir()
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	check(s.t, err)
	check(s.t, os.WriteFile(filepath.Join(dir, "tls.crt"), certificate, 0o600))
	check(s.t, os.WriteFile(filepath.Join(dir, "tls.key"), key, 0o600))
	free, err := net.Listen("tcp", "127.0.0.1:0")
	check(s.t, err)
	check(s.t, free.Close())
	address := free.Addr().(*net.TCPAddr)
	s.startWith("b", b, lab.Process{Args: []string{"--webhook-cert-path", dir}, Env: []string{fmt.Sprint("SCENE_WEBHOOK_PORT=", address.Port)}})

	standby, err := kubernetes.NewForConfig(&rest.Config{Host: "https://" + address.String(), TLSClientConfig: rest.TLSClientConfig{CAData: certificate}})
	check(s.t, err)
	review, err := json.Marshal(admissionv1.AdmissionReview{Request: &admissionv1.AdmissionRequest{
		Operation: admissionv1.Create, Object: runtime.RawExtension{Object: s.cart("1")},
	}})
	check(s.t, err)
	labtest.Eventually(s.t, func(ctx context.Context) error {
		answer, err := standby.RESTClient().Post().AbsPath("/mutate-shop-example-com-v1-cart").
			SetHeader("Content-Type", "application/json").Body(review).DoRaw(ctx)
		if err == nil && !strings.Contains(string(answer), `"allowed":true`) {
			err = fmt.Errorf("the webhook answers %s", answer)
		}
		return err
	})

	s.awaitRenewals() // Its chance to reconcile.
	if turns, pushes := s.reports(); len(turns) != 1 || !strings.Contains(read(s.t, s.log), " \n") {
		s.t.Errorf("both controllers must run on the leader alone, but %q have worked, and %q", turns, pushes)
	}
}
