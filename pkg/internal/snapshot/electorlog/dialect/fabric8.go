package dialect

// fabric8 is the elector of the fabric8 client. At its default level it logs only failures.
var fabric8 = Dialect{Name: "fabric8", Rejoins: true, Messages: []Message{
	{Attempting, "Attempting to acquire leader lease '{}Lock: {namespace} - {name} ({id})'"},
	{Acquired, "Successfully Acquired leader lease '{}Lock: {namespace} - {name} ({id})'"},
	{NewLeader, "Leader changed from {} to {holder}"},
	{RequestFailed, "Exception occurred while acquiring lock '{}Lock: {namespace} - {name} ({id}){}'"},
	{RequestFailed, "Exception occurred while releasing lock '{}Lock: {namespace} - {name} ({id})'"},
	{RequestFailed, "Exception occurred while renewing lock: {error}"},
	{Lost, "Renew deadline reached after {} seconds while renewing lock {}Lock: {namespace} - {name} ({id})"},
}}
