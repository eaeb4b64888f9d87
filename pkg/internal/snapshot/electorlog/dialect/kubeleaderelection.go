package dialect

// kubeLeaderElection is the Rust crate. It returns its errors for the program to log.
var kubeLeaderElection = Dialect{Name: "kube-leader-election", Rejoins: true, Messages: []Message{
	{Acquired, "lease: successfully acquired lease {name}"},
	{Acquired, "lease] successfully acquired lease {name}"},
	{Renewed, "lease] successfully renewed lease {name}"},
	{Renewed, "lease: successfully renewed lease {name}"},
	{HeldByOther, "lease is held by {holder} and has not yet expired"},
	{RequestFailed, "failed to renew the Lease in Kubernetes: {error}"},
	{RequestFailed, "failed to acquire the Lease in Kubernetes: {error}"},
	{CreateFailed, "could not create the Lease in Kubernetes: {error}"},
	{Stopped, "successfully released lease {name}"},
}}
