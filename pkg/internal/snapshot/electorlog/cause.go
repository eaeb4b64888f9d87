package electorlog

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Cause is why a leader lost its lock, or a candidate cannot take it. The values
// are part of the JSON output and of snapshots.
type Cause string

// The causes. Each has a row below, and one in docs/causes.md.
const (
	Forbidden        Cause = "forbidden"
	AdmissionDenied  Cause = "admission-denied"
	Unauthorized     Cause = "unauthorized"
	NamespaceMissing Cause = "namespace-missing"
	TLS              Cause = "tls"
	BadRequest       Cause = "bad-request"
	InvalidConfig    Cause = "invalid-config"
	ClientThrottled  Cause = "client-throttled"
	Etcd             Cause = "etcd"
	Timeout          Cause = "timeout"
	Unreachable      Cause = "unreachable"
	LockDeleted      Cause = "lock-deleted"
	Conflict         Cause = "conflict"
	Paused           Cause = "paused"
	OOMKilled        Cause = "oom-killed"
	ProbeFailed      Cause = "probe-failed"
	Crash            Cause = "crash"
)

// Look is something that a remedy tells the user to look at. If that is the same for every
// election, it is kubectl's arguments.
type Look string

// The things to look at.
const (
	AtPod          Look = "the pod"
	AtPreviousLog  Look = "the pod's previous log"
	AtLock         Look = "the lock"
	AtRoles        Look = "the roles in the lock's namespace"
	AtClusterRoles Look = "get clusterroles,clusterrolebindings --selector=kubernetes.io/bootstrapping=rbac-defaults"
	AtWebhooks     Look = "get validatingwebhookconfigurations,mutatingwebhookconfigurations"
	AtNamespaces   Look = "get namespaces"
	AtAPIServer    Look = "get --raw /readyz?verbose"
	AtAPIVersions  Look = "api-versions"
)

// Remedy is advice that ends in a colon, and what to look at then.
type Remedy struct {
	Advice string
	Looks  []Look
}

// strength says how much an error explains. Of the errors before a loss, the
// last of the strongest is the cause.
type strength int

const (
	unknown strength = iota
	// sideEffect also follows other faults: a write that timed out but was stored
	// makes the next one conflict.
	sideEffect
	// general is also what any request gives once another has used up the time.
	general
	specific
	// lasting will fail again, until somebody changes the cluster or the program.
	lasting
)

type causeRow struct {
	cause    Cause
	strength strength
	// sign matches an error in lower case. It is nil for what no request's error shows.
	sign   *regexp.Regexp
	remedy Remedy
}

