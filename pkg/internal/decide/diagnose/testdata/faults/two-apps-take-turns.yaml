# No flag names the lock, but Events show a running pod of another workload leading.
# want: warning shared-lock shop/cart-lock
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: shop, name: cart-lock, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: cart-6d5f8b9c7-x2k7q_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f
  leaseDurationSeconds: 15
  acquireTime: "2026-03-08T12:00:00.000000Z"
  renewTime: "2026-03-10T11:59:59.000000Z"
  leaseTransitions: 1
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: cart-6d5f8b9c7-x2k7q
  uid: uid-cart-6d5f8b9c7-x2k7q
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {pod-template-hash: "6d5f8b9c7"}
  ownerReferences: [{kind: ReplicaSet, name: cart-6d5f8b9c7, controller: true}]
spec: {nodeName: node-1, containers: [{name: main, image: "cart:v1"}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: private-7f6c8b5d9-k4mnp
  uid: uid-private-7f6c8b5d9-k4mnp
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {pod-template-hash: "7f6c8b5d9"}
  ownerReferences: [{kind: ReplicaSet, name: private-7f6c8b5d9, controller: true}]
spec: {nodeName: node-2, containers: [{name: main, image: "private:v1"}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
---
apiVersion: v1
kind: Event
metadata: {namespace: shop, name: cart-lock.1}
involvedObject: {kind: Lease, namespace: shop, name: cart-lock}
reason: LeaderElection
message: "private-7f6c8b5d9-k4mnp_0b7e4d12-3c5a-4f68-8a9b-6c7d8e9f0a1b became leader"
count: 1
firstTimestamp: "2026-03-10T11:40:00Z"
lastTimestamp: "2026-03-10T11:40:00Z"
