package dialect

// javaOperatorSDK is what the Java Operator SDK adds to fabric8.
var javaOperatorSDK = Dialect{Name: "Java Operator SDK", Messages: []Message{
	{NewLeader, "New leader with identity: {holder}"},
	{LastWord, "Stopped leading for identity: {id}"},
	{ShuttingDown, "Operator SDK {} is shutting down"},
}}
