package dialect

// anyProgram is what programs and their runtimes say around any elector.
var anyProgram = Dialect{Messages: []Message{
	{LastWord, "leaderelection lost for {name}"},
	{LastWord, "leaderelection lost"},
	{LastWord, "leader election lost"},
	{LastWord, "lost leader election"},
	{LastWord, "leader election ended, exiting"},
	{LastWord, "leader lease lost"},
	{LastWord, "lost leader lease"},
	{LastWord, "lost leadership{}exiting"},
	{LastWord, "leadership lost{}exiting"},
	{Stopped, "stopped leading"},
	{ShuttingDown, "received SIGTERM"},
	{ShuttingDown, "got SIGTERM"},
	{ShuttingDown, "SIGTERM received"},
	{ShuttingDown, "received signal 15"},
	{ShuttingDown, "received shutdown signal"},
	{ShuttingDown, "requested to terminate, exiting"},
	{ShuttingDown, "Shutdown started"},
	{Crashed, "panic: "},
	{Crashed, "fatal error: "},
	{Crashed, `Exception in thread "main"`},
	{Panicked, "Observed a panic"},
	{ThreadCrashed, "thread '{}'{} panicked at"},
}}
