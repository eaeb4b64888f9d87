package dialect

// knative is what Knative and Tekton add to client-go. One process has a lock for each bucket.
func knative() Dialect {
	return Dialect{Name: "Knative", Messages: []Message{
		{Acquired, `"{id}" has started leading "{name}"`},
		{LastWord, `"{id}" has stopped leading "{name}"`},
	}}
}
