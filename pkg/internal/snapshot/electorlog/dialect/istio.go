package dialect

// istio is what Istio adds to its fork of client-go, which has client-go's old messages.
var istio = Dialect{Name: "Istio", LogsLoss: true, Messages: []Message{
	{Acquired, "leader election lock obtained: {name}"},
	{LastWord, "leader election lock lost: {name}"},
}}
