package dialect

// linkerd is Linkerd's policy controller, on kubert.
var linkerd = Dialect{Name: "Linkerd", Rejoins: true, Messages: []Message{
	{Acquired, "leadership change leader=true"},
	{LastWord, "leadership change leader=false"},
	{RequestFailed, "Error claiming lease, retrying{}error={error}"},
	{RequestFailed, "Error claiming lease, retrying"},
	{RequestFailed, "failed to get lease: ApiError: {error}"},
}}
