package dialect

// javaClient is the official Java client. A standby that stops also says that it has lost.
var javaClient = Dialect{Name: "the Java client", Rejoins: true, Messages: []Message{
	{Attempting, "Start leader election with lock {lock}"},
	{Acquired, "Successfully acquired lease, became leader"},
	{NewLeader, "LeaderElection lock is currently held by {holder}"},
	{RequestFailed, "Unexpected error on acquiring or renewing the lease"},
	{RequestFailed, "Unexpected exception when renewing lease in the background"},
	{LastWord, "Failed to renew lease, lose leadership"},
	{ShuttingDown, "LeaderElector{}Closing..."},
}}
