package product

// kubernetes has the components of the control plane.
func kubernetes() []Product {
	onOpenShift := match{namespace: "openshift-kube-scheduler", names: []string{"kube-scheduler"}}
	return []Product{
		{Name: "kube-controller-manager", matches: inKubeSystem("kube-controller-manager"), ControlPlane: true, Essential: true},
		{Name: "kube-scheduler", matches: append(inKubeSystem("kube-scheduler"), onOpenShift), ControlPlane: true, Essential: true},
		{Name: "cloud-controller-manager", matches: inKubeSystem("cloud-controller-manager"), ControlPlane: true},
		{Name: "kube-apiserver", Program: "kube-apiserver", matches: inKubeSystem("leader-election-controller"), ControlPlane: true},
	}
}
