package product

func network() []Product {
	const serviceUnanswered = "the virtual IP is unreachable until there is a new leader, and some versions never try to lead again"
	const stopKubeVIP = "stop kube-vip on that node, so that it releases the lock: delete its pod, or move the manifest of a static pod away"
	return []Product{{
		Name: "kube-vip", Program: "kube-vip", matches: named("plndr-cp-lock"), ControlPlane: true,
		Hazard:  "the control plane's virtual IP is unreachable until there is a new leader, so this command may lose its connection to the API server",
		Instead: stopKubeVIP,
	}, {
		Name: "kube-vip", Program: "kube-vip", matches: named("plndr-svcs-lock"),
		Hazard: serviceUnanswered, Instead: stopKubeVIP,
	}, {
		Name: "kube-vip", Program: "kube-vip", matches: named("kubevip-*"), Sharded: true, OnDemand: true,
		Hazard: serviceUnanswered, Instead: stopKubeVIP,
	}, {
		// The names of its locks can be changed, so this one may be of either kind.
		Name: "kube-vip", Program: "kube-vip",
		matches: []match{{images: []string{"kube-vip", "kube-vip-iptables"}}, {managers: []string{"kube-vip"}}},
		Hazard:  "its virtual IP goes unanswered until there is a new leader; if that is the control plane's, this connection may be cut",
		Instead: stopKubeVIP,
	}, {
		Name: "Cilium L2 announcements", Program: "cilium", matches: named("cilium-l2announce*"), Sharded: true, OnDemand: true,
		Hazard:  "the Service's address goes unanswered until there is a new leader",
		Instead: "take the node out of the nodeSelector of the CiliumL2AnnouncementPolicy", Rejoins: true,
	}, {
		Name: "Cilium", Program: "cilium-operator", matches: named("cilium-operator-resource-lock"), RandomSuffix: 10, ElectsByDefault: true,
	}, {
		Name: "MetalLB", image: "metallb/controller", NeedsNoLeader: true,
	}, {
		Name: "MetalLB", image: "metallb/speaker", NeedsNoLeader: true, // Speakers agree among themselves.
	}}
}
