package dialect

// flink is what Flink adds to fabric8. It shows a term only by naming each new leader.
var flink = Dialect{Name: "Flink", Rejoins: true, Messages: []Message{
	{Attempting, "Create KubernetesLeaderElector {name} with lock identity {id}"},
	{NewLeader, "New leader elected {holder} for {name}"},
}}
