package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// ErrNotServed is a 404 for a resource that every supported server has. It is not
// NotFound, because it does not show that an object is missing.
var ErrNotServed = errors.New("404 Not Found")

// isWrongPath relies on an API server naming the object that it did not find.
func isWrongPath(q Query, err error) bool {
	var status apierrors.APIStatus
	if !apierrors.IsNotFound(err) || !errors.As(err, &status) {
		return false
	}
	group, details := q.Resource.GroupVersionKind().Group, status.Status().Details
	return (group == "" || group == "apps" || q.Resource == snapshot.Leases) &&
		(details == nil || details.Name == "" || apierrors.IsUnexpectedServerError(err))
}

// NeedsUser reports whether a request failed for a cause that waiting does not fix:
// the credentials, the permissions, the certificate or the address.
func NeedsUser(err error) bool {
	return IsLoginFailure(err) || apierrors.IsForbidden(err) || errors.Is(err, ErrNotServed) || errors.As(err, new(*tls.CertificateVerificationError))
}

// Error is a failed read, put as its cause and the next step.
type Error struct {
	server string
	// action is such as "list pods in namespace shop".
	action string
	// resource is empty for a request through Typed.
	resource snapshot.Resource
	err      error
}

func (c *Client) failure(verb string, q Query, err error) error {
	if err == nil {
		return nil
	}
	action := verb + " " + string(q.Resource)
	if q.Namespace != "" {
		action += fmt.Sprintf(" in namespace %q", q.Namespace)
	}
	return &Error{server: c.server, action: action, resource: q.Resource, err: err}
}

// Explain wraps the error of a request made through Typed. It returns nil for
// nil.
func (c *Client) Explain(action string, err error) error {
	if err == nil {
		return nil
	}
	return &Error{server: c.server, action: action, err: err}
}

func (e *Error) Unwrap() error { return e.err }

func (e *Error) Error() string {
	reason := Reason(e.err)
	switch {
	case apierrors.IsUnauthorized(e.err):
		return fmt.Sprintf("you must be logged in to the server: %s rejected the credentials (Unauthorized), which may have expired; log in again, or check --context", e.server)
	case apierrors.IsForbidden(e.err) && e.resource == snapshot.Leases:
		return fmt.Sprintf("cannot %s: %v; %s", e.action, e.err, snapshot.LeaseRoleAdvice)
	case errors.Is(e.err, ErrNotServed):
		return fmt.Sprintf("cannot %s: %s answers %s, so it may not be a Kubernetes API server; check the server's URL and its path in the kubeconfig", e.action, e.server, reason)
	case apierrors.IsForbidden(e.err):
		return fmt.Sprintf("cannot %s: %v; see what you may do with: kubectl auth can-i --list", e.action, e.err)
	case errors.As(e.err, new(silenceError)), errors.Is(e.err, context.DeadlineExceeded):
		return fmt.Sprintf("the server %s did not answer in time (%s); check the network or VPN, or wait longer with --request-timeout=2m", e.server, reason)
	case errors.As(e.err, new(*tls.CertificateVerificationError)):
		return fmt.Sprintf("cannot trust the server %s: %s; check the kubeconfig's certificate authority", e.server, reason)
	case errors.As(e.err, new(*net.OpError)):
		return fmt.Sprintf("cannot reach the server %s: %s; check --context, and the network or VPN", e.server, reason)
	case isCredentialFailure(e.err):
		return fmt.Sprintf("cannot log in to %s: %s", e.server, reason)
	}
	return fmt.Sprintf("cannot %s on %s: %s", e.action, e.server, reason)
}

// Reason returns the cause of a failed request in a few words.
func Reason(err error) string {
	var (
		own     *Error
		request *url.Error
		stalled *StallError
	)
	if errors.As(err, &own) {
		err = own.err
	}
	switch {
	case apierrors.IsForbidden(err):
		return "forbidden"
	case apierrors.IsUnauthorized(err):
		return "the credentials were rejected (Unauthorized)"
	case errors.As(err, &stalled):
		return "no answer, and " + stalled.Verdict()
	case errors.As(err, &request):
		return request.Err.Error()
	}
	return err.Error()
}

// GapReason is Reason for a gap.
func GapReason(err error) snapshot.Reason {
	if apierrors.IsForbidden(err) {
		return snapshot.Reason{Kind: snapshot.Forbidden}
	}
	return snapshot.Because(Reason(err))
}

// isCredentialFailure goes by the text: client-go gives the error no type.
func isCredentialFailure(err error) bool {
	return strings.Contains(err.Error(), "getting credentials")
}
