package product

func network() []Product {
	const serviceUnanswered = "the virtual IP goes unanswered until there is a new leader, and some releases never campaign again"
	return []Product{{
		Name: "kube-vip", Program: "kube-vip", matches: named("plndr-cp-lock"), ControlPlane: true,
		Hazard: "the control plane's virtual IP goes unanswered until there is a new leader, which may cut this very connection",
	}, {
		Name: "kube-vip", Program: "kube-vip", matches: named("plndr-svcs-lock"),
		Hazard: serviceUnanswered,
	}, {
		Name: "kube-vip", Program: "kube-vip", matches: named("kubevip-*"), Sharded: true, OnDemand: true,
		Hazard: serviceUnanswered,
	}, {
		Name: "Cilium L2 announcements", Program: "cilium", matches: named("cilium-l2announce*"), Sharded: true, OnDemand: true,
		Hazard: "the Service's address goes unanswered until there is a new leader",
	}, {
		Name: "Cilium", Program: "cilium-operator", matches: named("cilium-operator-resource-lock"), RandomSuffix: 10,
	}}
}
