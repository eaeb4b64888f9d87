package dialect

// spring is Spring Cloud Kubernetes: its own elector, and then its callbacks for that of
// fabric8 or the Java client.
var spring = Dialect{Name: "Spring", Rejoins: true, Messages: []Message{
	{Acquired, "Leadership has been granted for"},
	{RequestFailed, "Failure when acquiring leadership for '{}': {error}"},
	{Stopped, "Trying to revoke leadership for"},
	{LastWord, "Leadership has been revoked for"},
	{Acquired, "{id} is now a leader"},
	{NewLeader, "id : {holder} is the new leader"},
	{LastWord, "id : {id} stopped being a leader"},
}}
