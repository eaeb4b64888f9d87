# The leader's pod was deleted twelve times in twenty minutes. One standby has outlived them all.
# quiet: flapping
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: shop, name: cart, creationTimestamp: "2026-03-10T11:40:00Z"}
spec: {holderIdentity: cart-6d5f8b9c7-x2k7q_5f0c2a9e, leaseDurationSeconds: 15, acquireTime: "2026-03-10T11:59:20.000000Z", renewTime: "2026-03-10T11:59:59.000000Z", leaseTransitions: 12}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: cart-6d5f8b9c7-x2k7q
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {pod-template-hash: "6d5f8b9c7"}
  ownerReferences: [{kind: ReplicaSet, name: cart-6d5f8b9c7, controller: true}]
spec: {nodeName: node-1, containers: [{name: main, image: "cart:v1", args: ["--leader-elect"]}]}
status:
  phase: Running
  containerStatuses:
  - name: main
    ready: true
    state: {running: {startedAt: "2026-03-07T12:00:00Z"}}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: cart-6d5f8b9c7-m4n8p
  creationTimestamp: "2026-03-10T11:59:03Z"
  labels: {pod-template-hash: "6d5f8b9c7"}
  ownerReferences: [{kind: ReplicaSet, name: cart-6d5f8b9c7, controller: true}]
spec: {nodeName: node-2, containers: [{name: main, image: "cart:v1", args: ["--leader-elect"]}]}
status:
  phase: Running
  containerStatuses:
  - name: main
    ready: true
    state: {running: {startedAt: "2026-03-10T11:59:05Z"}}
---
apiVersion: v1
kind: Event
metadata: {namespace: shop, name: cart.0}
involvedObject: {kind: Lease, namespace: shop, name: cart}
reason: LeaderElection
message: "cart-6d5f8b9c7-zzzzb_5f0c2a9e became leader"
firstTimestamp: "2026-03-10T11:53:00Z"
lastTimestamp: "2026-03-10T11:53:00Z"
---
apiVersion: v1
kind: Event
metadata: {namespace: shop, name: cart.1}
involvedObject: {kind: Lease, namespace: shop, name: cart}
reason: LeaderElection
message: "cart-6d5f8b9c7-zzzzc_5f0c2a9e became leader"
firstTimestamp: "2026-03-10T11:54:00Z"
lastTimestamp: "2026-03-10T11:54:00Z"
---
apiVersion: v1
kind: Event
metadata: {namespace: shop, name: cart.2}
involvedObject: {kind: Lease, namespace: shop, name: cart}
reason: LeaderElection
message: "cart-6d5f8b9c7-zzzzd_5f0c2a9e became leader"
firstTimestamp: "2026-03-10T11:55:00Z"
lastTimestamp: "2026-03-10T11:55:00Z"
---
apiVersion: v1
kind: Event
metadata: {namespace: shop, name: cart.3}
involvedObject: {kind: Lease, namespace: shop, name: cart}
reason: LeaderElection
message: "cart-6d5f8b9c7-zzzzf_5f0c2a9e became leader"
firstTimestamp: "2026-03-10T11:56:00Z"
lastTimestamp: "2026-03-10T11:56:00Z"
---
apiVersion: v1
kind: Event
metadata: {namespace: shop, name: cart.4}
involvedObject: {kind: Lease, namespace: shop, name: cart}
reason: LeaderElection
message: "cart-6d5f8b9c7-zzzzg_5f0c2a9e became leader"
firstTimestamp: "2026-03-10T11:57:00Z"
lastTimestamp: "2026-03-10T11:57:00Z"
---
apiVersion: v1
kind: Event
metadata: {namespace: shop, name: cart.5}
involvedObject: {kind: Lease, namespace: shop, name: cart}
reason: LeaderElection
message: "cart-6d5f8b9c7-zzzzh_5f0c2a9e became leader"
firstTimestamp: "2026-03-10T11:58:00Z"
lastTimestamp: "2026-03-10T11:58:00Z"
