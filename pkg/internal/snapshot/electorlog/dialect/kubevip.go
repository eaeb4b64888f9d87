package dialect

// kubeVIP is what kube-vip adds to client-go.
var kubeVIP = Dialect{Name: "kube-vip", Messages: []Message{
	{Attempting, "Beginning cluster membership, namespace [{namespace}], lock name [{name}], id [{id}]"},
	{NewLeader, "Node [{holder}] is assuming leadership of the cluster"},
	{LastWord, "lost leadership, restarting kube-vip"},
	{ShuttingDown, "Received kube-vip termination, signaling shutdown"},
	{ShuttingDown, "Received termination, signaling"},
}}
