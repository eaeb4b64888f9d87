# want: warning slow-failover shop/cart
# want: info fragile-placement shop/cart
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: cart, namespace: shop}
spec: {holderIdentity: cart-6d5f8b9c7-x2k7q, leaseDurationSeconds: 15, leaseTransitions: 1, renewTime: "2026-03-10T11:59:59.000000Z"}
---
apiVersion: v1
kind: Pod
metadata:
  name: cart-6d5f8b9c7-x2k7q
  namespace: shop
  ownerReferences: [{kind: ReplicaSet, name: cart-6d5f8b9c7}]
spec: {nodeName: node-1, containers: [{name: manager, image: cart, args: [--leader-elect]}]}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: cart-6d5f8b9c7-m4zlp
  namespace: shop
  ownerReferences: [{kind: ReplicaSet, name: cart-6d5f8b9c7}]
spec: {nodeName: node-1, containers: [{name: manager, image: cart, args: [--leader-elect]}]}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
