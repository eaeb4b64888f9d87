// Package lab runs real leader elections on one machine, for tests, benchmarks
// and the demo.
//
// [Start] gives a [Cluster]: etcd and kube-apiserver on loopback. Real kubelets
// need root, and are in package nodelab. Here the lab plays their part: a [Pod] is a Pod object together with a
// function or a process that is restarted when it exits, and whose output the
// API server serves as its log. A [Fleet] is a set of such pods that compete for
// one lock, and records in [Terms] who believed to lead and when. A [Proxy] puts
// faults between a client and the API server.
//
// A context passed to a function that starts something bounds only the start.
// What was started runs until it, or its cluster, is stopped.
//
// The lab never reads the user's kubeconfig, and shares no code with the
// packages that it is there to test.
package lab
