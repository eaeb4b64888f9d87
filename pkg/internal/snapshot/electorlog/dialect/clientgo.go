package dialect

// clientGo is k8s.io/client-go from 0.17 to 0.38, and so controller-runtime. From 0.35 the
// lock and the error are fields.
var clientGo = Dialect{Name: "client-go", LogsLoss: true, Caller: "leaderelection", Messages: []Message{
	{Attempting, "attempting to acquire leader lease {lock}"},
	{Acquired, "successfully acquired lease {lock}"},
	{Renewed, "successfully renewed lease {lock}"},
	{HeldByOther, "lock is held by {holder} and has not yet expired"},
	{HeldByOther, "Lease is held by and has not yet expired {lock}"},
	{Mentioned, "failed to acquire lease {lock}"},
	{RequestFailed, "error retrieving resource lock {lock}: {error}"},
	{RequestFailed, "error retrieving resource lock {}:{error}"}, // A part of the name is empty.
	{RequestFailed, "Error retrieving lease lock: {error}"},
	{CreateFailed, "error initially creating leader election record: {error}"},
	{CreateFailed, "Error initially creating lease lock: {error}"},
	{RequestFailed, "Failed to update lock optimistically: {error}"},
	{RequestFailed, "Failed to update lock optimitically: {error}"}, // So in 0.30.
	{RequestFailed, "Failed to update lock: {error}"},
	{RequestFailed, "Failed to update lease optimistically, falling back to slow path {lock}"},
	{RequestFailed, "Failed to update lease {lock}"},
	{Lost, "failed to renew lease {lock}: {error}"},
	{Stopped, "Stopped attempting to recover leader lease {lock}"},
	{Recovering, "Attempting to recover leader lease {lock}"},
	{Acquired, "Successfully recovered lease {lock}"},
	{HeldByOther, "Lease lock changed holder {lock}"},
	{Stopped, "Giving up on recovering leader lease {lock}"},
	{Misconfigured, "leaseDuration must be greater than renewDeadline"},
	{Misconfigured, "renewDeadline must be greater than retryPeriod"},
	{Misconfigured, "leaseDuration must be greater than zero"},
	{Misconfigured, "renewDeadline must be greater than zero"},
	{Misconfigured, "retryPeriod must be greater than zero"},
	{Misconfigured, "Lock identity is empty"},
	{Misconfigured, "lock is removed, migrate to leases"},
	{Misconfigured, "lock is removed, migrate to"},
	{Misconfigured, "Invalid lock-type"},
	{Misconfigured, "LeaderElectionID must be configured"},
	{Misconfigured, "unable to find leader election namespace"},
	{Stopped, "error received after stop sequence was engaged"},
}}
