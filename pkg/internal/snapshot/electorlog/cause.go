package electorlog

import (
	"regexp"
	"strings"
)

// Cause is why a leader lost its lock, or a candidate cannot take it. The values
// are part of the JSON output and of snapshots.
type Cause string

// The causes that an elector's errors show.
const (
	Forbidden        Cause = "forbidden"
	AdmissionDenied  Cause = "admission-denied"
	Unauthorized     Cause = "unauthorized"
	NamespaceMissing Cause = "namespace-missing"
	ClientThrottled  Cause = "client-throttled"
	Etcd             Cause = "etcd"
	Timeout          Cause = "timeout"
	Unreachable      Cause = "unreachable"
	LockDeleted      Cause = "lock-deleted"
	Conflict         Cause = "conflict"
)

// The causes that a container's status and the kubelet's Events show.
const (
	OOMKilled   Cause = "oom-killed"
	ProbeFailed Cause = "probe-failed"
	Crash       Cause = "crash"
)

// Lasting reports whether a request that failed for this cause will fail again until
// somebody changes the cluster.
func (c Cause) Lasting() bool {
	return c == Forbidden || c == AdmissionDenied || c == Unauthorized || c == NamespaceMissing
}

// strength says how much an error explains. Of the errors before a loss, the
// last of the strongest is the cause.
type strength int

const (
	noCause strength = iota
	// afterDeadline is what any request gives once another has used up the time.
	afterDeadline
	// sideEffect also follows other faults: a write that timed out but was stored
	// makes the next one conflict.
	sideEffect
	general
	specific
)

var (
	missingNamespace = regexp.MustCompile(`namespaces "[^"]*" not found|because it is being terminated`)
	missingLock      = regexp.MustCompile(`(leases\.coordination\.k8s\.io|configmaps|endpoints) "[^"]*" not found`)
	// RBAC gives no reason, or one that names it. Another authorizer gives its own.
	otherAuthorizer = regexp.MustCompile(`cannot \w+ resource .*(namespace "[^"]*"|cluster scope): .*\bdenied\b`)
	serverFailure   = regexp.MustCompile(`: (unexpected )?eof\b`)
)

// classify returns the cause that the text of an error shows.
func classify(err string) (Cause, strength) {
	err = strings.ToLower(err)
	has := func(texts ...string) bool {
		for _, text := range texts {
			if strings.Contains(err, text) {
				return true
			}
		}
		return false
	}
	switch {
	case has("kubectl-leader-steer"): // A yield is handing the lock to another pod.
		return "", noCause
	case has("admission webhook", "failed calling webhook", "admissionpolicy", "exceeded quota"), otherAuthorizer.MatchString(err) && !has("rbac"):
		return AdmissionDenied, specific
	case missingNamespace.MatchString(err):
		return NamespaceMissing, specific
	case has("is forbidden"):
		return Forbidden, specific
	case has("unauthorized", "asked for the client to provide credentials"):
		return Unauthorized, specific
	case has("etcdserver:", "etcd cluster is unavailable", "rpc error: code ="):
		return Etcd, specific
	case has("uid in precondition"), missingLock.MatchString(err):
		return LockDeleted, specific
	case has("would exceed context deadline"):
		return ClientThrottled, specific
	case has("context canceled"):
		return "", noCause
	case has("rate limiter wait"):
		return ClientThrottled, afterDeadline
	case has("dial tcp", "connection refused", "connection reset", "connection lost", "no route to host", "network is unreachable", "broken pipe",
		"use of closed network connection", "goaway", "tls handshake timeout", "apiserver is shutting down"), serverFailure.MatchString(err):
		return Unreachable, specific
	case has("deadline exceeded", "client.timeout", "i/o timeout", "timeout: ", "in the time allotted"):
		return Timeout, general
	case has("the object has been modified", "already exists"):
		return Conflict, sideEffect
	}
	return "", noCause
}
