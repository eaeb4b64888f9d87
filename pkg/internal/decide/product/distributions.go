package product

// distributions run the control plane in their own way.
func distributions() []Product {
	const serverExits = "the whole server process on that node exits when it loses this lock, API server and etcd member included"
	return []Product{
		{Name: "k3s", matches: inKubeSystem("k3s", "k3s-etcd"), HostProcess: true, ControlPlane: true, Hazard: serverExits},
		{Name: "rke2", matches: inKubeSystem("rke2", "rke2-etcd"), HostProcess: true, ControlPlane: true, Hazard: serverExits},
	}
}
