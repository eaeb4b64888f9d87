package dialect

// leaderForLife is operator-lib, whose lock is freed only when its owner is deleted.
var leaderForLife = Dialect{Name: "operator-lib", Messages: []Message{
	{Attempting, "Trying to become the leader"},
	{LockAbsent, "No pre-existing lock was found"},
	{Acquired, "Became the leader."},
	{Acquired, "Continuing as the leader"},
	{Mentioned, "Found existing lock"}, // Its field names the owner.
	{Blocked, "Not the leader. Waiting"},
	{OwnerDeleted, "Leader pod has been deleted, waiting for garbage collection"},
	{RequestFailed, "Unknown error trying to get ConfigMap"},
	{CreateFailed, "Unknown error creating ConfigMap"},
}}
