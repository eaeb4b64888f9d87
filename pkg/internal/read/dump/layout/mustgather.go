package layout

import "regexp"

// mustGather is that of oc adm must-gather and oc adm inspect.
var mustGather = layout{
	ignored: paths(
		`(namespaces/[^/]+|cluster-scoped-resources)/([^/]+\.openshift\.io|apiextensions\.k8s\.io)/.*`,
		`namespaces/[^/]+/core/secrets(\.yaml|/.*)`,
		`(audit_logs|static-pods)/.*`,
		`insights-data/insights-operator/[^/]+`, // Archives of earlier times, with pods that are since gone.
	),
	logs: paths(`namespaces/{namespace}/pods/{pod}/{container}/[^/]+/logs/(rotated/)?(?P<previous>previous)?[^/]*\.log`),
	objects: paths(
		`namespaces/[^/]+/(?P<resource>pods)/[^/]+/[^/]+\.yaml`,
		`namespaces/{namespace}/[^/]+/{resource}(/[^/]+)?\.yaml`,
		`cluster-scoped-resources/[^/]+/{resource}(/[^/]+)?\.(yaml|json)`,
	),
	clock: &Clock{
		path: paths(`timestamp`), format: "2006-01-02 15:04:05 -0700",
		time: regexp.MustCompile(`(?m)^(\d{4}-\d\d-\d\d [\d:.]+ [+-]\d{4})`),
	},
}
