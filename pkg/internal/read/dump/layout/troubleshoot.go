package layout

// troubleshoot is that of troubleshoot.sh's support-bundle. Older releases write
// arrays of objects without a kind.
var troubleshoot = layout{
	ignored: paths(`cluster-resources/(custom-resources/.*|custom-resource-definitions\.json|[^/]+-errors\.json)`),
	logs:    paths(`cluster-resources/pods/logs/{namespace}/{pod}/{container}(?P<previous>-previous)?\.log`),
	objects: paths(`cluster-resources/{resource}(/{namespace})?\.json`),
}
