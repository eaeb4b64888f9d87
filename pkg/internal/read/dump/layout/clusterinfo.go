package layout

// clusterInfo is that of kubectl cluster-info dump --output-directory. Its logs,
// NAMESPACE/POD/logs.txt, need no pattern: a heading in them names each container.
var clusterInfo = layout{
	objects: paths(`(?P<resource>nodes|pods|events|services|daemonsets|deployments|replicasets)\.json`),
}
