package reloader

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/retry"
)

// keySecret, in the reloader's own namespace, holds the key under keyField.
const (
	keySecret = "example-reloader-key"
	keyField  = "key"
)

// key keeps those who can read a Deployment from testing guesses at its Secrets.
type key struct {
	// home is the namespace of the reloader, and of its Secret.
	home   string
	secret []byte
}

// loadKey returns the key that all replicas share. The first one to ask makes it.
func loadKey(ctx context.Context, core coreclient.SecretsGetter, home string) (k key, err error) {
	secrets := core.Secrets(home)
	lostRace := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	err = retry.OnError(retry.DefaultRetry, lostRace, func() error {
		secret, err := secrets.Get(ctx, keySecret, metav1.GetOptions{})
		fresh := map[string][]byte{keyField: []byte(rand.Text())}
		switch {
		case apierrors.IsNotFound(err):
			secret, err = secrets.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: keySecret}, Data: fresh}, metav1.CreateOptions{})
		case err == nil && len(secret.Data[keyField]) == 0:
			secret.Data = fresh
			secret, err = secrets.Update(ctx, secret, metav1.UpdateOptions{})
		}
		if err == nil {
			k = key{home: home, secret: secret.Data[keyField]}
		}
		return err
	})
	if err != nil {
		return key{}, fmt.Errorf("load the Secret %s, which manifests/account.yaml provides: %w", keySecret, err)
	}
	return k, nil
}

// id tells keys apart, and reveals nothing of them.
func (k key) id() string { return k.mac("id") }

// hide returns digests in the form in which they may be stored. The namespace counts,
// or anybody could have a guess digested in a namespace of their own.
func (k key) hide(namespace string, plain digests) digests {
	hidden := digests{}
	for s, d := range plain {
		if d != absent {
			d = digest(k.mac(fmt.Sprintf("%s/%s/%s", namespace, s, d)))
		}
		hidden[s] = d
	}
	return hidden
}

func (k key) mac(text string) string {
	hash := hmac.New(sha256.New, k.secret)
	hash.Write([]byte(text))
	return hex.EncodeToString(hash.Sum(nil)[:16])
}
