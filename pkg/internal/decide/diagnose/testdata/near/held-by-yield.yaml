# yield --hold keeps the lock empty.
# want: info vacant-lock shop/cart-lock
# says: kubectl leader yield blocks
# quiet: no-leader
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: shop, name: cart-lock, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: kubectl-leader-yield_1
  leaseDurationSeconds: 15
  acquireTime: "2026-03-09T11:59:59.000000Z"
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
