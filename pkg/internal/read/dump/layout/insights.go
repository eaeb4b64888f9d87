package layout

// insights is that of OpenShift's Insights operator. Its objects have no kind, and
// its pods are only some.
var insights = layout{
	logs: paths(
		`config/pod/{namespace}/logs/{pod}/{container}_(current|(?P<previous>previous))\.log`,
		`config/pod/{namespace}/logs/{pod}/[^/]+\.log`,
		`namespaces/{namespace}/pods/{pod}/containers/{container}/logs(?P<previous>-previous)?/[^/]+\.log`,
		`namespaces/{namespace}/pods/{pod}/{container}/(current|(?P<previous>previous))\.log`,
	),
	objects: paths(
		`config/(?P<resource>pod)/[^/]+/[^/]+\.json`,
		`config/(?P<resource>node|(mutating|validating)webhookconfigurations)/[^/]+\.json`,
		`conditional/namespaces/[^/]+/(?P<resource>pods)/[^/]+/[^/]+\.json`,
	),
}
