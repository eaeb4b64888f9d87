package dialect

// kubeOps is what KubeOps adds to the C# client, which logs nothing.
var kubeOps = Dialect{Name: "KubeOps", Rejoins: true, Messages: []Message{
	{Renewed, "This instance started leading"}, // Once for each watcher.
	{LastWord, "This instance stopped leading"},
	{ShuttingDown, "Application is shutting down"},
}}
