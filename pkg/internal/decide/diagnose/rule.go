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
	LostLease        Code = "lost-lease"
	APIStall         Code = "api-stall"
)

// Rule looks for one kind of fault.
type Rule struct {
	Code Code
	// Severity is that of its findings, unless Summary names another.
	Severity Severity
	// Summary says when it fires.
	Summary string

	check func(*pass)
}

// Rules returns every rule. Among findings of one severity, those of an earlier
// rule come first.
func Rules() []Rule {
	return []Rule{
		splitBrain(), renamedLock(), sharedIdentity(), rbacDenied(), webhookInPath(), stuckLock(), rolloutDeadlock(), neverElected(), noLeader(),
		apiStall(), zombieLeader(), sharedLock(), flapping(), lostLease(), clockSkew(), unreadableLock(),
		duplicateInstall(), electionDisabled(), leftoverLock(), abandonedLock(), vacantLock(), fragilePlacement(),
	}
}
