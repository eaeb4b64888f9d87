package dialect

// strimzi is what Strimzi adds to fabric8. Older versions are "exiting" on a shutdown too.
var strimzi = Dialect{Name: "Strimzi", Messages: []Message{
	{Attempting, "Waiting to become a leader"},
	{Acquired, "Started being a leader"},
	{Acquired, "I'm the new leader"},
	{NewLeader, "The new leader is {holder}"},
	{Stopped, "Stopped being a leader during a shutdown"},
	{LastWord, "Stopped being a leader => exiting"},
	{ShuttingDown, "Stopping the Leader Elector"},
}}