// causes is the one table of causes. The first row whose sign an error has is its cause.
var causes = sync.OnceValue(func() []causeRow {
	sign := func(signs ...string) *regexp.Regexp { return regexp.MustCompile(strings.Join(signs, "|")) }
	return []causeRow{{
		AdmissionDenied, lasting,
		// RBAC gives no reason, or one that names it. Another authorizer gives its own.
		sign("admission webhook", "failed calling webhook", "admissionpolicy", "exceeded quota", `(namespace "[^"]*"|cluster scope): ([^r]|r[^b]).*\bdenied\b`),
		Remedy{"Admission control denies the write, so more RBAC rights do not help. Exclude the lock from the webhook, policy or quota in the error, or move the lock to the workload's own namespace:", []Look{AtWebhooks}},
	}, {
		NamespaceMissing, lasting,
		sign(`namespaces \\?"[^"]*" not found`, "because it is being terminated"),
		Remedy{"The namespace of the lock does not exist, or is being deleted. Create it, or set the workload's flag for the election namespace to its own:", []Look{AtNamespaces}},
	}, {
		Forbidden, lasting,
		sign(`\bforbidden\b`, `code[=: ]+403\b`),
		Remedy{"RBAC denies the request. Give the ServiceAccount in the error get, create and update on the lock:", []Look{AtRoles}},
	}, {
		Unauthorized, lasting,
		sign("unauthorized", "asked for the client to provide credentials", `code[=: ]+401\b`, "getting credentials: "),
		Remedy{"The API server rejects the credentials. They have expired, or the ServiceAccount was deleted. Renew them, or restart the pod to give it a new token:", []Look{AtPod}},
	}, {
		Etcd, specific,
		sign("etcdserver:", "etcd cluster is unavailable", "rpc error: code ="),
		Remedy{"etcd did not answer the API server. Check its leader changes and disk latency, or contact your provider:", []Look{AtAPIServer}},
	}, {
		TLS, lasting,
		sign("x509: ", `\btls: (failed to verify|bad cert|unknown cert|expired cert|certificate|handshake failure|first record|oversized)`,
			"http response to https client", "pkix path", "sslpeerunverified", "certificate.verify.failed", "invalid peer certificate"),
		Remedy{"The program and the API server do not accept each other's certificates. The error says why. Check the server's address and the CA in the program's kubeconfig, and the names and dates in the certificates. Do not switch verification off:", []Look{AtPod}},
	}, {
		LockDeleted, specific,
		sign("uid in precondition", "leadership lost: .* was deleted$", `(leases\.coordination\.k8s\.io|configmaps|endpoints) \\?"[^"]*" not found`),
		Remedy{"The lock was deleted while it was in use, which can give two leaders. Find who deleted it in the audit log; GitOps pruning and clean-up jobs are common causes:", []Look{AtLock}},
	}, {
		InvalidConfig, lasting,
		sign("resource name may not be empty", "an empty namespace may not be set", `is invalid: .*metadata\.name`, "invalid (resource name|namespace)", `spec\.leasedurationseconds: invalid`),
		Remedy{"The election's settings are wrong, so a restart does not help. Correct the one in the error. The lock needs a valid name and namespace, and the lease duration must be longer than the renew deadline, and that longer than the retry period:", []Look{AtPod}},
	}, {
		BadRequest, lasting,
		sign("could not find the requested resource", "rejected our request", "does not allow this method", "cannot be handled as", `\bis invalid: `, "bad ?request"),
		Remedy{"The server does not accept the request as it is sent. Check that the program talks to the API server over HTTPS, and that their versions have the same kind of lock:", []Look{AtAPIVersions}},
	}, {
		ClientThrottled, specific,
		sign("would exceed context deadline"),
		Remedy{"The program's own rate limiter held the renewal back. Give the election a client of its own, or raise the client's QPS and burst:", []Look{AtPod}},
	}, {
		Unreachable, specific,
		sign("dial tcp", "connection (refused|reset|lost|timed out)", "no route to host", "network is unreachable", "broken pipe", "use of closed network connection",
			"goaway", "tls handshake timeout", "apiserver is shutting down", `(^|: )(unexpected )?eof\b`, "connectexception", "unknownhostexception", "connect timed out"),
		Remedy{"The pod could not connect to the API server. Check whether that restarted, and then the load balancer and the node's network:", []Look{AtAPIServer, AtPod}},
	}, {
		Timeout, general,
		sign("deadline exceeded", `client\.timeout`, "i/o timeout", "timeout: ", "in the time allotted", "timeoutexception", "timed out$", "(request|read) timed out"),
		Remedy{"Requests for the lock timed out. If other leaders lost theirs too, check the API server and its webhooks. If not, check this pod's CPU limit and network, or give it a longer renew deadline:", []Look{AtAPIServer, AtPod}},
	}, {
		Conflict, sideEffect,
		sign("the object has been modified", "already exists", "lease changed hands", `\bconflict\b`),
		Remedy{"Somebody else wrote the lock: another replica, perhaps with the same identity, a person, a tool that syncs manifests, or kubectl leader yield. See who writes it:", []Look{AtLock}},
	}, {
		Paused, unknown, nil,
		Remedy{"The process says that it was paused or had no CPU. Check the pod's CPU limit, and the load of its node:", []Look{AtPod}},
	}, {
		OOMKilled, unknown, nil,
		Remedy{"The container ran out of memory. A leader needs more than a standby, so raise the memory limit:", []Look{AtPod}},
	}, {
		ProbeFailed, unknown, nil,
		Remedy{"The kubelet stopped the container because its probe failed. Find out why it does not answer, or give the probe more time:", []Look{AtPod}},
	}, {
		Crash, unknown, nil,
		Remedy{"The program crashed; the election is not at fault. The end of its log has the error:", []Look{AtPreviousLog}},
	}}
})

// Causes returns every cause.
func Causes() (all []Cause) {
	for _, row := range causes() {
		all = append(all, row.cause)
	}
	return all
}

// classify returns the cause that the text of an error shows, if any.
func classify(err string) Cause {
	// A lock or a host may be called anything.
	err = urlParts.ReplaceAllString(strings.ToLower(err), "")
	for _, row := range causes() {
		if row.sign != nil && row.sign.MatchString(err) {
			return row.cause
		}
	}
	return ""
}

func (c Cause) row() causeRow {
	if i := slices.IndexFunc(causes(), func(row causeRow) bool { return row.cause == c }); i >= 0 {
		return causes()[i]
	}
	return causeRow{remedy: Remedy{"The error has no known cause. Check the API server, and whatever is between it and the pod:", []Look{AtAPIServer, AtPod}}}
}

// Lasting reports whether a request that failed for this cause will fail again until
// somebody changes the cluster or the program.
func (c Cause) Lasting() bool { return c.row().strength == lasting }

func (c Cause) outOfTime() bool { return c == Timeout || c == ClientThrottled }

// Remedy returns what to do about a cause, which may be empty. user is the one that the API
// server denied, if that is known.
func (c Cause) Remedy(user string) Remedy {
	switch {
	case c != Forbidden, user == "":
	case user == "system:anonymous":
		return Remedy{"The request had no credentials, so the API server took it for system:anonymous. Grant that user nothing. Give the program its token or client certificate, and check that no proxy drops them:", []Look{AtPod}}
	case strings.HasPrefix(user, "system:serviceaccount:") && strings.HasSuffix(user, ":default"):
		return Remedy{"RBAC denies the request. The pod runs as the ServiceAccount default, which all pods of its namespace share. Give it one of its own, with get, create and update on the lock:", []Look{AtRoles}}
	case strings.HasPrefix(user, "system:serviceaccount:"):
	case strings.HasPrefix(user, "system:kube-"):
		return Remedy{"RBAC denies the request. The user " + user + " has its rights from the ClusterRole and ClusterRoleBinding of that name, which allow only the usual name of the lock. Check that both exist and fit this version of Kubernetes:", []Look{AtClusterRoles}}
	default:
		return Remedy{"RBAC denies the request to the user in the error, which is no ServiceAccount. Check first that the program has the right kubeconfig. If so, give that user get, create and update on the lock:", []Look{AtPod, AtRoles}}
	}
	return c.row().remedy
}
