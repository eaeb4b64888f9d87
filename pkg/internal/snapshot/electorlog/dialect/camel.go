package dialect

// camel is the cluster service of Apache Camel.
var camel = Dialect{Name: "Camel", Rejoins: true, Messages: []Message{
	{Acquired, "Leadership acquired by current pod"},
	{NewLeader, "The cluster has a new leader: Optional[{holder}]"},
	{RequestFailed, "Unable to retrieve the current ConfigMap {name} from Kubernetes"},
	{RequestFailed, "Unable to retrieve the current lease resource {name} for group"},
	{Lost, "Current Pod has lost the leadership"},
}}
