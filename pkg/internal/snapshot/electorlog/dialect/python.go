package dialect

// python is the Python client, which logs no loss and never releases.
var python = Dialect{Name: "the Python client", Rejoins: true, Messages: []Message{
	{Renewed, "leader {id} has successfully acquired lease"},
	{Acquired, "INFO:{}:{id} successfully acquired lease"},
	{Acquired, "INFO - {id} successfully acquired lease"},
	{Attempting, "leaderelection{}{id} is a follower"},
	{Mentioned, "{id} is trying to create a lock"},
	{HeldByOther, "yet to finish lease_duration, lease held by {holder} and has not expired"},
	{NewLeader, "Leader has switched to {holder}"},
	{RequestFailed, "Error retrieving resource lock {name} as {error}"},
	{CreateFailed, "leaderelection{}{id} Failed to create lock"},
}}
