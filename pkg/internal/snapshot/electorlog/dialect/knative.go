package dialect

// knative is what Knative and Tekton add to client-go. One process has a lock for each bucket.
var knative = Dialect{Name: "Knative", Messages: []Message{
	{Acquired, `"{id}" has started leading "{name}"`},
	{LastWord, `"{id}" has stopped leading "{name}"`},
}}
