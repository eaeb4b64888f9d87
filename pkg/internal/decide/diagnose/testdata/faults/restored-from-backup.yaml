# The lock came with a backup of another cluster (rancher/fleet#2120).
# want: info abandoned-lock shop/fleet-controller-lock
# says: restored from a backup
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: shop
  name: fleet-controller-lock
  creationTimestamp: "2026-03-10T11:00:00Z"
  annotations:
    control-plane.alpha.kubernetes.io/leader: '{"holderIdentity":"fleet-controller-5b8c7d9f4-h2wxz","leaseDurationSeconds":45,"acquireTime":"2026-03-07T12:00:00Z","renewTime":"2026-03-07T12:00:00Z","leaderTransitions":1}'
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
