# After a downgrade, leader-for-life code waits for the newer version's ConfigMap
# (openshift/cluster-storage-operator#91).
# names: cart-lock
# want: error stuck-lock shop/cart-lock
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: shop
  name: cart-lock
  creationTimestamp: "2026-02-08T12:00:00Z"
  annotations:
    control-plane.alpha.kubernetes.io/leader: '{"holderIdentity":"cart-7c9d4f5b8-t6vhd_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f","leaseDurationSeconds":15,"acquireTime":"2026-03-08T12:00:00Z","renewTime":"2026-03-10T11:00:00Z","leaderTransitions":1}'
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: cart-6d5f8b9c7-x2k7q
  uid: uid-cart-6d5f8b9c7-x2k7q
  creationTimestamp: "2026-03-10T11:00:00Z"
  labels: {pod-template-hash: "6d5f8b9c7"}
  ownerReferences: [{kind: ReplicaSet, name: cart-6d5f8b9c7, controller: true}]
spec: {nodeName: node-1, containers: [{name: main, image: "cart:v1"}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-10T11:00:00Z"}]}
