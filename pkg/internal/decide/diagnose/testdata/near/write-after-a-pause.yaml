# The holder was paused for ten seconds, between reading its clock and sending the renewal.
# quiet: clock-skew
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  namespace: shop
  name: cart-lock
  creationTimestamp: "2026-02-08T12:00:00Z"
  managedFields:
  - manager: manager
    operation: Update
    time: "2026-03-10T11:59:59Z"
    fieldsType: FieldsV1
    fieldsV1: {"f:spec": {"f:renewTime": {}}}
spec:
  holderIdentity: cart-6d5f8b9c7-x2k7q_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f
  leaseDurationSeconds: 15
  acquireTime: "2026-03-08T12:00:00.000000Z"
  renewTime: "2026-03-10T11:59:49.000000Z"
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
