# The lock that the flags name does not exist, and the pod has run for only 15 s.
# want: info vacant-lock shop/deployment/cart
# says: have not created the lock shop/cart-lock yet, or it was deleted
# quiet: never-elected
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: shop, name: other, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: private-7f6c8b5d9-k4mnp_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f
  leaseDurationSeconds: 15
  acquireTime: "2026-03-08T12:00:00.000000Z"
  renewTime: "2026-03-10T11:59:59.000000Z"
  leaseTransitions: 1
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
spec: {nodeName: node-1, containers: [{name: main, image: "private:v1"}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: cart-6d5f8b9c7-x2k7q
  uid: uid-cart-6d5f8b9c7-x2k7q
  creationTimestamp: "2026-03-10T11:59:45Z"
  labels: {pod-template-hash: "6d5f8b9c7"}
  ownerReferences: [{kind: ReplicaSet, name: cart-6d5f8b9c7, controller: true}]
spec: {nodeName: node-1, containers: [{name: main, image: "cart:v1", args: ["--leader-elect", "--leader-election-id=cart-lock"]}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-10T11:59:45Z"}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: shop, name: settings}
data: {colour: blue}
