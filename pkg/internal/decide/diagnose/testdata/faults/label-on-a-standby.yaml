# The last leader kept its label, and the new one does not remove it.
# want: warning misplaced-label shop/cart
# says: kubectl label pod/cart-6d5f8b9c7-m4zlp leader.kubectl-leader.io/cart- -n shop
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: shop, name: cart, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: cart-6d5f8b9c7-x2k7q_849ca9f0-2f3a-4a3c-acc8-120da8e64adb
  leaseDurationSeconds: 15
  acquireTime: "2026-03-10T11:30:00.000000Z"
  renewTime: "2026-03-10T11:59:59.000000Z"
  leaseTransitions: 1
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: cart-6d5f8b9c7-x2k7q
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
  name: cart-6d5f8b9c7-m4zlp
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {pod-template-hash: "6d5f8b9c7", leader.kubectl-leader.io/cart: "true"}
  ownerReferences: [{kind: ReplicaSet, name: cart-6d5f8b9c7, controller: true}]
spec: {nodeName: node-2, containers: [{name: main, image: "cart:v1"}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
