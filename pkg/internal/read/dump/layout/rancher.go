package layout

import (
	"regexp"
	"time"
)

// rancher is that of support-bundle-kit, which Harvester and Longhorn use. Each node
// adds a zip, whose configs have manifests that are not what the cluster runs.
var rancher = layout{
	ignored: paths(`nodes/[^/]+/([^/]+/)?configs/.*`, `yamls/.*/metrics\.k8s\.io/.*`),
	logs:    paths(`logs/{namespace}/{pod}/{container}\.log(?P<previous>\.1)?`),
	objects: paths(`yamls/(namespaced/{namespace}|cluster)/(([a-z]+|[a-z.]+\.k8s\.io)/)?(v1\w*|kubernetes)/{resource}\.yaml`),
	clock: &Clock{
		path: paths(`metadata\.yaml`), format: time.RFC3339,
		time: regexp.MustCompile(`(?m)^bundlecreatedat: "?([^"\s]+)`),
	},
	nullStrings: true,
}
