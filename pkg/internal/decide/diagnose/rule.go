package diagnose

// Code names a rule. Codes are part of the JSON output, and are never reused. Each has a
// section in docs/findings.md. A rule has a constant for its code if other files need it.
type Code string

// Rule looks for one kind of fault. It does not see what other rules find.
type Rule struct {
	Code Code
	// Severity is that of its findings, unless Summary names another.
	Severity Severity
	// Summary says when it fires.
	Summary string

	// check is what doctor runs, and audit what audit does. One of them may be nil.
	check, audit func(*pass)
	// auditTemplates, if set, takes the place of audit where nothing is known to run.
	auditTemplates func(*pass)
	// includes, if set, is a rule whose finding on the same subject would add nothing.
	includes Code
}

// Rules returns every rule. Their order only sorts the findings of one severity.
func Rules() []Rule {
	return []Rule{
		apiUnavailableRule,
		splitBrainRule,
		renamedLockRule,
		sharedIdentityRule,
		rbacDeniedRule,
		invalidTimingsRule,
		webhookInPathRule,
		stuckLockRule,
		rolloutDeadlockRule,
		neverElectedRule,
		noLeaderRule,
		apiStallRule,
		nodeStallRule,
		zombieLeaderRule,
		misplacedLabelRule,
		sharedLockRule,
		flappingRule,
		lostLeaseRule,
		requestsFailingRule,
		clockSkewRule,
		unreadableLockRule,
		noStandbyRule,
		slowFailoverRule,
		duplicateInstallRule,
		electionDisabledRule,
		leftoverLockRule,
		abandonedLockRule,
		vacantLockRule,
		fragilePlacementRule,
	}
}
