//go:build unix

package cluster

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"golang.org/x/sync/semaphore"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
)

func TestTheServerGetsAllThatAPluginGivesWhileAnotherHasTheTurn(t *testing.T) {
	t.Parallel()
	certificate, key, err := cert.GenerateSelfSignedCertKey("user", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"gitVersion":"%t,%s"}`, len(r.TLS.PeerCertificates) > 0, r.Header.Get("Authorization"))
	}))
	server.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
	server.StartTLS()
	defer server.Close()

	for want, status := range map[string]authv1.ExecCredentialStatus{
		"false,Bearer a": {Token: "a"},
		"true,":          {ClientCertificateData: string(certificate), ClientKeyData: string(key)},
		"true,Bearer b":  {ClientCertificateData: string(certificate), ClientKeyData: string(key), Token: "b"},
	} {
		version := authv1.SchemeGroupVersion.String()
		output, err := json.Marshal(authv1.ExecCredential{TypeMeta: metav1.TypeMeta{APIVersion: version, Kind: "ExecCredential"}, Status: &status})
		if err != nil {
			t.Fatal(err)
		}
		client, err := New(&rest.Config{Host: server.URL, TLSClientConfig: rest.TLSClientConfig{Insecure: true}, ExecProvider: &clientcmdapi.ExecConfig{
			APIVersion: version, Command: "printf", Args: []string{"%s", string(output)}, InteractiveMode: clientcmdapi.IfAvailableExecInteractiveMode,
		}})
		if err != nil {
			t.Fatal(err)
		}
		turn := semaphore.NewWeighted(1)
		client.TakeTurns(turn, 0)
		if err := client.Login(t.Context()); err != nil || !turn.TryAcquire(1) {
			t.Fatalf("logging in failed, or kept the turn: %v", err)
		}
		if got, err := client.Version(t.Context()); got != want || err != nil {
			t.Errorf("the server got %q, want %q: %v", got, want, err)
		}
	}
}
