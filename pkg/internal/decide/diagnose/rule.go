package diagnose

// Code names a rule. Codes are part of the JSON output, and are never reused.
type Code string

// The codes. Each has a section in docs/findings.md.
const (
	SplitBrain       Code = "split-brain"
	RenamedLock      Code = "renamed-lock"
	SharedIdentity   Code = "shared-identity"
	NoLeader         Code = "no-leader"
	StuckLock        Code = "stuck-lock"
	RolloutDeadlock  Code = "rollout-deadlock"
	RBACDenied       Code = "rbac-denied"
	ZombieLeader     Code = "zombie-leader"
	MisplacedLabel   Code = "misplaced-label"
	SharedLock       Code = "shared-lock"
	DuplicateInstall Code = "duplicate-install"
	ElectionDisabled Code = "election-disabled"
	Flapping         Code = "flapping"
	WebhookInPath    Code = "webhook-in-path"
	ClockSkew        Code = "clock-skew"
	UnreadableLock   Code = "unreadable-lock"
	LeftoverLock     Code = "leftover-lock"
	AbandonedLock    Code = "abandoned-lock"
	FragilePlacement Code = "fragile-placement"
	VacantLock       Code = "vacant-lock"
	NeverElected     Code = "never-elected"
	RequestsFailing  Code = "requests-failing"
	LostLease        Code = "lost-lease"
	APIStall         Code = "api-stall"
	APIUnavailable   Code = "api-unavailable"
	NodeStall        Code = "node-stall"
)

// Rule looks for one kind of fault.
type Rule struct {
	Code Code
	// Severity is that of its findings, unless Summary names another.
	Severity Severity
	check    func(*pass)
	// Summary says when it fires.
	Summary string
}

// Rules returns every rule. Among findings of one severity, those of an earlier
// rule come first.
func Rules() []Rule {
	return []Rule{
		{APIUnavailable, Error, checkAPIUnavailable, "The API server leaves requests unanswered now, and does not say that etcd works; a warning if every election still had a leader"},
		{SplitBrain, Error, checkSplitBrain, "Two locks of one name are renewed by different holders, or two logs show a leader at once; a warning if only one is seen to renew"},
		{RenamedLock, Error, checkRenamedLock, "Two revisions of one workload both lead, each with a different lock"},
		{SharedIdentity, Error, checkSharedIdentity, "Several running replicas have the same identity, so all of them lead"},
		{RBACDenied, Error, checkRBACDenied, "The workload's ServiceAccount is not allowed to get, create or renew its lock"},
		{WebhookInPath, Info, checkWebhookInPath, "An admission webhook matches the lock; an error once it has no ready backend and renewals have stopped"},
		{StuckLock, Error, checkStuckLock, "A lock that never expires, or not for a long time, has a holder that is finished, evicted, gone or unreachable"},
		{RolloutDeadlock, Error, checkRolloutDeadlock, "A new revision cannot become ready while the old one holds the lock"},
		{NeverElected, Error, checkNeverElected, "A workload has its election switched on and no lock, or its log shows only failed attempts from its start"},
		{NoLeader, Error, checkNoLeader, "Nobody has led for longer than a takeover needs, although the controller runs"},
		{APIStall, Warning, checkAPIStall, "Three or more unrelated leaders on different nodes lost their locks within a minute"},
		{NodeStall, Warning, checkNodeStall, "Three or more unrelated leaders on one node lost their locks within a minute"},
		{ZombieLeader, Warning, checkZombieLeader, "The leader still renews, although its pod is deleted or its node is not ready; or it lost its lock, and neither exited nor tried again"},
		{MisplacedLabel, Warning, checkMisplacedLabel, "A pod that does not lead has the label by which a Service finds the leader"},
		{SharedLock, Warning, checkSharedLock, "Different workloads use one lock by mistake, so only one of them works"},
		{Flapping, Warning, checkFlapping, "The leader changes often, or its container restarts often"},
		{LostLease, Warning, checkLostLease, "A leader lost its lock lately, too rarely for flapping; info if that was long ago"},
		{RequestsFailing, Warning, checkRequestsFailing, "A replica's log ends in failed requests for the lock"},
		{ClockSkew, Warning, checkClockSkew, "A holder that is renewing writes times that differ a lot from the API server's clock"},
		{UnreadableLock, Warning, checkUnreadableLock, "A record cannot be decoded"},
		{DuplicateInstall, Info, checkDuplicateInstall, "One program leads in several namespaces, with the same lock name"},
		{ElectionDisabled, Info, checkElectionDisabled, "Several replicas run with the election switched off by a flag, or a named workload has no lock"},
		{LeftoverLock, Info, checkLeftoverLock, "A ConfigMap or Endpoints lock has expired, and a Lease of the same name is held"},
		{AbandonedLock, Info, checkAbandonedLock, "Nobody holds a lock, and no running pod needs it"},
		{VacantLock, Info, checkVacantLock, "Nobody leads now, as during a takeover or a yield, and nothing shows a fault"},
		{FragilePlacement, Info, checkFragilePlacement, "The leader and all its standbys share one node"},
	}
}
