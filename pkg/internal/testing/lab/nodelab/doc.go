// Package nodelab gives the lab real nodes: kubelet, containerd and runc, with
// the real scheduler and controller manager. It needs Linux and root, but no
// Docker and no network.
//
// A kubelet changes the sysctls and cgroups of its machine. So [Isolate] runs the
// calling program again as an unprivileged range of ids, in user, mount, network
// and PID namespaces of its own, and [Start] refuses to work anywhere else. All
// that runs or is mounted there ends with the calling program, however that ends.
//
// Pods have no cgroups, and so no limits and no OOM kills. There is no kube-proxy
// and no DNS: the API server is the only Service that can be reached.
package nodelab
