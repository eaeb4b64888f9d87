# Each old pod leads for a moment before it is replaced.
# quiet: flapping
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: shop, name: cart-lock, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: cart-7c9d4f5b8-t6vhd_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f
  leaseDurationSeconds: 15
  acquireTime: "2026-03-10T11:59:40.000000Z"
  renewTime: "2026-03-10T11:59:59.000000Z"
  leaseTransitions: 40
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: cart-7c9d4f5b8-t6vhd
  uid: uid-cart-7c9d4f5b8-t6vhd
  creationTimestamp: "2026-03-10T11:57:00Z"
  labels: {pod-template-hash: "7c9d4f5b8"}
  ownerReferences: [{kind: ReplicaSet, name: cart-7c9d4f5b8, controller: true}]
spec: {nodeName: node-1, containers: [{name: main, image: "cart:v1"}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-10T11:57:00Z"}]}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: cart-7c9d4f5b8-j8qcs
  uid: uid-cart-7c9d4f5b8-j8qcs
  creationTimestamp: "2026-03-10T11:58:00Z"
  labels: {pod-template-hash: "7c9d4f5b8"}
  ownerReferences: [{kind: ReplicaSet, name: cart-7c9d4f5b8, controller: true}]
spec: {nodeName: node-2, containers: [{name: main, image: "cart:v1"}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-10T11:58:00Z"}]}
---
apiVersion: v1
kind: Event
metadata: {namespace: shop, name: cart-lock.1}
involvedObject: {kind: Lease, namespace: shop, name: cart-lock}
reason: LeaderElection
message: "cart-6d5f8b9c7-x2k7b_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f became leader"
count: 1
firstTimestamp: "2026-03-10T11:57:30Z"
lastTimestamp: "2026-03-10T11:57:30Z"
---
apiVersion: v1
kind: Event
metadata: {namespace: shop, name: cart-lock.2}
involvedObject: {kind: Lease, namespace: shop, name: cart-lock}
reason: LeaderElection
message: "cart-6d5f8b9c7-x2k7c_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f became leader"
count: 1
firstTimestamp: "2026-03-10T11:57:50Z"
lastTimestamp: "2026-03-10T11:57:50Z"
---
apiVersion: v1
kind: Event
metadata: {namespace: shop, name: cart-lock.3}
involvedObject: {kind: Lease, namespace: shop, name: cart-lock}
reason: LeaderElection
message: "cart-6d5f8b9c7-x2k7d_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f became leader"
count: 1
firstTimestamp: "2026-03-10T11:58:10Z"
lastTimestamp: "2026-03-10T11:58:10Z"
---
apiVersion: v1
kind: Event
metadata: {namespace: shop, name: cart-lock.4}
involvedObject: {kind: Lease, namespace: shop, name: cart-lock}
reason: LeaderElection
message: "cart-6d5f8b9c7-x2k7f_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f became leader"
count: 1
firstTimestamp: "2026-03-10T11:58:30Z"
lastTimestamp: "2026-03-10T11:58:30Z"
---
apiVersion: v1
kind: Event
metadata: {namespace: shop, name: cart-lock.5}
involvedObject: {kind: Lease, namespace: shop, name: cart-lock}
reason: LeaderElection
message: "cart-6d5f8b9c7-x2k7g_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f became leader"
count: 1
firstTimestamp: "2026-03-10T11:58:50Z"
lastTimestamp: "2026-03-10T11:58:50Z"
---
apiVersion: v1
kind: Event
metadata: {namespace: shop, name: cart-lock.6}
involvedObject: {kind: Lease, namespace: shop, name: cart-lock}
reason: LeaderElection
message: "cart-6d5f8b9c7-x2k7h_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f became leader"
count: 1
firstTimestamp: "2026-03-10T11:59:10Z"
lastTimestamp: "2026-03-10T11:59:10Z"
---
apiVersion: v1
kind: Event
metadata: {namespace: shop, name: cart-lock.7}
involvedObject: {kind: Lease, namespace: shop, name: cart-lock}
reason: LeaderElection
message: "cart-7c9d4f5b8-t6vhd_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f became leader"
count: 1
firstTimestamp: "2026-03-10T11:59:40Z"
lastTimestamp: "2026-03-10T11:59:40Z"
