package dialect

// elect is pkg/elect. It starts and takes the lock with client-go's words.
var elect = Dialect{Name: "pkg/elect", Rejoins: true, Messages: []Message{
	{RequestFailed, "Request for the lock failed {lock}"},
	{Lost, `Stopped leading {lock} cause="leadership lost"`},
	{LostInPause, "The term ended while this process was paused or had no CPU, and another replica may lead by now {lock}"},
}}
