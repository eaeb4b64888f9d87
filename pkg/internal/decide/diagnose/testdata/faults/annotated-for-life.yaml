# A policy has annotated a lock that is named after its workload.
# want: error stuck-lock shop/cart
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: shop
  name: cart
  annotations: {owner: payments}
  ownerReferences: [{apiVersion: v1, kind: Pod, name: cart-6d5f8b9c7-x2k7q, uid: uid-cart-6d5f8b9c7-x2k7q}]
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
status: {phase: Failed, reason: Evicted}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: cart-6d5f8b9c7-m4zlp
  uid: uid-cart-6d5f8b9c7-m4zlp
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {pod-template-hash: "6d5f8b9c7"}
  ownerReferences: [{kind: ReplicaSet, name: cart-6d5f8b9c7, controller: true}]
spec: {nodeName: node-1, containers: [{name: main, image: "cart:v1"}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
