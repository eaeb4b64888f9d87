package lab

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// credentials are a cluster's secrets, and the files in which the API server
// finds them. They are made anew for each cluster.
type credentials struct {
	servingCert, servingKey []byte // self-signed, so the certificate is also the CA bundle
	adminToken              string

	certFile, keyFile, signingKeyFile, tokenFile string
}

func writeCredentials(dir, host string) (credentials, error) {
	servingCert, servingKey, err := cert.GenerateSelfSignedCertKey(host, nil, nil)
	if err != nil {
		return credentials{}, fmt.Errorf("make the serving certificate: %w", err)
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return credentials{}, fmt.Errorf("make the key that signs ServiceAccount tokens: %w", err)
	}
	c := credentials{
		servingCert:    servingCert,
		servingKey:     servingKey,
		adminToken:     rand.Text(),
		certFile:       filepath.Join(dir, "serving.crt"),
		keyFile:        filepath.Join(dir, "serving.key"),
		signingKeyFile: filepath.Join(dir, "signing.key"),
		tokenFile:      filepath.Join(dir, "tokens.csv"),
	}
	return c, errors.Join(
		os.WriteFile(c.certFile, servingCert, 0o600),
		os.WriteFile(c.keyFile, servingKey, 0o600),
		os.WriteFile(c.signingKeyFile, signingKey, 0o600),
		os.WriteFile(c.tokenFile, []byte(c.adminToken+",admin,admin,system:masters\n"), 0o600),
	)
}
