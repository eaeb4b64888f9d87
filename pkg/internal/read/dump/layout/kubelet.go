package layout

// kubelet is that of a node's /var/log, which kind export logs copies.
var kubelet = layout{
	logs: paths(
		`{namespace}_{pod}_[0-9a-f-]{32,36}/{container}/\d+\.log`,
		`{pod}_{namespace}_{container}-[0-9a-f]{64}\.log`,
	),
}
